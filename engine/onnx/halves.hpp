// Operators on f16 and bf16 compute in f32, and round once.
#pragma once

#include "call.hpp"

namespace tenon::importer {

/// An input as the node's function is to see it.
Value widened(const ModelNode& node, Value input);

/// Rounds those results that stand for halves.
void narrow(const ModelNode& node, Scope& scope, Results& results);

}  // namespace tenon::importer
