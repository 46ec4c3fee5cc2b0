// Matrix products, and the operators that slide a window over `[batch, channels, spatial...]`.
#pragma once

#include <string_view>
#include <vector>

#include <tenon/operators/elementwise.hpp>

namespace tenon {

/// As numpy.matmul: leading axes broadcast, and a vector is a row on the left, a column on the
/// right.
Value matmul(Value left, Value right);

/// As numpy.einsum, as in "bij,bjk->bik". Operands are multiplied from left to right.
Value einsum(std::string_view equation, const std::vector<Value>& operands);

/// Of each square matrix in the last two axes. It is a host call.
Value determinant(Value x);

/// Each list has an entry for each spatial axis, or is empty for steps of 1 and no padding.
struct ConvOptions {
  Extents strides{};
  Extents dilations{};
  Shape pads_before{};
  Shape pads_after{};
  std::int64_t groups = 1;
};

/// Correlates `x` with weights of shape `[features, channels / groups, window...]`. The bias, if
/// given, has an element for each feature.
Value conv(Value x, Value weights, Value bias = {}, const ConvOptions& options = {});

/// Spreads each element of `x` over a window of the result: the adjoint of `conv`. The weights are
/// `[channels, features / groups, window...]`, with a window of fixed sizes. The pads crop the
/// result, and negative ones extend it.
Value conv_transpose(Value x, Value weights, Value bias = {}, const ConvOptions& options = {});

/// Adds `[batch, channels * window elements, positions]` into an image of these spatial `sizes`, at
/// the places that a convolution would read them from.
Value fold_windows(Value columns, const Shape& sizes, const Shape& window,
                   const ConvOptions& options = {});

/// The lists are as in ConvOptions.
struct PoolOptions {
  Extents window{};
  Extents strides{};
  Extents dilations{};
  Shape pads_before{};
  Shape pads_after{};
  /// Keeps a last window that overhangs the padding, if it starts within `x`.
  bool ceil_mode = false;
  /// Whether an average counts padding as zeros. It never counts the overhang.
  bool count_padding = false;
};

/// What a pool sees: `[batch, channels, positions..., window...]`, with `fill` outside `x`.
Value pool_windows(Value x, const PoolOptions& options, Operand fill);
/// Reduces each window. Padding takes no part.
Value pool(Value x, Reduction reduction, const PoolOptions& options);
Value max_pool(Value x, const PoolOptions& options);
Value average_pool(Value x, const PoolOptions& options);

}  // namespace tenon
