#include <fmt/format.h>

#include <algorithm>

#include <tenon/operators/movement.hpp>
#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

#include "matcher.hpp"

namespace tenon {
namespace {

/// Rules that need more than these go round in circles.
constexpr int most_firings_for_a_node = 200;
constexpr int most_sweeps = 100;
/// Or else a chain that merges into one node would cost time quadratic in its length.
constexpr std::size_t most_origins = 16;

/// Whether the node does nothing but give one value.
bool is_replaceable(const Node& node) {
  return node.results.size() == 1 && node.binds.empty() && !node.has_effects();
}

std::vector<std::string> origins_of(const Match& match) {
  std::vector<std::string> origins;
  for (const Node* node : match.nodes) {
    if (node->operands.empty() && node != &match.root.node()) continue;
    for (const std::string& origin : node->origins) {
      if (origins.size() == most_origins) return origins;
      if (!std::ranges::contains(origins, origin)) origins.push_back(origin);
    }
  }
  return origins;
}

/// What is to stand for the root, or nothing.
Value build(const Replacement& replacement, const Match& match) {
  const Graph::Scope scope(match.root.graph(), origins_of(match));
  const Value value = replacement(match);
  if (!value || value == match.root) return {};
  if (&value.graph() != &match.root.graph()) {
    throw GraphError("a replacement must be built from the values of its match");
  }
  if (value.element_type() != match.root.element_type()) {
    throw GraphError(fmt::format("{} gives {}, but its replacement gives {}",
                                 describe(match.root.node()), match.root.type(), value.type()));
  }
  return broadcast(value, match.root.shape());
}

OperatorRecord carried_over(OperatorRecord record, const Rewriter& rewriter) {
  record.result = rewriter[record.result];
  for (Value& operand : record.operands) operand = rewriter[operand];
  return record;
}

Match carried_over(Match match, const Rewriter& rewriter) {
  match.root = rewriter[match.root];
  for (const Node*& node : match.nodes) node = &rewriter[node->result()].node();
  for (Value& value : match.inputs) value = rewriter[value];
  for (Value& value : match.outputs) value = rewriter[value];
  for (auto& [name, value] : match.captures) value = rewriter[value];
  for (OperatorRecord& record : match.records) record = carried_over(record, rewriter);
  return match;
}

/// Rebuilds a graph, and simplifies each node as it arrives, over operands that are already simple.
///
/// Patterns see the new graph. A value's uses there count the live nodes that read it and the old
/// nodes that have yet to arrive, so a rule knows at once what earlier rules have freed.
class Sweep {
 public:
  Sweep(std::span<const Rule> rules, RuleCounts& counts) : rules_(rules), counts_(&counts) {}

  Graph run(const Graph& source) {
    const Survey old(source);
    return Rewriter::rewrite(
        source, [&](Rewriter& rewriter, const Node& node) { rebuild(rewriter, node, old); });
  }

  /// Null if none fired.
  const Rule* last_fired() const { return last_fired_; }

  GraphError endless() const {
    return GraphError(fmt::format("the rule '{}' never stops firing", last_fired_->name));
  }

 private:
  void rebuild(Rewriter& rewriter, const Node& node, const Survey& old) {
    const Node& copy = rewriter.copy(node);
    make_room(rewriter.graph());
    for (int index = 0; index < std::ssize(node.results); ++index) {
      add_uses(copy.result(index), old.uses[node.result(index).id()]);
    }
    if (!is_replaceable(copy)) return;
    for (const Value operand : copy.operands) add_uses(operand, -1);

    if (const auto records = old.records.find(node.first_value_id); records != old.records.end()) {
      for (const OperatorRecord& record : records->second) {
        const auto has_arrived = [&](Value value) {
          return value.node().position <= node.position;
        };
        if (!std::ranges::all_of(record.operands, has_arrived)) continue;
        survey_.records[copy.first_value_id].push_back(carried_over(record, rewriter));
      }
    }
    firings_ = 0;
    const Rule* rule = simplify(copy);
    // What replaced a Softmax is no longer one, or the rule would fire on it again.
    if (rule && !rule->pattern.library_operator.empty()) rewriter.drop_records(node.result());
    rewriter.replace(node.result(), latest(copy.result()));
  }

