#include "backend_choice.hpp"

#include "fusion/winograd.hpp"
#include "onednn/onednn.hpp"

namespace tenon::jit {
namespace {

/// Whether the library is expected to be at least as fast, with fusion having little to add. The
/// measurements are in docs/performance.md.
bool suits_library(const Node& node) {
  const Shape& source = node.operands[0].shape();
  const Shape& weights = node.operands[1].shape();
  // It needs a new primitive, which takes longer than a run, for each new shape.
  if (!is_static(source) || !is_static(weights)) return false;
  const auto* conv = node.as<primitive::Conv>();
  const double depth = estimate(contraction_depth(node));
  // Its few percent must repay a separate epilogue, and a fork and join of its own.
  constexpr double fewest_products = 100e6;
  if (estimate(product(node.result().shape())) * depth < fewest_products) return false;
  // It needs no padded copy of the image, and blocks deep products for the cache.
  if (conv) return conv->groups == 1 && depth > estimate(weights[1]) && estimate(weights[1]) >= 16;
  return depth >= 4096 && estimate(source[source.size() - 2]) >= 64;
}

bool groups_share_vectors(const Node& node, const Target& target) {
  const auto* conv = node.as<primitive::Conv>();
  if (!conv) return false;
  const Shape& weights = node.operands[1].shape();
  const std::int64_t lanes = target.vector_bytes / size_of(node.result().element_type());
  return weights[0] == weights[1] * conv->groups && weights[0] % lanes == 0 &&
         lanes / 2 % weights[1] == 0;
}

}  // namespace

Method choose_method(const Node& node, const CompileOptions& options, const Target& target) {
  if (options.kernels == Kernels::onednn && onednn_supports(node)) return {.by_library = true};
  if (const auto form = options.winograd ? choose_winograd_form(node, target) : std::nullopt)
    return {.winograd = form};
  return {.by_library =
              options.kernels == Kernels::automatic && suits_library(node) && onednn_supports(node),
          .groups_share_vectors = groups_share_vectors(node, target)};
}

}  // namespace tenon::jit
