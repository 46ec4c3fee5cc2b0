// Each key covers all that decides a compiled program: the model, the options, the CPU, and the
// builds of Tenon and oneDNN.
#pragma once

#include <tenon/compile.hpp>
#include <tenon/machine/target.hpp>

#include "cache/digest.hpp"

namespace tenon::jit {

/// It leaves out the user's rules and passes, which are code.
Digest key_of_settings(const CompileOptions& options, const Target& target);

Digest key_of_source(const Digest& settings, const GraphSource& source);
Digest key_of_graph(const Digest& settings, const Graph& graph, bool is_optimised);

}  // namespace tenon::jit
