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
  Graph& graph = rewriter.graph();
  std::vector<Value> mapped(side.value_count());
  for (std::size_t number = 0; number < side.inputs().size(); ++number) {
    mapped[side.inputs()[number].id()] = rewriter[branch.operands[number + 1]];
  }
  for (const Requirement& requirement : side.requirements()) graph.require(requirement);
  for (const Node& node : side.nodes()) {
    if (node.is<Input>()) continue;
    std::vector<Value> operands = node.operands;
    for (Value& operand : operands) operand = mapped[operand.id()];
    const Graph::Scope scope(graph, node.origins);
    std::ranges::copy(graph.add(node.primitive, operands).values(),
                      mapped.begin() + node.first_value_id);
  }
  for (int number = 0; number < std::ssize(branch.results); ++number) {
    rewriter.replace(branch.result(number), mapped[side.outputs()[number].value.id()]);
  }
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
