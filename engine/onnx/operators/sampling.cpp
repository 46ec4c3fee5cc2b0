// Resizing, and sampling on grids.
#include <cmath>

#include "call.hpp"
#include "scope.hpp"

namespace tenon::importer {
namespace {

using Alignment = ResizeOptions::Alignment;
using Rounding = ResizeOptions::Rounding;

Stretch by_scale(Call& call, Value x, int axis, Value scale) {
  const Dim& size = x.shape()[axis];
  if (const std::optional<Tensor>& known = call.scope().known(scale)) {
    const auto factor = known->at<double>(0);
    expect(factor > 0 && factor <= max_symbolic_extent, "the scale {} is out of range", factor);
    // With a short binary fraction the size is a formula, and need not be measured at run time.
    for (std::int64_t divisor = 1; divisor <= 64; divisor *= 2) {
      const double multiple = factor * static_cast<double>(divisor);
      if (multiple != std::floor(multiple)) continue;
      const Dim stretched = size * static_cast<std::int64_t>(multiple);
      return {axis, stretched / divisor, stretched % divisor == 0 ? Value() : scale};
    }
  }
  const Value length = dimension(call.graph(), size, scale.element_type()) * scale;
  return {axis, call.size(cast(length, i64)), scale};
}

std::vector<Stretch> by_scales(Call& call, Value x, const Axes& axes, Value scales) {
  expect(scales && scales.shape() == Shape{axes.size()}, "it needs a scale for each of {} axes",
         axes.size());
  std::vector<Stretch> stretches;
  for (const auto [k, axis] : std::views::enumerate(axes)) {
    stretches.push_back(by_scale(call, x, axis, reshape(narrow(scales, 0, k, 1), {})));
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
  for (const auto& [axis, size] : std::views::zip(axes, targets)) {
    stretches.push_back({axis, size, scale});
  }
  return stretches;
}

/// Gives each stretch its part of the region of interest, and drops those that change nothing.
void crop_to(Call& call, Value x, Value region, std::vector<Stretch>& stretches) {
  const std::int64_t count = std::ssize(stretches);
  expect(region && region.shape() == Shape{2 * count},
         "its roi needs a start and an end for each of {} axes", count);
  for (const auto [k, stretch] : std::views::enumerate(stretches)) {
    stretch.start = reshape(narrow(region, 0, k, 1), {});
    stretch.end = reshape(narrow(region, 0, count + k, 1), {});
  }
  const auto is = [&](Value scalar, double number) {
    const std::optional<Tensor>& known = call.scope().known(scalar);
    return known && known->at<double>(0) == number;
  };
  std::erase_if(stretches, [&](const Stretch& stretch) {
    return stretch.size == x.shape()[stretch.axis] && is(stretch.start, 0) && is(stretch.end, 1);
  });
}

Interpolation resize_mode(Call& call) {
  using enum Interpolation;
  return call.choice<Interpolation>("mode",
                                    {{"nearest", nearest}, {"linear", linear}, {"cubic", cubic}});
}

Value import_upsample(Call& call) {
  const Value x = call.input(0);
  return resize(x, by_scales(call, x, axes_from(x), call.operand("scales", 9, 1)),
                {resize_mode(call), Alignment::asymmetric, Rounding::up_if_shrinking});
}

ResizeOptions resize_options(Call& call) {
  return {resize_mode(call),
          call.choice<Alignment>("coordinate_transformation_mode",
                                 {{"half_pixel", Alignment::half_pixel},
                                  {"half_pixel_symmetric", Alignment::half_pixel_symmetric},
                                  {"pytorch_half_pixel", Alignment::pytorch_half_pixel},
                                  {"align_corners", Alignment::corners},
                                  {"asymmetric", Alignment::asymmetric},
                                  {"tf_half_pixel_for_nn", Alignment::centres},
                                  {"tf_crop_and_resize", Alignment::crop}}),
          call.choice<Rounding>("nearest_mode", {{"round_prefer_floor", Rounding::half_down},
                                                 {"round_prefer_ceil", Rounding::half_up},
                                                 {"floor", Rounding::down},
                                                 {"ceil", Rounding::up}}),
          call.flag("antialias"),
          call.flag("exclude_outside"),
          call.real("cubic_coeff_a", -0.75),
          call.real("extrapolation_value", 0)};
}

Value import_resize(Call& call) {
  if (call.opset() < 11) return import_upsample(call);
  const Value x = call.input(0);
  const Value region = call.optional_input(1);
  const Value scales = call.optional_input(2);
  const Value sizes = call.optional_input(3);
  const auto is_given = [](Value list) { return list && list.shape() != Shape{0}; };
  expect(is_given(scales) != is_given(sizes), "it needs either scales or sizes");
  const Axes axes = call.named_axes(x);
  const std::string policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  std::vector<Stretch> stretches =
      is_given(sizes) ? by_sizes(call, x, axes, sizes, policy) : by_scales(call, x, axes, scales);
  const ResizeOptions options = resize_options(call);
  if (options.alignment == Alignment::crop) crop_to(call, x, region, stretches);
  return resize(x, stretches, options);
}

Value import_grid_sample(Call& call) {
  using enum Interpolation;
  using enum GridOptions::Outside;
  const bool is_old = call.opset() < 20;
  return grid_sample(
      call.input(0), call.input(1),
      {call.choice<Interpolation>("mode", {{is_old ? "bilinear" : "linear", linear},
                                           {"nearest", nearest},
                                           {is_old ? "bicubic" : "cubic", cubic}}),
       call.choice<GridOptions::Outside>(
           "padding_mode", {{"zeros", zeros}, {"border", border}, {"reflection", reflection}}),
       call.flag("align_corners")});
}

Value import_affine_grid(Call& call) {
  const Shape sizes = call.sizes(call.input(1));
  expect(sizes.size() > 2, "its size must be [batch, channels, spatial...]");
  return affine_grid(call.input(0), {sizes.begin() + 2, sizes.end()}, call.flag("align_corners"));
}

}  // namespace

OperatorTable sampling_operators() {
  return {
      {"AffineGrid", import_affine_grid},
      {"GridSample", import_grid_sample},
      {"Resize", import_resize},
      {"Upsample", import_upsample},
  };
}

}  // namespace tenon::importer
