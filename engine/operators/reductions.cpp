#include <tenon/operators/reductions.hpp>

#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {
namespace {

Value finish(Value reduced, const Axes& axes, bool keep_dims) {
  return keep_dims ? reduced : squeeze(reduced, axes);
}

Value first_extreme(Value x, Reduction reduction, int axis, bool keep_dims) {
  require(x.graph(), 1, Requirement::Relation::at_most, size_along(x, axis),
          "an empty axis has no extreme element");
  Value is_extreme = equal(x, reduce(x, reduction, {axis}, true));
  // A NaN makes the extreme NaN, which nothing equals.
  if (is_float(x.element_type())) is_extreme = is_extreme | is_nan(x);
  return min(where(is_extreme, positions_along(x, axis), past_end), {axis}, keep_dims);
}

}  // namespace

Value reduce(Value x, Reduction reduction, const Axes& axes, bool keep_dims) {
  if (axes.empty()) return x;
  return finish(emit(primitive::Reduce{reduction, resolve_axes(axes, x.rank())}, {x}), axes,
                keep_dims);
}

Value sum(Value x, const Axes& axes, bool keep_dims) {
  return reduce(x, Reduction::sum, axes, keep_dims);
}

Value product(Value x, const Axes& axes, bool keep_dims) {
  return reduce(x, Reduction::product, axes, keep_dims);
}

Value max(Value x, const Axes& axes, bool keep_dims) {
  return reduce(x, Reduction::maximum, axes, keep_dims);
}

Value min(Value x, const Axes& axes, bool keep_dims) {
  return reduce(x, Reduction::minimum, axes, keep_dims);
}

Value mean(Value x, const Axes& axes, bool keep_dims) {
  Dim count = 1;
  for (const int axis : axes) count = count * size_along(x, axis);
  // The sum of narrow integers, and their count, would wrap.
  const ElementType type = x.element_type();
  const ElementType wide = is_integer(type) && type != u64 ? i64 : type;
  const Value total = sum(cast(x, wide), axes, true);
  return finish(cast(total / dimension(x.graph(), count, wide), type), axes, keep_dims);
}

Value log_sum_exp(Value x, const Axes& axes, bool keep_dims) {
  const Value largest = max(x, axes, true);
  // Subtracting an infinite maximum would turn an infinite result into NaN.
  const Value shift = where(is_finite(largest), largest, 0);
  return finish(log(sum(exp(x - shift), axes, true)) + shift, axes, keep_dims);
}

Value argmax(Value x, int axis, bool keep_dims) {
  return first_extreme(x, Reduction::maximum, axis, keep_dims);
}

Value argmin(Value x, int axis, bool keep_dims) {
  return first_extreme(x, Reduction::minimum, axis, keep_dims);
}

Value scan(Value x, Reduction reduction, int axis) {
  return emit(primitive::Scan{reduction, resolve_axis(axis, x.rank())}, {x});
}

Value cumulative_sum(Value x, int axis) {
  return scan(x, Reduction::sum, axis);
}

}  // namespace tenon
