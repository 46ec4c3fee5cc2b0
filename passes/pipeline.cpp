#include <tenon/passes.hpp>

namespace tenon {

std::vector<Pass> default_passes(const PassOptions& options) {
  const auto user_rules = [rules = options.rules](const Graph& graph, RuleCounts* counts) {
    return apply_rules(graph, rules, counts);
  };
  const auto own_rules = [fast_math = options.fast_math](const Graph& graph, RuleCounts* counts) {
    return simplify(graph, fast_math, counts);
  };
  std::vector<Pass> passes{
      // First, so that nothing dead is evaluated.
      {"prune", remove_dead_nodes},
      {"fold-shapes", fold_shapes},
      // Sizes that have become constants can now meet the floats that they scale.
      {"fold-constants", fold_constants},
      // After folding, which makes equal constants out of different spellings.
      {"merge-common", merge_common_subexpressions},
  };
  if (!options.rules.empty()) passes.emplace_back("user-rules", user_rules);
  passes.emplace_back("simplify", own_rules);
  passes.append_range(options.extra_passes);
  // The rules make twins of nodes that differed only in their spelling.
  passes.emplace_back("merge-again", merge_common_subexpressions);
  passes.emplace_back("remove-dead-nodes", remove_dead_nodes);
  passes.emplace_back("nest-concatenations", nest_concatenations);
  passes.emplace_back("remove-unused-constants", remove_unused_constants);
  return passes;
}

}  // namespace tenon
