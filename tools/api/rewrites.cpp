// Finds the pass that changes a graph's outputs, and then the firing of a rule within it.
#include <algorithm>
#include <limits>

#include <tenon/interpreter.hpp>
#include <tenon/rewriter.hpp>

#include "diagnosis.hpp"

namespace tenon::diagnosis {
namespace {

using Judge = std::function<bool(const Graph&)>;

struct Firing {
  std::string rule;
  std::vector<std::string> nodes{};
};

/// Applies the rules, which all decline once there have been `limit` firings. Those are logged.
Graph apply_limited(const Graph& graph, std::vector<Rule> rules, std::size_t limit,
                    std::vector<Firing>& log) {
  for (Rule& rule : rules) {
    rule.replacement = [&log, limit, name = rule.name,
                        build = rule.replacement](const Match& match) {
      const Value value = log.size() < limit ? build(match) : Value();
      if (value && value != match.root) log.push_back({name, match.root.graph().current_origins()});
      return value;
    };
  }
  const Pass pass{"rules", [&](const Graph& each) { return apply_rules(each, rules); }};
  return run_passes(graph, {&pass, 1}).graph;
}

std::optional<Firing> find_wrong_firing(const Graph& graph, const std::vector<Rule>& rules,
                                        const Judge& is_right) {
  std::vector<Firing> all;
  if (is_right(apply_limited(graph, rules, std::numeric_limits<std::size_t>::max(), all)))
    return std::nullopt;
  const auto counts = std::views::iota(std::size_t{1}, all.size());
  const auto first_wrong = std::ranges::partition_point(counts, [&](std::size_t count) {
    std::vector<Firing> log;
    return is_right(apply_limited(graph, rules, count, log));
  });
  return all.at(first_wrong - counts.begin());
}

}  // namespace

std::optional<Fault> find_wrong_rewrite(const Graph& graph, const Tensors& inputs,
                                        const Tensors& expected, const CompareOptions& options) {
  const Judge is_right = [&](const Graph& candidate) {
    try {
      return all_agree(interpret(candidate, inputs), expected, options.tolerance);
    } catch (const InputError&) {
      return false;  // The graph as given ran on these inputs.
    }
  };
  // A graph that does not even repeat itself can blame no pass.
  if (!is_right(graph)) return std::nullopt;
  const PassOptions& settings = options.compile.passes;
  Graph before = clone(graph);
  for (const Pass& pass : default_passes(settings)) {
    if (std::ranges::contains(settings.disabled, pass.name)) continue;
    Graph after = run_passes(before, {&pass, 1}).graph;
    if (is_right(after)) {
      before = std::move(after);
      continue;
    }
    const std::vector<Rule> rules = pass.name == "user-rules" ? settings.rules
                                    : pass.name == "simplify" ? built_in_rules(settings.fast_math)
                                                              : std::vector<Rule>();
    const Firing firing = find_wrong_firing(before, rules, is_right).value_or(Firing());
    return Fault{.kind = Fault::Kind::rewrite,
                 .pass = pass.name,
                 .rule = firing.rule,
                 .nodes = firing.nodes};
  }
  return std::nullopt;
}

}  // namespace tenon::diagnosis
