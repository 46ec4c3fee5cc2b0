#pragma once

#include <tenon/compile.hpp>

#include "fusion/lowering.hpp"

namespace tenon::jit {

/// Decides how a MatMul or Conv node is computed.
Method choose_method(const Node& node, const CompileOptions& options, const Target& target);

}  // namespace tenon::jit
