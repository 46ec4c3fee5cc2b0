// The linear maps of Winograd's form. Along one side of a tile they evaluate a polynomial at the
// points 0, 1, -1 and infinity for a span of 4, and at 2 and -2 as well for a span of 6.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "fusion/stage_builder.hpp"

namespace tenon::jit {

/// The finite points of a span of 6, and what the weights at each point are scaled by.
inline constexpr std::array<float, 5> winograd_points{0, 1, -1, 2, -2};
inline constexpr std::array<float, 6> winograd_scales{1.0F / 4,  -1.0F / 6, -1.0F / 6,
                                                      1.0F / 24, 1.0F / 24, 1};

/// A convolution's square weights, transformed, as `[channel, point, feature]`.
Tensor transformed_weights(const Tensor& weights, int span);

/// Writes the transforms of data into a stage.
class Transforms {
 public:
  using Row = std::vector<int>;  ///< Of expressions.

  explicit Transforms(StageBuilder& builder) : builder_(&builder) {}

  /// A square of the image, ready to be multiplied.
  std::vector<Row> forward(int span, const std::function<int(int, int)>& element) const;
  /// The `side` by `side` results that a square of products stands for.
  std::vector<Row> back(int span, int side, const std::function<int(int, int)>& element) const;
  /// Three taps at all six points, not yet scaled. It takes additions alone, since on some CPUs
  /// those run beside the products.
  Row at_points(const Row& taps) const;

  int plus(int a, int b) const;
  int multiply_add(int a, int b, int c) const;

 private:
  Row forward(const Row& d) const;
  Row back(const Row& m, int side) const;
  int minus(int a, int b) const;
  int scaled(float factor, int a, int b) const;

  StageBuilder* builder_;
};

}  // namespace tenon::jit
