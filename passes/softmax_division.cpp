#include <tenon/operators.hpp>
#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

namespace tenon {

Graph defer_softmax_division(const Graph& graph) {
  std::vector<int> uses(graph.value_count());
  for (const Node& node : graph.nodes()) {
    for (const Value operand : node.operands) ++uses[operand.id()];
  }
  for (const Graph::Output& output : graph.outputs()) ++uses[output.value.id()];
  std::vector<bool> is_softmax(graph.value_count());
  for (const OperatorRecord& record : graph.records()) {
    if (record.name == "Softmax") is_softmax[record.result.id()] = true;
  }

  const auto applies = [&](const Node& node) {
    if (!node.is<primitive::MatMul>()) return false;
    const Value shares = node.operands[0];
    const auto* map = shares.node().as<primitive::Elementwise>();
    return is_softmax[shares.id()] && uses[shares.id()] == 1 && map &&
           map->operation == ScalarOperation::multiply &&
           size_along(shares.node().operands[1], -1) == 1 &&
           !provably_at_most(size_along(shares, -1), size_along(node.result(), -1));
  };
  return Rewriter::rewrite(graph, [&](Rewriter& rewriter, const Node& node) {
    if (!applies(node)) {
      rewriter.copy(node);
      return;
    }
    const std::vector<Value> factors = rewriter.operands(node.operands[0].node());
    // The sum is at least 1, but for a row with no scores, whose product must stay 0.
    rewriter.replace(node.result(),
                     matmul(factors[0], rewriter[node.operands[1]]) * minimum(factors[1], 1));
  });
}

}  // namespace tenon
