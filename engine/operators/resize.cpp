// Resizing: each axis in turn is sampled at positions that are computed in the graph.
#include <algorithm>

#include <tenon/operators/indexing.hpp>
#include <tenon/operators/movement.hpp>
#include <tenon/operators/reductions.hpp>

#include "building.hpp"
#include "filters.hpp"

namespace tenon {
namespace {

using Alignment = ResizeOptions::Alignment;
using Rounding = ResizeOptions::Rounding;

class AxisResizer {
 public:
  AxisResizer(Value x, const Stretch& stretch, const ResizeOptions& options)
      : x_(x),
        stretch_(stretch),
        options_(options),
        size_(x.shape()[stretch.axis]),
        // A scale such as 1/3 divides evenly only in the precision that it was rounded to.
        type_(stretch.scale ? stretch.scale.element_type() : f64),
        from_(dimension(x.graph(), size_, type_)),
        to_(dimension(x.graph(), stretch.size, type_)) {}

  Value resized() const {
    const Dim factor = stretch_.size / size_;
    if (!stretch_.scale && factor.is_static() && factor * size_ == stretch_.size &&
        only_repeats(factor.value())) {
      return repeat_each(x_, stretch_.axis, factor);
    }
    if (options_.interpolation == Interpolation::nearest) return at(rounded(positions()));
    const bool widens =
        options_.antialias && (stretch_.scale || !provably_at_most(size_, stretch_.size));
    return options_.interpolation == Interpolation::linear && !widens ? blended()
                                                                      : filtered(widens);
  }

  /// Where a crop lies outside the source.
  Value outside() const {
    const Value places = positions();
    return along((places < 0) | (places > from_ - 1));
  }

 private:
  bool only_repeats(std::int64_t factor) const {
    const Alignment alignment = options_.alignment;
    const Rounding rounding = options_.rounding;
    if (alignment == Alignment::crop) return false;
    if (factor == 1) return true;
    if (options_.interpolation != Interpolation::nearest) return false;
    const bool truncates = rounding == Rounding::down || rounding == Rounding::up_if_shrinking;
    if (alignment == Alignment::asymmetric || alignment == Alignment::centres) return truncates;
    return alignment != Alignment::corners && !truncates && rounding != Rounding::up;
  }

  Value unscaled(Value length) const {
    return stretch_.scale ? length / stretch_.scale : length * from_ / to_;
  }

  /// Where in the source each element of the result lies.
  Value positions() const {
    const Value index = cast(iota(x_.graph(), stretch_.size), type_);
    const Value centre = unscaled(index + 0.5);
    const Value last = from_ - 1;
    switch (options_.alignment) {
      case Alignment::half_pixel: return centre - 0.5;
      case Alignment::half_pixel_symmetric: return centre - 0.5 + (from_ - unscaled(to_)) * 0.5;
      case Alignment::pytorch_half_pixel: return where(to_ > 1, centre - 0.5, 0);
      case Alignment::corners: return index * last / maximum(to_ - 1, 1);
      case Alignment::asymmetric: return unscaled(index);
      case Alignment::centres: return centre;
      case Alignment::crop: break;
    }
    // Each end comes out exactly, so that a crop of the whole never strays outside.
    const Value share = where(to_ > 1, index / (to_ - 1), 0.5);
    const Value start = cast(stretch_.start, type_) * (1 - share);
    return (cast(stretch_.end, type_) * share + start) * last;
  }

  Value rounded(Value places) const {
    switch (options_.rounding) {
      case Rounding::half_down: return ceil(places - 0.5);
      case Rounding::half_up: return floor(places + 0.5);
      case Rounding::down: return floor(places);
      case Rounding::up: return ceil(places);
      case Rounding::up_if_shrinking: break;
    }
    return where(to_ < from_, ceil(places), floor(places));
  }

  /// Reshapes a table, whose last axis is the result's, to broadcast against what `at` gives.
  Value along(Value table) const {
    return reshape(table, extended(table.shape(), Shape(x_.rank() - stretch_.axis - 1, 1)));
  }

  Value at(Value whole) const {
    return gather(x_, cast(clip(whole, 0, from_ - 1), i32), stretch_.axis);
  }

  Value blended() const {
    const Value places = clip(positions(), 0, from_ - 1);
    const Value below = floor(places);
    const Value share = along(cast(places - below, x_.element_type()));
    const Value lower = at(below);
    const Value lower_part = lower * (1 - share);
    const Value blend = at(ceil(places)) * share + lower_part;
    // An infinity times a share of zero would be NaN.
    return where(equal(share, 0), lower, blend);
  }

  /// The taps to each side of a position.
  Dim reach(bool widens) const {
    const int radius = filter_radius(options_.interpolation);
    if (!widens) return radius;
    // The size that a scale gave may have been rounded up, by a half.
    const Dim twice_size = max(2 * stretch_.size - (stretch_.scale ? 1 : 0), 1);
    return max(ceil_divide(2 * radius * size_, twice_size), radius);
  }

  Value filtered(bool widens) const {
    const Dim taps = reach(widens);
    const Value places = positions();
    const Value steps = iota(x_.graph(), 2 * taps) - dimension(x_.graph(), taps - 1);
    const Value sources = floor(places) + unsqueeze(cast(steps, type_), {1});
    Value distances = abs(sources - places);
    if (widens) distances = distances / maximum(unscaled(Operand(1).like(from_)), 1);
    Value weights = filter_weight(distances, options_.interpolation, options_.cubic_coefficient);
    if (options_.exclude_outside) weights = where((sources < 0) | (sources >= from_), 0, weights);
    if (widens || options_.exclude_outside) weights = weights / sum(weights, {0}, true);
    return sum(at(sources) * along(cast(weights, x_.element_type())), {stretch_.axis});
  }

  Value x_;
  const Stretch& stretch_;
  const ResizeOptions& options_;
  Dim size_;
  ElementType type_;
  Value from_;
  Value to_;
};

}  // namespace

Value resize(Value x, std::vector<Stretch> stretches, const ResizeOptions& options) {
  for (Stretch& stretch : stretches) stretch.axis = resolve_axis(stretch.axis, x.rank());
  // Picking along an inner axis is dearest, so it happens while the tensor is smallest.
  std::ranges::stable_sort(stretches, {}, [&](const Stretch& stretch) {
    const bool grows = provably_at_most(x.shape()[stretch.axis], stretch.size);
    return grows ? 2 * max_rank - stretch.axis : stretch.axis;
  });
  const ElementType type = x.element_type();
  const bool through_floats = options.interpolation != Interpolation::nearest && !is_float(type);
  if (through_floats) x = cast(x, size_of(type) <= 2 ? f32 : f64);
  Value outside;
  for (const Stretch& stretch : stretches) {
    const AxisResizer resizer(x, stretch, options);
    x = resizer.resized();
    if (options.alignment != Alignment::crop) continue;
    outside = outside ? outside | resizer.outside() : resizer.outside();
  }
  if (outside) x = where(outside, cast(x.graph().scalar(f64, options.fill), x.element_type()), x);
  // Plain linear resizing of integers truncates, in ONNX Runtime and the frameworks before it.
  const bool rounds = options.interpolation == Interpolation::cubic || options.antialias;
  return cast(through_floats && rounds ? round(x) : x, type);
}

}  // namespace tenon
