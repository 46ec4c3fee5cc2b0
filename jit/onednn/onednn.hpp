// Matrix products and convolutions through oneDNN. It does the contraction alone: its ReLU and
// pooling lose NaN, so all that follows stays in generated code.
#pragma once

#include <functional>
#include <memory>

#include <tenon/runtime/executable.hpp>

namespace tenon::jit {

/// The library's version and instruction set, which decide its layouts.
std::string onednn_identity();

/// Whether oneDNN computes this MatMul or Conv node exactly as the graph says.
bool onednn_supports(const Node& node);

/// Constant weights in the layout that oneDNN prefers.
struct ReorderedWeights {
  std::vector<std::uint8_t> layout;  ///< For LibraryCall::weights_layout.
  std::int64_t bytes = 0;
  std::function<void(std::byte*)> write;
};

/// Chooses the layout for the call at the given sizes. It then serves for all sizes.
ReorderedWeights reorder_weights(const runtime::LibraryCall& call, const Tensor& weights,
                                 const Bindings& sizes, int threads);

std::unique_ptr<runtime::LibraryRoutine> prepare_onednn_call(const runtime::LibraryCall& call,
                                                             const Bindings& sizes, int threads);

}  // namespace tenon::jit
