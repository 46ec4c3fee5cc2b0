#include <algorithm>
#include <unordered_map>

#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

namespace tenon {

Graph nest_concatenations(const Graph& graph) {
  std::unordered_map<int, const Node*> latest;  // By its first operand.
  return Rewriter::rewrite(graph, [&](Rewriter& rewriter, const Node& node) {
    const Node* earlier = node.is<primitive::Concat>()
                              ? std::exchange(latest[node.operands[0].id()], &node)
                              : nullptr;
    if (!earlier || earlier->primitive != node.primitive ||
        earlier->operands.size() >= node.operands.size() ||
        !std::ranges::equal(earlier->operands,
                            node.operands | std::views::take(earlier->operands.size()))) {
      rewriter.copy(node);
      return;
    }
    std::vector<Value> operands{rewriter[earlier->result()]};
    operands.append_range(rewriter.operands(node) | std::views::drop(earlier->operands.size()));
    rewriter.replace(node.result(), rewriter.graph().add(node.primitive, operands).result());
  });
}

}  // namespace tenon
