#include <algorithm>

#include <tenon/interpreter.hpp>
#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

#include "folding.hpp"

namespace tenon {

using namespace primitive;

/// A result this small is folded even if its operands are smaller still.
constexpr std::int64_t small_result = 256;

std::optional<std::vector<Tensor>> evaluate_now(const Node& node, std::span<const Value> operands) {
  // A loop might never end, and a size that a node binds must stay a symbol.
  if (node.is<Input>() || node.is<Constant>() || !regions(node.primitive).empty() ||
      node.has_effects() || !node.binds.empty() ||
      !std::ranges::all_of(operands, &Value::constant) || !symbols_used(node).empty()) {
    return std::nullopt;
  }
  std::vector<Tensor> tensors;
  std::int64_t growth = 0;
  for (const Value operand : operands) {
    tensors.push_back(*operand.constant());
    growth -= tensors.back().size();
  }
  for (const Value result : node.values()) growth += product(result.shape()).value();
  if (growth > small_result) return std::nullopt;
  try {
    return interpret(node, tensors);
  } catch (const InputError&) {
    // It may lie in a branch that is never taken. If not, the run will say so.
    return std::nullopt;
  }
}

Graph fold_constants(const Graph& graph) {
  return Rewriter::rewrite(graph, [](Rewriter& rewriter, const Node& node) {
    const auto results = evaluate_now(node, rewriter.operands(node));
    if (!results) {
      rewriter.copy(node);
      return;
    }
    for (int number = 0; number < std::ssize(*results); ++number) {
      rewriter.replace(node.result(number), rewriter.graph().constant((*results)[number]));
    }
  });
}

}  // namespace tenon
