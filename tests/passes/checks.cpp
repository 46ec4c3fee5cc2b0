#include "checks.hpp"

#include <support/random.hpp>

namespace tenon::test {

std::string outline(const Graph& graph) {
  std::string text;
  for (const Node& node : graph.nodes()) {
    if (!text.empty()) text += ' ';
    text += label(node.primitive);
    for (const Graph* region : regions(node.primitive)) text += " {" + outline(*region) + "}";
  }
  return text;
}

Graph run_keeping_values(const Graph& graph, const std::vector<Pass>& passes) {
  Graph result = run_passes(graph, passes).graph;
  INFO("before:\n" << format_as(graph) << "after:\n" << format_as(result));
  Random random(1);
  for (int trial = 0; trial < 4; ++trial) {
    const Tensors inputs = random.inputs(graph, {{"n", 3}});
    CHECK(interpret(result, inputs) == interpret(graph, inputs));
  }
  return result;
}

Graph run_keeping_values(const Graph& graph, Graph (*pass)(const Graph&)) {
  return run_keeping_values(graph, {{"tested", pass}});
}

primitive::HostCall counting_call(const TensorType& type, int& calls, bool has_effects) {
  const auto function = [&calls](std::span<const Tensor> operands) {
    ++calls;
    return std::vector{operands.front().clone()};
  };
  return {"count", std::make_shared<primitive::HostFunction>(function), {type}, has_effects};
}

}  // namespace tenon::test
