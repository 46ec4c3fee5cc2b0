// Operators that rearrange elements.
#include <algorithm>

#include "call.hpp"
#include "stretching.hpp"

namespace tenon::importer {
namespace {

Value required(Value operand, std::string_view name) {
  expect(operand != Value(), "its '{}' are missing", name);
  return operand;
}

/// Works out at run time what the 0 and -1 in a shape that comes from data stand for.
Shape measured_shape(Call& call, Value x, Value shape, bool zero_copies) {
  const std::vector<std::optional<Dim>> known = call.known_sizes(shape);
  if (zero_copies) {
    Shape copied = x.shape();
    copied.resize(known.size(), 0);
    shape = where(equal(shape, 0), dimensions(call.graph(), copied), shape);
  }
  const Value others = abs(product(shape, {0}));
  const Value rest = dimension(call.graph(), product(x.shape())) / others;
  Shape sizes = call.sizes(where(equal(shape, -1), rest, shape));
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (known[axis] && provably_at_most(1, *known[axis])) sizes[axis] = *known[axis];
  }
  return sizes;
}

Value import_reshape(Call& call) {
  const Value x = call.input(0);
  const Value shape = call.input(1);
  const bool zero_copies = !call.flag("allowzero");
  Shape sizes;
  for (const std::optional<Dim>& size : call.known_sizes(shape)) {
    if (!size) return reshape(x, measured_shape(call, x, shape, zero_copies));
    const auto axis = static_cast<int>(sizes.size());
    sizes.push_back(zero_copies && *size == 0 ? size_along(x, axis) : *size);
  }
  return reshape(x, sizes);
}

Value import_flatten(Call& call) {
  const Value x = call.input(0);
  const int axis = call.integer("axis", 1) == x.rank() ? x.rank() : call.axis(1, x.rank());
  const std::span shape(x.shape());
  return reshape(x, {product(shape.first(axis)), product(shape.subspan(axis))});
}

Value import_squeeze(Call& call) {
  const Value x = call.input(0);
  if (const Value axes = call.operand("axes", 13, 1)) return squeeze(x, call.axes(axes, x.rank()));
  Axes ones;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim& size = x.shape()[axis];
    if (size == 1) ones.push_back(axis);
    if (size.is_static()) continue;
    // The rank is settled now, so the axis has to stay.
    call.graph().require({1, Requirement::Relation::at_most, max(size - 1, 1 - size),
                          fmt::format("node '{}': without axes, Squeeze needs the symbolic size {} "
                                      "to be some distance from 1",
                                      call.node().name, size)});
  }
  return squeeze(x, ones);
}

Value import_unsqueeze(Call& call) {
  const Value x = call.input(0);
  const Value axes = required(call.operand("axes", 13, 1), "axes");
  const auto added = static_cast<int>(call.known_sizes(axes).size());
  return unsqueeze(x, call.axes(axes, x.rank() + added));
}

Value import_transpose(Call& call) {
  const Value x = call.input(0);
  const std::optional<Extents> order = call.find<Extents>("perm");
  if (!order) return transpose(x);
  Axes permutation;
  for (const std::int64_t axis : *order) permutation.push_back(resolve_axis(axis, x.rank()));
  return transpose(x, permutation);
}

Value import_expand(Call& call) {
  // The target broadcasts too: a size of 1 there leaves the input's as it is.
  const Value target = broadcast(call.graph().scalar(boolean, 0), call.sizes(call.input(1)));
  const std::vector<Value> agreed = stretch_to_agree({call.input(0), target});
  return broadcast(agreed[0], where(agreed[1], agreed[0], agreed[0]).shape());
}

Value import_tile(Call& call) {
  return tile(call.input(0), call.sizes(call.input(1)));
}

Value import_concat(Call& call) {
  return concat(call.inputs(),
                resolve_axis(call.required<std::int64_t>("axis"), call.input(0).rank()));
}

Results import_split(Call& call) {
  const Value x = call.input(0);
  const int axis = call.axis(0, x.rank());
  const std::int64_t count = std::ssize(call.node().outputs);
  expect(count > 0 && call.integer("num_outputs", count) == count,
         "num_outputs must be the number of its outputs");
  if (const Value given = call.operand("split", 13, 1)) {
    const Shape sizes = call.sizes(given);
    expect(std::ssize(sizes) == count, "it has {} sizes for {} outputs", sizes.size(), count);
    return split(x, axis, sizes);
  }
  const Dim& total = x.shape()[axis];
  if (call.opset() < 18) return split(x, axis, Shape(count, total / count));
  Shape sizes(count, ceil_divide(total, count));
  sizes.back() = total - (count - 1) * sizes[0];
  return split(x, axis, sizes);
}

