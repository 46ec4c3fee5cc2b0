// Resize and Upsample: each axis in turn is sampled at positions that are computed in the graph.
#include <cmath>

#include "call.hpp"
#include "scope.hpp"

namespace tenon::importer {
namespace {

/// What becomes of one axis.
struct Stretch {
  int axis;
  Dim size;
  /// A scalar. It is empty where the sizes alone decide, whose ratio is then used exactly.
  Value scale{};
};

struct Sampling {
  bool linear;
  std::string coordinates;
  std::string rounding;
};

std::vector<Stretch> by_scales(Call& call, Value x, const Axes& axes, Value scales) {
  expect(scales.shape() == Shape{axes.size()}, "it needs a scale for each of {} axes", axes.size());
  const std::optional<Tensor> known = call.scope().known(scales);
  std::vector<Stretch> stretches;
  for (int k = 0; k < std::ssize(axes); ++k) {
    const Dim& size = x.shape()[axes[k]];
    const double factor = known ? known->at<double>(k) : 0;
    expect(!known || (factor > 0 && factor <= max_symbolic_extent), "the scale {} is out of range",
           factor);
    if (factor == 1) continue;
    const Value scale = reshape(narrow(scales, 0, k, 1), {});
    if (known && factor == std::floor(factor)) {
      stretches.push_back({axes[k], size * static_cast<std::int64_t>(factor), scale});
    } else {
      const Value length = dimension(call.graph(), size, scale.element_type()) * scale;
      stretches.push_back({axes[k], call.sizes(cast(length, i64))[0], scale});
    }
  }
  return stretches;
}

std::vector<Stretch> by_sizes(Call& call, Value x, const Axes& axes, Value sizes,
                              const std::string& policy) {
  expect(sizes.shape() == Shape{axes.size()}, "it needs a size for each of {} axes", axes.size());
  Value scale;
  if (policy != "stretch") {
    Shape original;
    for (const int axis : axes) original.push_back(x.shape()[axis]);
    const Value lengths = cast(dimensions(call.graph(), original), f64);
    scale = reduce(cast(sizes, f64) / lengths,
                   policy == "not_larger" ? Reduction::minimum : Reduction::maximum, {0});
    sizes = cast(lengths * scale + 0.5, i64);
  }
  const Shape targets = call.sizes(sizes);
  std::vector<Stretch> stretches;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (scale || targets[k] != x.shape()[axes[k]])
      stretches.push_back({axes[k], targets[k], scale});
  }
  return stretches;
}

/// Where in an axis of `size` each element of the result lies.
Value source_positions(Graph& graph, const Dim& size, const Stretch& stretch,
                       const std::string& mode) {
  // A scale such as 1/3 divides evenly only in the precision that it was rounded to.
  const ElementType type = stretch.scale ? stretch.scale.element_type() : f64;
  const Value from = dimension(graph, size, type);
  const Value to = dimension(graph, stretch.size, type);
  const Value index = cast(iota(graph, stretch.size), type);
  const auto unscaled = [&](Value x) { return stretch.scale ? x / stretch.scale : x * from / to; };
  if (mode == "asymmetric") return unscaled(index);
  if (mode == "align_corners") {
    const Value reach = index * (from - 1);
    return reach / maximum(to - 1, 1);
  }
  const Value centre = unscaled(index + 0.5);
  if (mode == "tf_half_pixel_for_nn") return centre;
  const Value position = centre - 0.5;
  if (mode == "pytorch_half_pixel") return where(to > 1, position, 0);
  return mode == "half_pixel_symmetric" ? position + (from - unscaled(to)) * 0.5 : position;
}

Value rounded(Value positions, const std::string& mode) {
  if (mode == "floor") return floor(positions);
  if (mode == "ceil") return ceil(positions);
  return mode == "round_prefer_ceil" ? floor(positions + 0.5) : ceil(positions - 0.5);
}

Value resample(Value x, const Stretch& stretch, const Sampling& sampling) {
  const Dim size = x.shape()[stretch.axis];
  const Value unclamped = source_positions(x.graph(), size, stretch, sampling.coordinates);
  const Value positions =
      clip(unclamped, 0, dimension(x.graph(), size - 1, unclamped.element_type()));
  const auto at = [&](Value whole) { return gather(x, cast(whole, i64), stretch.axis); };
  if (!sampling.linear) return at(rounded(positions, sampling.rounding));

  Shape along(x.rank() - stretch.axis, 1);
  along[0] = stretch.size;
  const Value below = floor(positions);
  const Value share = reshape(cast(positions - below, x.element_type()), along);
  const Value lower = at(below);
  const Value lower_part = lower * (1 - share);
  const Value blend = lower_part + at(ceil(positions)) * share;
  // An infinity times a share of zero would be NaN.
  return where(equal(share, 0), lower, blend);
}

Value resample(Value x, const std::vector<Stretch>& stretches, const Sampling& sampling) {
  const ElementType type = x.element_type();
  if (sampling.linear && !is_float(type)) x = cast(x, f64);
  for (const Stretch& stretch : stretches) x = resample(x, stretch, sampling);
  return cast(x, type);
}

bool is_linear(Call& call) {
  return call.choice("mode", {"nearest", "linear"}) == "linear";
}

Value import_upsample(Call& call) {
  const Value x = call.input(0);
  return resample(x, by_scales(call, x, axes_from(x), call.operand("scales", 9, 1)),
                  {is_linear(call), "asymmetric", "floor"});
}

Value import_resize(Call& call) {
  if (call.opset() < 11) return import_upsample(call);
  const Sampling sampling{
      is_linear(call),
      call.choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                   "asymmetric", "tf_half_pixel_for_nn"}),
      call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})};
  expect(!call.flag("antialias") || !sampling.linear, "antialiasing is not supported");
  // These, and the region of interest, matter only to cubic sampling and tf_crop_and_resize.
  call.ignore({"cubic_coeff_a", "exclude_outside", "extrapolation_value"});
  call.optional_input(1);

  const Value x = call.input(0);
  const Shape named = to_shape(call.integers("axes"));
  const Axes axes =
      named.empty() ? axes_from(x) : call.axes(dimensions(call.graph(), named), x.rank());
  const std::string policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const Value scales = call.optional_input(2);
  const Value sizes = call.optional_input(3);
  const auto is_given = [](Value list) { return list && list.shape() != Shape{0}; };
  expect(is_given(scales) != is_given(sizes), "it needs either scales or sizes");
  return resample(
      x,
      is_given(sizes) ? by_sizes(call, x, axes, sizes, policy) : by_scales(call, x, axes, scales),
      sampling);
}

}  // namespace

OperatorTable resize_operators() {
  return {
      {"Resize", import_resize},
      {"Upsample", import_upsample},
  };
}

}  // namespace tenon::importer
