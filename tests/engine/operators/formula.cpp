#include "formula.hpp"

namespace tenon::test {

Tensor run(const Tensor& x, const std::function<Value(Value)>& formula) {
  const auto run_with = [&](const Shape& shape) {
    Graph graph;
    graph.output("y", formula(graph.input("x", x.type(), shape)));
    verify(graph);
    return interpret(graph, {{"x", x}}).at("y");
  };
  Shape symbolic = to_shape(x.extents());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (symbolic[axis] != 1) symbolic[axis] = "size" + std::to_string(axis);
  }
  Tensor result = run_with(to_shape(x.extents()));
  CHECK_CLOSE(run_with(symbolic), result, exactly);
  return result;
}

std::string nodes_of(const Shape& shape, const std::function<Value(Value)>& formula) {
  Graph graph;
  formula(graph.input("x", f32, shape));
  std::string labels;
  for (const Node& node : graph.nodes()) {
    if (node.is<primitive::Input>() || node.is<primitive::Constant>()) continue;
    labels.append(labels.empty() ? "" : " ").append(label(node.primitive));
  }
  return labels;
}

}  // namespace tenon::test
