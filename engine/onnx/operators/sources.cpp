// Operators that make a tensor from attributes and shapes.
#include <algorithm>

#include "call.hpp"

namespace tenon::importer {
namespace {

Tensor constant_attribute(Call& call) {
  if (const auto number = call.find<std::int64_t>("value_int")) return Tensor::scalar(*number);
  if (call.node().attributes.contains("value_float")) {
    return Tensor::scalar(static_cast<float>(call.real("value_float", 0)));
  }
  if (const auto list = call.find<Extents>("value_ints")) {
    return Tensor::list(*list);
  }
  if (const auto list = call.find<std::vector<float>>("value_floats")) {
    return Tensor::list(*list);
  }
  if (!call.node().attributes.contains("value")) call.check_all_read();  // Strings or sparse data.
  return call.required<Tensor>("value");
}

Value import_constant(Call& call) {
  return call.graph().constant(constant_attribute(call));
}

Value import_constant_of_shape(Call& call) {
  const Tensor fill = call.find<Tensor>("value").value_or(Tensor::scalar(0.0F));
  return broadcast(call.graph().constant(fill.reshaped({})), call.sizes(call.input(0)));
}

Value import_shape(Call& call) {
  const Value x = call.input(0);
  const auto place = [&](std::int64_t axis) {
    return x.shape().begin() +
           std::clamp<std::int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const auto first = place(call.integer("start", 0));
  return dimensions(call.graph(), {first, std::max(first, place(call.integer("end", x.rank())))});
}

Value import_size(Call& call) {
  return dimension(call.graph(), product(call.input(0).shape()));
}

Dim range_length(Call& call, Value start, Value limit, Value step) {
  if (is_float(start.element_type())) {
    const Value steps = cast(limit - start, f64) / cast(step, f64);
    return call.sizes(maximum(cast(ceil(steps), i64), 0))[0];
  }
  const Value distance = cast(limit, i64) - cast(start, i64);
  const std::optional<Dim> span = call.known_sizes(distance)[0];
  const std::optional<Dim> stride = call.known_sizes(step)[0];
  expect(stride != Dim(0), "its delta must not be 0");
  if (span && stride && stride->is_static()) return max(-(-*span / *stride), 0);
  const Value delta = cast(step, i64);
  return call.sizes(maximum((distance + delta - sign(delta)) / delta, 0))[0];
}

Value import_range(Call& call) {
  call.ignore({"stash_type"});  // It concerns only 16-bit floats.
  const Value start = reshape(call.input(0), {});
  const Value step = reshape(call.input(2), {});
  const Dim length = range_length(call, start, reshape(call.input(1), {}), step);
  return cast(iota(call.graph(), length), start.element_type()) * step + start;
}

Value import_eye_like(Call& call) {
  const Value x = call.input(0);
  expect(x.rank() == 2, "its input must be a matrix, but is {}", x.type());
  const Value diagonal = positions_along(x, 0) + call.integer("k", 0);
  return cast(equal(diagonal, positions_along(x, 1)), call.type("dtype", x.element_type()));
}

}  // namespace

OperatorTable source_operators() {
  return {
      {"Constant", import_constant}, {"ConstantOfShape", import_constant_of_shape},
      {"EyeLike", import_eye_like},  {"Range", import_range},
      {"Shape", import_shape},       {"Size", import_size},
  };
}

}  // namespace tenon::importer
