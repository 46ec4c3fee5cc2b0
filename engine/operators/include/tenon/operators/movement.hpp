// Operators that only rearrange elements. One that would change nothing adds no node.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include <tenon/operators/elementwise.hpp>
#include <tenon/operators/shapes.hpp>

namespace tenon {

/// One size may be -1, which stands for whatever is left.
Value reshape(Value x, Shape shape);
/// `x`, with its sizes spelled as in `shape`. Where they may differ, the run checks them, and its
/// InputError says `why` they must not.
Value assume_shape(Value x, const Shape& shape, std::string_view why);
/// Joins the axes from `first` on into one.
Value flatten(Value x, int first = 0);
/// Removes axes of size 1.
Value squeeze(Value x, const Axes& axes);
/// Inserts axes of size 1. They are counted in the result.
Value unsqueeze(Value x, const Axes& axes);

/// Axis k of the result is axis `permutation[k]` of `x`.
Value transpose(Value x, Axes permutation);
/// Reverses the order of the axes.
Value transpose(Value x);
Value swap_axes(Value x, int first, int second);
/// Gives one axis a new place. The others keep their order.
Value move_axis(Value x, int from, int to);

Value broadcast(Value x, Shape shape);
/// Repeats the whole of `x` along each axis.
Value tile(Value x, const Shape& repeats);

/// Repeats each element along one axis, as `1 1 2 2`.
Value repeat_each(Value x, int axis, const Dim& count);

/// Bounds that lie beyond either end of any axis.
inline constexpr std::int64_t past_end = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t before_start = std::numeric_limits<std::int64_t>::min();

/// `start:stop:step`, as in Python: negative bounds count from the end, and both are clamped to the
/// axis. As in ONNX, a backward slice that would start before the first element starts at it.
struct SliceBounds {
  int axis;
  Dim start = 0;
  Dim stop = past_end;
  Dim step = 1;
};
Value slice(Value x, const std::vector<SliceBounds>& bounds);
Value slice(Value x, int axis, Dim start, Dim stop = past_end, Dim step = 1);
/// `size` elements, `step` apart, from `start`. Nothing is clamped: all must lie within the axis.
Value narrow(Value x, int axis, Dim start, Dim size, Dim step = 1);
Value flip(Value x, int axis);

/// Slides a window along `axis`, which then counts its positions. A new last axis runs through it.
Value windows(Value x, int axis, Dim size, Dim stride = 1, Dim dilation = 1);

Value concat(std::vector<Value> parts, int axis);
/// Consecutive parts of these sizes, which must add up to the axis.
std::vector<Value> split(Value x, int axis, const Shape& sizes);

/// Surrounds `x` with a scalar. There is an amount for each axis, and a negative one crops.
Value pad(Value x, const Shape& before, const Shape& after, Operand fill = 0);
/// The same with zeros, along one axis.
Value pad_along(Value x, int axis, const Dim& before, const Dim& after);

/// Where padding comes from. Two places before `1 2 3` hold `1 1`, `3 2` or `2 3`.
enum class PadMode : std::uint8_t { edge, reflect, wrap };
/// Surrounds `x` with its own elements, after any cropping.
Value pad(Value x, const Shape& before, const Shape& after, PadMode mode);

}  // namespace tenon
