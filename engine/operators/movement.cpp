#include <tenon/operators/movement.hpp>

#include <algorithm>

#include <tenon/operators/indexing.hpp>

#include "building.hpp"

namespace tenon {
namespace {

using Relation = Requirement::Relation;

/// 1 if `dim` is negative, and else 0. Arithmetic on it stands in for a branch on a symbol's sign.
Dim is_negative(const Dim& dim) {
  return -clamp(dim, -1, 0);
}

primitive::Slice whole(Value x) {
  return {Shape(x.rank(), 0), Shape(x.rank(), 1), x.shape()};
}

void restrict_axis(primitive::Slice& part, int axis, Dim start, Dim size, Dim step) {
  // One spelling for each slice, so that equal ones compare equal.
  part.starts[axis] = size == 0 ? Dim(0) : std::move(start);
  part.steps[axis] = size == 0 || size == 1 ? Dim(1) : std::move(step);
  part.sizes[axis] = std::move(size);
}

Value take(Value x, primitive::Slice part) {
  return part == whole(x) ? x : emit(std::move(part), {x});
}

/// What the negative amounts of a padding leave.
primitive::Slice cropped(Value x, const Shape& before, const Shape& after) {
  expect(std::ssize(before) == x.rank() && std::ssize(after) == x.rank(),
         "padding {} needs two amounts for each axis", x.type());
  primitive::Slice part = whole(x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim start = -min(before[axis], 0);
    restrict_axis(part, axis, start, x.shape()[axis] - start + min(after[axis], 0), 1);
  }
  return part;
}

Value crop(Value x, const Shape& before, const Shape& after) {
  return take(x, cropped(x, before, after));
}

Shape positive_part(Shape amounts) {
  // Spelled with the minimum that cropping uses, so that the two cancel in the result's shape.
  for (Dim& amount : amounts) amount = amount - min(amount, 0);
  return amounts;
}

/// Pads one axis with slices of `x`, which need no gather, if each side is known to be only one.
Value pad_with_slices(Value x, int axis, const Shape& amounts, PadMode mode) {
  const Dim size = x.shape()[axis];
  const bool fits = provably_at_most(max(amounts[0], amounts[1]), size - 1);
  if (!is_static(amounts) || (mode != PadMode::edge && !fits)) return {};
  const auto side = [&](const Dim& amount, bool leads) {
    if (mode == PadMode::reflect) return narrow(x, axis, leads ? amount : size - 2, amount, -1);
    if (mode == PadMode::wrap) return narrow(x, axis, leads ? size - amount : 0, amount);
    Shape shape = x.shape();
    shape[axis] = amount;
    return broadcast(narrow(x, axis, leads ? 0 : size - 1, 1), shape);
  };
  std::vector parts{x};
  if (amounts[0] != 0) parts.insert(parts.begin(), side(amounts[0], true));
  if (amounts[1] != 0) parts.push_back(side(amounts[1], false));
  return concat(parts, axis);
}

/// Maps positions, some outside an axis of `size`, to those whose elements they repeat.
Value fold_into_axis(Value positions, const Dim& size, PadMode mode) {
  Graph& graph = positions.graph();
  if (mode == PadMode::edge) return clip(positions, 0, dimension(graph, size - 1));
  if (mode == PadMode::wrap) return modulo(positions, dimension(graph, size));
  const Value period = dimension(graph, 2 * (size - 1));
  const Value phase = remainder(abs(positions), period);
  return minimum(phase, period - phase);
}

}  // namespace

Value reshape(Value x, Shape shape) {
  expect(std::ranges::count(shape, Dim(-1)) <= 1, "the shape {} has more than one -1",
         describe(shape));
  if (const auto rest = std::ranges::find(shape, Dim(-1)); rest != shape.end()) {
    const Dim others = -product(shape);
    expect(others != 0, "the -1 in {} could be any size", describe(shape));
    *rest = product(x.shape()) / others;
  }
  return shape == x.shape() ? x : emit(primitive::Reshape{std::move(shape)}, {x});
}

Value assume_shape(Value x, const Shape& shape, std::string_view why) {
  expect(std::ssize(shape) == x.rank(), "{}, but {} does not have the rank of {}", why, x.type(),
         describe(shape));
  for (int axis = 0; axis < x.rank(); ++axis) {
    require(x.graph(), x.shape()[axis], Relation::equal, shape[axis], why);
  }
  return reshape(x, shape);
}

Value flatten(Value x, int first) {
  const std::size_t joined = axes_from(x, first).size();
  Shape shape = x.shape();
  shape.resize(shape.size() - joined);
  shape.push_back(product(std::span(x.shape()).last(joined)));
  return reshape(x, shape);
}

Value squeeze(Value x, const Axes& axes) {
  const Axes removed = resolve_axes(axes, x.rank());
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::contains(removed, axis)) {
      require(x.graph(), x.shape()[axis], Relation::equal, 1, "a squeezed axis must have size 1");
    } else {
      shape.push_back(x.shape()[axis]);
    }
  }
  return reshape(x, shape);
}

