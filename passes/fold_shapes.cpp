#include <algorithm>

#include <tenon/operators.hpp>
#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

#include "folding.hpp"

namespace tenon {

using namespace primitive;

Value materialise(Graph& graph, const std::vector<Dim>& contents, const TensorType& type) {
  const Extents extents = evaluate(type.shape);
  if (!is_static(contents)) {
    return cast(graph.add(Dimensions{contents, extents}, {}).result(), type.element);
  }
  Tensor tensor(type.element, extents);
  dispatch(type.element, [&]<class T>(T) {
    std::ranges::transform(contents, tensor.elements<T>().begin(),
                           [](const Dim& dim) { return static_cast<T>(dim.value()); });
  });
  return graph.constant(std::move(tensor));
}

const Graph* taken_side(const Node& branch, Value condition) {
  const auto& contents = condition.contents();
  // Symbols that the branch binds are part of later types, and would lose their source.
  if (!branch.binds.empty() || !contents || !is_static(*contents)) return nullptr;
  const auto& choice = std::get<If>(branch.primitive);
  return (contents->front() != 0 ? choice.then_branch : choice.else_branch).get();
}

namespace {

void inline_side(Rewriter& rewriter, const Node& branch, const Graph& side) {
  const std::vector<Value> operands = rewriter.operands(branch);
  const auto results = inline_region(side, rewriter.graph(), std::span(operands).subspan(1));
  for (const Value old : branch.values()) rewriter.replace(old, results[old.index()]);
}

}  // namespace

Graph fold_shapes(const Graph& graph) {
  return Rewriter::rewrite(graph, [](Rewriter& rewriter, const Node& node) {
    const Graph* side = node.is<If>() ? taken_side(node, rewriter[node.operands[0]]) : nullptr;
    if (side) return inline_side(rewriter, node, *side);
    const bool is_known = node.results.size() == 1 && node.result().contents();
    if (!is_known || node.is<Constant>()) {
      rewriter.copy(node);
      return;
    }
    const Value value = node.result();
    rewriter.replace(value, materialise(rewriter.graph(), *value.contents(), value.type()));
  });
}

}  // namespace tenon
