#pragma once

#include <tenon/compile.hpp>

namespace tenon::jit {

/// Whether a MatMul or Conv node goes to oneDNN rather than to generated code.
bool goes_to_onednn(const Node& node, Kernels kernels);

}  // namespace tenon::jit
