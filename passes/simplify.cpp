#include <algorithm>

#include <tenon/passes.hpp>

#include "folding.hpp"
#include "rules/rules.hpp"

namespace tenon {
namespace {

bool reads_only_constants(const Node& node) {
  return !node.is<primitive::Constant>() && std::ranges::all_of(node.operands, &Value::constant);
}

Value fold_constant(const Match& match) {
  const auto results = evaluate_now(match.root.node(), match.root.node().operands);
  return results ? match.root.graph().constant(results->front()) : Value();
}

bool has_fixed_contents(const Node& node) {
  const auto& contents = node.result().contents();
  return contents && is_static(*contents) && !node.is<primitive::Constant>();
}

Value fold_contents(const Match& match) {
  return materialise(match.root.graph(), *match.root.contents(), match.root.type());
}

bool is_decided_branch(const Node& node) {
  return node.is<primitive::If>() && taken_side(node, node.operands[0]);
}

}  // namespace

std::vector<Rule> built_in_rules(bool fast_math) {
  // Folding comes first, for the constants that the other rules bring together.
  std::vector<Rule> rules{{"fold-constant", pattern::node(reads_only_constants), fold_constant},
                          {"fold-contents", pattern::node(has_fixed_contents), fold_contents}};
  rules.append_range(algebra_rules(fast_math) | std::views::as_rvalue);
  rules.append_range(movement_rules() | std::views::as_rvalue);
  rules.append_range(contraction_rules() | std::views::as_rvalue);
  return rules;
}

Graph simplify(const Graph& graph, bool fast_math, RuleCounts* counts) {
  const std::vector<Rule> rules = built_in_rules(fast_math);
  Graph result = apply_rules(graph, rules, counts);
  while (std::ranges::any_of(result.nodes(), is_decided_branch)) {
    result = apply_rules(fold_shapes(result), rules, counts);
  }
  return result;
}

}  // namespace tenon