Value unsqueeze(Value x, const Axes& axes) {
  Shape shape = x.shape();
  for (const int axis : resolve_axes(axes, x.rank() + static_cast<int>(axes.size()))) {
    shape.insert(shape.begin() + axis, 1);
  }
  return reshape(x, shape);
}

Value transpose(Value x, Axes permutation) {
  for (int& axis : permutation) axis = resolve_axis(axis, x.rank());
  return permutation == axes_from(x) ? x : emit(primitive::Transpose{std::move(permutation)}, {x});
}

Value transpose(Value x) {
  const Axes axes = axes_from(x);
  return transpose(x, {axes.rbegin(), axes.rend()});
}

Value swap_axes(Value x, int first, int second) {
  Axes axes = axes_from(x);
  std::swap(axes[resolve_axis(first, x.rank())], axes[resolve_axis(second, x.rank())]);
  return transpose(x, axes);
}

Value move_axis(Value x, int from, int to) {
  Axes axes = axes_from(x);
  from = resolve_axis(from, x.rank());
  std::erase(axes, from);
  axes.insert(axes.begin() + resolve_axis(to, x.rank()), from);
  return transpose(x, axes);
}

Value broadcast(Value x, Shape shape) {
  return shape == x.shape() ? x : emit(primitive::Broadcast{std::move(shape)}, {x});
}

Value tile(Value x, const Shape& repeats) {
  expect(std::ssize(repeats) == x.rank(), "tiling {} needs a count for each axis", x.type());
  Shape spaced;
  Shape stretched;
  Shape joined;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] != 1) {
      spaced.emplace_back(1);
      stretched.push_back(repeats[axis]);
    }
    spaced.push_back(x.shape()[axis]);
    stretched.push_back(x.shape()[axis]);
    joined.push_back(repeats[axis] * x.shape()[axis]);
  }
  return reshape(broadcast(reshape(x, spaced), stretched), joined);
}

Value repeat_each(Value x, int axis, const Dim& count) {
  if (count == 1) return x;
  axis = resolve_axis(axis, x.rank());
  Shape stretched = x.shape();
  stretched.insert(stretched.begin() + axis + 1, count);
  Shape joined = x.shape();
  joined[axis] = joined[axis] * count;
  return reshape(broadcast(unsqueeze(x, {axis + 1}), stretched), joined);
}