Value import_slice(Call& call) {
  const Value x = call.input(0);
  const Shape starts = call.bounds(required(call.operand("starts", 10, 1), "starts"));
  const Shape stops = call.bounds(required(call.operand("ends", 10, 2), "ends"));
  const Value given_axes = call.operand("axes", 10, 3);
  const Value given_steps = call.optional_input(4);
  Axes axes = given_axes ? call.axes(given_axes, x.rank()) : axes_from(x);
  if (given_axes == Value() && axes.size() > starts.size()) axes.resize(starts.size());
  const Shape steps = given_steps ? call.bounds(given_steps) : Shape(starts.size(), 1);
  expect(starts.size() == axes.size() && stops.size() == axes.size() && steps.size() == axes.size(),
         "its starts, ends, axes and steps must be equally many");
  std::vector<SliceBounds> bounds(axes.size());
  for (std::size_t k = 0; k < axes.size(); ++k)
    bounds[k] = {axes[k], starts[k], stops[k], steps[k]};
  return slice(x, bounds);
}

Value import_pad(Call& call) {
  const Value x = call.input(0);
  const Shape amounts =
      call.sizes(required(call.operand("pads", 11, 1), "pads"), -max_symbolic_extent);
  const Value fill = call.operand("value", 11, 2);
  const Value given_axes = call.optional_input(3);
  const Axes axes = given_axes ? call.axes(given_axes, x.rank()) : axes_from(x);
  expect(amounts.size() == 2 * axes.size(), "it has {} pads for {} axes", amounts.size(),
         axes.size());
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    before[axes[k]] = amounts[k];
    after[axes[k]] = amounts[k + axes.size()];
  }
  const std::string mode = call.choice("mode", {"constant", "edge", "reflect", "wrap"});
  if (mode == "edge") return pad(x, before, after, PadMode::edge);
  if (mode == "reflect") return pad(x, before, after, PadMode::reflect);
  if (mode == "wrap") return pad(x, before, after, PadMode::wrap);
  return pad(x, before, after, fill ? Operand(cast(fill, x.element_type())) : 0);
}

Value import_center_crop_pad(Call& call) {
  const Value x = call.input(0);
  const Axes axes = call.named_axes(x);
  const Shape sizes = call.sizes(call.input(1));
  expect(sizes.size() == axes.size(), "it has {} sizes for {} axes", sizes.size(), axes.size());
  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (const auto& [axis, size] : std::views::zip(axes, sizes)) {
    const Dim growth = size - x.shape()[axis];
    before[axis] = max(growth, 0) / 2 - max(-growth, 0) / 2;
    after[axis] = growth - before[axis];
  }
  return pad(x, before, after);
}

/// What DepthToSpace and SpaceToDepth share.
struct Blocks {
  explicit Blocks(Call& call)
      : x(call.input(0)),
        side(call.required<std::int64_t>("blocksize")),
        channels_first(call.choice("mode", {"DCR", "CRD"}) == "CRD") {
    expect(x.rank() == 4 && side.value() > 0, "it needs 4 axes and a positive blocksize");
  }

  Value x;
  Dim side;
  bool channels_first;
};

Value import_depth_to_space(Call& call) {
  const auto [x, side, channels_first] = Blocks(call);
  const Shape& in = x.shape();
  const Dim depth = in[1] / (side * side);
  const Value spread =
      channels_first
          ? transpose(reshape(x, {in[0], depth, side, side, in[2], in[3]}), {0, 1, 4, 2, 5, 3})
          : transpose(reshape(x, {in[0], side, side, depth, in[2], in[3]}), {0, 3, 4, 1, 5, 2});
  return reshape(spread, {in[0], depth, in[2] * side, in[3] * side});
}

Value import_space_to_depth(Call& call) {
  const auto [x, side, channels_first] = Blocks(call);
  const Shape& in = x.shape();
  const Value blocks = reshape(x, {in[0], in[1], in[2] / side, side, in[3] / side, side});
  return reshape(
      transpose(blocks, channels_first ? Axes{0, 1, 3, 5, 2, 4} : Axes{0, 3, 5, 1, 2, 4}),
      {in[0], in[1] * side * side, in[2] / side, in[3] / side});
}

Value import_trilu(Call& call) {
  const Value x = call.input(0);
  const Value columns = positions_along(x, -1);
  const Value diagonals = columns - positions_along(x, -2);
  const Value given = call.optional_input(1);
  const Operand edge = given ? Operand(reshape(given, {})) : 0;
  return where(call.flag("upper", true) ? diagonals >= edge : diagonals <= edge, x, 0);
}

}  // namespace

OperatorTable movement_operators() {
  return {
      {"CenterCropPad", import_center_crop_pad},
      {"Concat", import_concat},
      {"DepthToSpace", import_depth_to_space},
      {"Expand", import_expand},
      {"Flatten", import_flatten},
      {"Identity", unary([](Value x) { return x; })},
      {"Pad", import_pad},
      {"Reshape", import_reshape},
      {"Slice", import_slice},
      {"SpaceToDepth", import_space_to_depth},
      {"Split", import_split},
      {"Squeeze", import_squeeze},
      {"Tile", import_tile},
      {"Transpose", import_transpose},
      {"Trilu", import_trilu},
      {"Unsqueeze", import_unsqueeze},
  };
}

}  // namespace tenon::importer
