#include "building.hpp"

#include <algorithm>

#include <tenon/operators/movement.hpp>

namespace tenon {

Value emit(Primitive primitive, std::vector<Value> operands) {
  Graph& graph = operands.front().graph();
  return graph.add(std::move(primitive), std::move(operands)).result();
}

Value host_floats(Value x) {
  expect(is_float(x.element_type()), "floats are needed, but {} was given", x.type());
  return x.element_type() == f64 ? x : cast(x, f32);
}

Shape extended(Shape shape, std::span<const Dim> more) {
  shape.append_range(more);
  return shape;
}

void require(Graph& graph, const Dim& left, Requirement::Relation relation, const Dim& right,
             std::string_view why) {
  const std::vector<std::string>& origins = graph.current_origins();
  graph.require(
      {left, relation, right,
       origins.empty() ? std::string(why) : fmt::format("node '{}': {}", origins[0], why)});
}

Value recorded(Value result, std::string name, std::vector<Value> operands,
               std::map<std::string, Tensor> attributes) {
  std::erase(operands, Value());
  result.graph().record({std::move(name), std::move(attributes), std::move(operands), result});
  return result;
}

Axes resolve_axes(Axes axes, int rank) {
  for (int& axis : axes) axis = resolve_axis(axis, rank);
  std::ranges::sort(axes);
  expect(std::ranges::adjacent_find(axes) == axes.end(), "an axis is named twice");
  return axes;
}

Value along_axis(Value vector, int axis, int rank) {
  expect(vector.rank() == 1, "a vector is needed, but {} was given", vector.type());
  Shape shape(rank - axis, 1);
  shape[0] = vector.shape()[0];
  return reshape(vector, shape);
}

Value along_channels(Value vector, Value x) {
  // A lone axis counts samples, each of one channel.
  if (x.rank() == 1) return reshape(vector, {1});
  require(x.graph(), product(vector.shape()), Requirement::Relation::equal, size_along(x, 1),
          fmt::format("{} needs an element for each channel of {}", vector.type(), x.type()));
  return along_axis(vector, 1, x.rank());
}

}  // namespace tenon