Value slice(Value x, const std::vector<SliceBounds>& bounds) {
  primitive::Slice part = whole(x);
  Axes axes;
  for (const SliceBounds& along : bounds) {
    const int axis = axes.emplace_back(resolve_axis(along.axis, x.rank()));
    const Dim& size = x.shape()[axis];
    // A step that is longer than the axis takes one element, and must not overflow on the way.
    const std::int64_t longest = std::max<std::int64_t>(size.range().high, 1);
    const Dim step = along.step.is_static() ? clamp(along.step, -longest, longest) : along.step;
    const Dim stride = max(step, -step);
    require(x.graph(), 1, Relation::at_most, stride, "a slice's step must not be 0");

    const Dim backward = is_negative(step);
    const auto place = [&](const Dim& bound, const Dim& lowest) {
      // No tensor is this long, although the range of a product of symbols may not show it.
      constexpr std::int64_t endless = std::int64_t{1} << 57;
      if (provably_at_most(endless, bound)) return size - backward;
      if (provably_at_most(bound, -endless)) return min(lowest, size - backward);
      return clamp(bound + is_negative(bound) * size, lowest, size - backward);
    };
    const Dim start = place(along.start, 0);
    const Dim distance = (place(along.stop, -backward) - start) * (1 - 2 * backward);
    restrict_axis(part, axis, start, ceil_divide(max(distance, 0), stride), step);
  }
  resolve_axes(axes, x.rank());
  return take(x, std::move(part));
}

Value slice(Value x, int axis, Dim start, Dim stop, Dim step) {
  return slice(x, {{axis, std::move(start), std::move(stop), std::move(step)}});
}

Value narrow(Value x, int axis, Dim start, Dim size, Dim step) {
  primitive::Slice part = whole(x);
  restrict_axis(part, resolve_axis(axis, x.rank()), std::move(start), std::move(size),
                std::move(step));
  return take(x, std::move(part));
}

Value flip(Value x, int axis) {
  const Dim& size = size_along(x, axis);
  return narrow(x, axis, size - 1, size, -1);
}

Value windows(Value x, int axis, Dim size, Dim stride, Dim dilation) {
  return emit(primitive::Window{resolve_axis(axis, x.rank()), std::move(size), std::move(stride),
                                std::move(dilation)},
              {x});
}

Value concat(std::vector<Value> parts, int axis) {
  expect(!parts.empty(), "there is nothing to concatenate");
  const primitive::Concat joined{resolve_axis(axis, parts[0].rank())};
  return parts.size() == 1 ? parts[0] : emit(joined, std::move(parts));
}

std::vector<Value> split(Value x, int axis, const Shape& sizes) {
  Shape starts{0};
  for (const Dim& size : sizes) starts.push_back(starts.back() + size);
  require(x.graph(), starts.back(), Relation::equal, size_along(x, axis),
          "the sizes of the parts must add up to the axis");
  std::vector<Value> parts(sizes.size());
  for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = narrow(x, axis, starts[k], sizes[k]);
  return parts;
}

Value pad(Value x, const Shape& before, const Shape& after, Operand fill) {
  const primitive::Pad padding{positive_part(before), positive_part(after)};
  const Shape none(x.rank(), 0);
  if (padding.before == none && padding.after == none) return crop(x, before, after);
  const Value scalar = reshape(fill.like(x), {});
  // A Pad that comes last can merge into a convolution, but a crop may reach past `x` into the
  // padding on the far side.
  const Shape kept = cropped(x, before, after).sizes;
  if (std::ranges::all_of(kept, [](const Dim& size) { return provably_at_most(0, size); })) {
    return emit(padding, {crop(x, before, after), scalar});
  }
  return crop(emit(padding, {x, scalar}), before, after);
}

Value pad_along(Value x, int axis, const Dim& before, const Dim& after) {
  axis = resolve_axis(axis, x.rank());
  Shape befores(x.rank(), 0);
  Shape afters(x.rank(), 0);
  befores[axis] = before;
  afters[axis] = after;
  return pad(x, befores, afters);
}

Value pad(Value x, const Shape& before, const Shape& after, PadMode mode) {
  x = crop(x, before, after);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim size = x.shape()[axis];
    const Shape amounts = positive_part({before[axis], after[axis]});
    const Dim& lead = amounts[0];
    const Dim padded = lead + size + amounts[1];
    if (padded == size) continue;
    if (const Value joined = pad_with_slices(x, axis, amounts, mode)) {
      x = joined;
      continue;
    }
    const Value positions = iota(x.graph(), padded);
    x = gather(x, fold_into_axis(positions - dimension(x.graph(), lead), size, mode), axis);
  }
  return x;
}

}  // namespace tenon
