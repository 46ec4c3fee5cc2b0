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

namespace {

/// How many of the last operands reach the regions as they are.
std::size_t argument_count(const Node& node) {
  if (node.is<If>()) return node.operands.size() - 1;
  const auto* loop = node.as<Loop>();
  if (!loop) return 0;
  return node.operands.size() - loop->first_operand() - loop->carried_count - loop->scanned_count;
}

/// The region without those of its last inputs for which `arguments` has a constant.
Graph with_constants(const Graph& region, std::span<const Value> arguments) {
  std::map<const Node*, Tensor> constants;
  for (const auto [input, argument] :
       std::views::zip(std::span(region.inputs()).last(arguments.size()), arguments)) {
    if (argument.constant()) constants.emplace(&input.node(), *argument.constant());
  }
  return Rewriter::rewrite(region, [&](Rewriter& rewriter, const Node& node) {
    if (constants.contains(&node)) {
      rewriter.replace(node.result(), rewriter.graph().constant(constants.at(&node)));
    } else {
      rewriter.copy(node);
    }
  });
}

/// Moves a branch's or a loop's constant arguments into its regions, where they can be folded
/// further and packed as weights. Returns whether it has any.
bool sink_constants(Rewriter& rewriter, const Node& node) {
  std::vector<Value> operands = rewriter.operands(node);
  const std::span arguments = std::span(operands).last(argument_count(node));
  if (std::ranges::none_of(arguments, &Value::constant)) return false;
  Primitive primitive = with_regions(node.primitive, [&](const Graph& region) {
    return fold_constants(with_constants(region, arguments));
  });
  operands.resize(operands.size() - std::ranges::remove_if(arguments, &Value::constant).size());
  const Node& added = rewriter.graph().add(std::move(primitive), std::move(operands));
  for (const Value result : node.values()) rewriter.replace(result, added.result(result.index()));
  return true;
}

}  // namespace

Graph fold_constants(const Graph& graph) {
  return Rewriter::rewrite(graph, [](Rewriter& rewriter, const Node& node) {
    if (sink_constants(rewriter, node)) return;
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
