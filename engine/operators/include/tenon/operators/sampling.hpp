// Operators that read images, `[batch, channels, spatial...]`, between their pixels.
#pragma once

#include <cstdint>
#include <vector>

#include <tenon/operators/contractions.hpp>

namespace tenon {

enum class Interpolation : std::uint8_t { nearest, linear, cubic };

/// What `resize` makes of one axis.
struct Stretch {
  int axis;
  Dim size;
  /// A scalar. It is empty where the sizes alone decide, whose ratio is then used exactly.
  Value scale{};
  /// For `Alignment::crop`: scalars that give the ends of the part to take, from 0 to 1.
  Value start{};
  Value end{};
};

struct ResizeOptions {
  /// Where the result's elements lie in the source: ONNX's coordinate transformation modes.
  enum class Alignment : std::uint8_t {
    half_pixel,
    half_pixel_symmetric,
    pytorch_half_pixel,
    corners,
    asymmetric,
    centres,  ///< tf_half_pixel_for_nn.
    crop,     ///< tf_crop_and_resize.
  };
  enum class Rounding : std::uint8_t { half_down, half_up, down, up, up_if_shrinking };

  Interpolation interpolation = Interpolation::nearest;
  Alignment alignment = Alignment::half_pixel;
  Rounding rounding = Rounding::half_down;
  /// Widens the filter along an axis that shrinks.
  bool antialias = false;
  /// Gives no weight to places beyond the edge, which otherwise repeat it.
  bool exclude_outside = false;
  double cubic_coefficient = -0.75;
  /// What a crop finds outside the source.
  double fill = 0;
};

/// Resamples any axes of `x`.
Value resize(Value x, std::vector<Stretch> stretches, const ResizeOptions& options = {});

struct GridOptions {
  enum class Outside : std::uint8_t { zeros, border, reflection };

  Interpolation interpolation = Interpolation::linear;
  Outside outside = Outside::zeros;
  /// Whether -1 and 1 are the centres of the outermost pixels, rather than their outer edges.
  bool align_corners = false;
};

/// Reads `x` at `grid`, `[batch, positions..., coordinates]`. The coordinates run from -1 to 1, and
/// that of the last axis comes first.
Value grid_sample(Value x, Value grid, const GridOptions& options = {});
/// The grid of these spatial `sizes` that `[batch, n, n + 1]` affine maps give.
Value affine_grid(Value maps, const Shape& sizes, bool align_corners = false);

/// A convolution whose taps are moved by `offsets`, `[batch, offset groups * taps * spatial rank,
/// positions...]`, and scaled by `mask`, `[batch, offset groups * taps, positions...]`. The mask
/// and the bias may be left out.
Value deform_conv(Value x, Value weights, Value offsets, Value mask = {}, Value bias = {},
                  const ConvOptions& options = {}, std::int64_t offset_groups = 1);

}  // namespace tenon
