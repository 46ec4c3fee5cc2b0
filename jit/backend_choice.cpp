#include "backend_choice.hpp"

#include "fusion/winograd.hpp"
#include "onednn/onednn.hpp"

namespace tenon::jit {
namespace {

/// Whether the library is expected to be at least as fast, with fusion having little to add.
bool suits_library(const Node& node) {
  const Shape& source = node.operands[0].shape();
  const Shape& weights = node.operands[1].shape();
  // It needs a new primitive, which takes longer than a run, for each new shape.
  if (!is_static(source) || !is_static(weights)) return false;
  if (const auto* conv = node.as<primitive::Conv>()) {
    const double taps = estimate(product(std::span(weights).subspan(2)));
    return conv->groups == 1 && taps > 1 && estimate(weights[1]) >= 16;
  }
  // Products so large that both operands must be blocked for the cache.
  const double depth = estimate(source.back());
  const double rows = estimate(source[source.size() - 2]);
  return depth >= 1024 && rows >= 512 && estimate(weights.back()) >= 512;
}

}  // namespace

Method choose_method(const Node& node, const CompileOptions& options) {
  if (options.kernels == Kernels::onednn && onednn_supports(node)) return {.by_library = true};
  if (const auto side = options.winograd ? winograd_tile(node) : std::nullopt)
    return {.winograd_tile = side};
  return {.by_library = options.kernels == Kernels::automatic && suits_library(node) &&
                        onednn_supports(node)};
}

}  // namespace tenon::jit
