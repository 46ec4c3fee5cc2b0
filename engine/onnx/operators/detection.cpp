// Operators on boxes.
#include <limits>

#include "call.hpp"

namespace tenon::importer {
namespace {

Value import_non_max_suppression(Call& call) {
  Value boxes = call.input(0);
  if (call.flag("center_point_box")) {
    const std::vector<Value> parts = split(boxes, -1, {2, 2});
    const Value half = parts[1] * 0.5;
    boxes = concat({parts[0] - half, parts[0] + half}, -1);
  }
  const auto scalar = [&](int index, double fallback) {
    const Value given = call.optional_input(index);
    return given && given.shape() != Shape{0} ? given : call.graph().scalar(f32, fallback);
  };
  return non_max_suppression(boxes, call.input(1), scalar(2, 0), scalar(3, 0),
                             scalar(4, -std::numeric_limits<double>::infinity()));
}

Value import_roi_align(Call& call) {
  Value boxes = call.input(1) * call.real("spatial_scale", 1);
  if (call.opset() >= 16 && call.choice("coordinate_transformation_mode",
                                        {"half_pixel", "output_half_pixel"}) == "half_pixel") {
    boxes = boxes - 0.5;
  } else {
    // The older form makes each box at least one pixel wide and high.
    const std::vector<Value> corners = split(boxes, -1, {2, 2});
    boxes = concat({corners[0], maximum(corners[1], corners[0] + 1)}, -1);
  }
  return roi_align(
      call.input(0), boxes, call.input(2),
      {call.integer("output_height", 1), call.integer("output_width", 1),
       call.integer("sampling_ratio", 0), call.choice("mode", {"avg", "max"}) == "max"});
}

Value import_max_roi_pool(Call& call) {
  const auto sizes = call.required<Extents>("pooled_shape");
  expect(sizes.size() == 2, "its pooled_shape must be a height and a width");
  const std::vector<Value> parts = split(call.input(1), -1, {1, 4});
  return roi_max_pool(call.input(0), parts[1] * call.real("spatial_scale", 1), flatten(parts[0]),
                      {sizes[0], sizes[1]});
}

}  // namespace

OperatorTable detection_operators() {
  return {
      {"MaxRoiPool", import_max_roi_pool},
      {"NonMaxSuppression", import_non_max_suppression},
      {"RoiAlign", import_roi_align},
  };
}

}  // namespace tenon::importer