  /// Applies the first rule that fits, simplifies what that built, and returns the rule.
  const Rule* simplify(const Node& node) {
    if (survey_.uses[node.first_value_id] == 0) return nullptr;
    Graph& graph = node.result().graph();
    const std::size_t first_new = graph.nodes().size();
    for (const Rule* rule : rules_for(label(node.primitive))) {
      const Value replacement = attempt(*rule, node.result());
      if (!replacement) continue;
      last_fired_ = rule;
      ++(*counts_)[rule->name];
      if (++firings_ > most_firings_for_a_node) throw endless();
      supersede(node.result(), replacement);
      for (const std::size_t position : std::views::iota(first_new, graph.nodes().size())) {
        const Node& added = graph.nodes()[position];
        if (is_replaceable(added)) simplify(over_latest_operands(added).node());
      }
      return rule;
    }
    return nullptr;
  }

  Value attempt(const Rule& rule, Value root) const try {
    Value replacement;
    try_matches(rule.pattern, root, survey_, [&](const Match& match) {
      replacement = build(rule.replacement, match);
      return static_cast<bool>(replacement);
    });
    return replacement;
  } catch (const Error& error) {
    throw GraphError(fmt::format("the rule '{}': {}", rule.name, error.what()));
  }

  Value over_latest_operands(const Node& node) {
    std::vector<Value> operands = node.operands;
    for (Value& operand : operands) operand = latest(operand);
    if (operands == node.operands) return node.result();
    Graph& graph = node.result().graph();
    const Graph::Scope scope(graph, node.origins);
    const Value copy = graph.add(node.primitive, std::move(operands)).result();
    supersede(node.result(), copy);
    return copy;
  }

  void supersede(Value old, Value replacement) {
    make_room(old.graph());
    // In this order, so that what both read never dies in between.
    const int uses = survey_.uses[old.id()];
    add_uses(replacement, uses);
    add_uses(old, -uses);
    // A replacement that reads the root holds the same match again.
    if (survey_.uses[old.id()] > 0) throw endless();
    successors_[old.id()] = replacement;
  }

  Value latest(Value value) const {
    while (const Value successor = successors_[value.id()]) value = successor;
    return value;
  }

  /// A node that comes to life or dies also takes up or gives up its operands.
  void add_uses(Value value, int change) {
    changes_.emplace_back(value, change);
    while (!changes_.empty()) {
      const Value changed = latest(changes_.back().first);
      int& uses = survey_.uses[changed.id()];
      const bool was_live = uses > 0;
      uses += changes_.back().second;
      changes_.pop_back();
      if (was_live == (uses > 0) || !is_replaceable(changed.node())) continue;
      for (const Value operand : changed.node().operands) {
        changes_.emplace_back(operand, was_live ? -1 : 1);
      }
    }
  }

  void make_room(const Graph& graph) {
    survey_.uses.resize(graph.value_count());
    successors_.resize(graph.value_count());
  }

  const std::vector<const Rule*>& rules_for(std::string_view operation) {
    const auto [entry, is_new] = index_.try_emplace(operation);
    if (!is_new) return entry->second;
    for (const Rule& rule : rules_) {
      const std::string& wanted = rule.pattern.operation;
      if (wanted.empty() || wanted == operation) entry->second.push_back(&rule);
    }
    return entry->second;
  }

  std::span<const Rule> rules_;
  RuleCounts* counts_;
  std::unordered_map<std::string_view, std::vector<const Rule*>> index_;
  Survey survey_;
  std::vector<Value> successors_;  ///< By id: what replaced a value of the new graph.
  std::vector<std::pair<Value, int>> changes_;
  const Rule* last_fired_ = nullptr;
  int firings_ = 0;
};

}  // namespace

Graph replace_matches(const Graph& graph, const Pattern& pattern, const Replacement& replacement) {
  const Survey survey(graph);
  return remove_dead_nodes(Rewriter::rewrite(graph, [&](Rewriter& rewriter, const Node& node) {
    rewriter.copy(node);
    if (!is_replaceable(node)) return;
    try_matches(pattern, node.result(), survey, [&](const Match& match) {
      const Value value = build(replacement, carried_over(match, rewriter));
      if (!value) return false;
      rewriter.replace(node.result(), value);
      if (!pattern.library_operator.empty()) rewriter.drop_records(node.result());
      return true;
    });
  }));
}

Graph apply_rules(const Graph& graph, std::span<const Rule> rules, RuleCounts* counts) {
  RuleCounts ignored;
  Graph result;
  // A late rule may leave an early value with one use, which only another sweep can see.
  for (int number = 0;; ++number) {
    Sweep sweep(rules, counts ? *counts : ignored);
    result = sweep.run(number == 0 ? graph : result);
    if (!sweep.last_fired()) return result;
    if (number == most_sweeps) throw sweep.endless();
    result = remove_dead_nodes(result);
  }
}

}  // namespace tenon
