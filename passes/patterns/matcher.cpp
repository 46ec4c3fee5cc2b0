#include "matcher.hpp"

#include <algorithm>
#include <set>

namespace tenon {
namespace {

bool is_commutative(const Node& node) {
  using enum ScalarOperation;
  constexpr std::array commutative{add,   multiply, minimum, maximum,
                                   equal, bit_and,  bit_or,  bit_xor};
  const auto* map = node.as<primitive::Elementwise>();
  return map && std::ranges::contains(commutative, map->operation);
}

/// The nodes between an operator's operands and its result.
std::set<const Node*> nodes_of(const OperatorRecord& record) {
  int first = record.result.node().position;
  for (const Value operand : record.operands) first = std::min(first, operand.node().position);
  std::set<const Node*> nodes;
  std::vector<Value> pending{record.result};
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    const bool is_inside = !std::ranges::contains(record.operands, value) &&
                           (value.constant() || value.node().position >= first);
    if (is_inside && nodes.insert(&value.node()).second)
      pending.append_range(value.node().operands);
  }
  return nodes;
}

/// A search with backtracking: a choice of operand order stands only if all the rest then fits.
class Search {
 public:
  Search(const Survey& survey, const std::function<bool(const Match&)>& accept)
      : survey_(&survey), accept_(&accept) {}

  bool run(const Pattern& pattern, Value root) {
    goals_.push_back({&pattern, root, pattern.joins});
    return solve(0);
  }

 private:
  struct Goal {
    const Pattern* pattern;
    Value value;
    bool joins;
    const OperatorRecord* record = nullptr;
  };

  /// Whether the goals from `next` on can all be met.
  bool solve(std::size_t next) {
    if (next == goals_.size()) return (*accept_)(result());
    if (!fits(next)) return false;
    const Pattern& pattern = *goals_[next].pattern;
    const Value value = goals_[next].value;
    if (pattern.library_operator.empty()) {
      const std::vector<Value>& operands = value.node().operands;
      return descend(next, operands) ||
             (!pattern.operands.empty() && is_commutative(value.node()) &&
              descend(next, std::array{operands[1], operands[0]}));
    }
    const auto records = survey_->records.find(value.id());
    return records != survey_->records.end() &&
           std::ranges::any_of(records->second, [&](const OperatorRecord& record) {
             goals_[next].record = &record;
             return record.name == pattern.library_operator && descend(next, record.operands);
           });
  }

  /// Tests all of a goal but its operands.
  bool fits(std::size_t number) const {
    const Pattern& pattern = *goals_[number].pattern;
    const Value value = goals_[number].value;
    const auto disagrees = [&](const Goal& earlier) {
      return earlier.value != value && earlier.pattern->capture == pattern.capture;
    };
    return (pattern.operation.empty() || pattern.operation == label(value.node().primitive)) &&
           (!pattern.has_one_use || survey_->uses[value.id()] == 1) &&
           (pattern.capture.empty() ||
            std::ranges::none_of(std::span(goals_).first(number), disagrees)) &&
           std::ranges::all_of(pattern.conditions, [&](const auto& holds) { return holds(value); });
  }

  bool descend(std::size_t number, std::span<const Value> operands) {
    const std::vector<Pattern>& patterns = goals_[number].pattern->operands;
    if (!patterns.empty() && patterns.size() != operands.size()) return false;
    const std::size_t size = goals_.size();
    for (const auto& [pattern, operand] : std::views::zip(patterns, operands)) {
      goals_.push_back({&pattern, operand, goals_[number].joins && pattern.joins});
    }
    const bool solved = solve(number + 1);
    goals_.resize(size);
    return solved;
  }

  Match result() const {
    Match match{goals_.front().value};
    for (const auto& [pattern, value, joins, record] : goals_) {
      if (!pattern->capture.empty()) match.captures.emplace_back(pattern->capture, value);
      if (record) match.records.push_back(*record);
      if (joins && record) match.nodes.append_range(nodes_of(*record));
      if (joins && !record) match.nodes.push_back(&value.node());
    }
    std::ranges::sort(match.nodes, {}, &Node::position);
    match.nodes.erase(std::ranges::unique(match.nodes).begin(), match.nodes.end());
    find_boundary(match);
    return match;
  }

  void find_boundary(Match& match) const {
    std::vector<Value> read_inside;
    for (const Node* node : match.nodes) {
      for (const Value operand : node->operands) {
        if (std::ranges::contains(match.nodes, &operand.node())) {
          read_inside.push_back(operand);
        } else if (!std::ranges::contains(match.inputs, operand)) {
          match.inputs.push_back(operand);
        }
      }
    }
    for (const Node* node : match.nodes) {
      for (const Value value : node->values()) {
        if (value == match.root ||
            survey_->uses[value.id()] > std::ranges::count(read_inside, value)) {
          match.outputs.push_back(value);
        }
      }
    }
  }

  const Survey* survey_;
  const std::function<bool(const Match&)>* accept_;
  std::vector<Goal> goals_;
};

std::optional<Match> first_match(const Pattern& pattern, Value value, const Survey& survey) {
  std::optional<Match> found;
  try_matches(pattern, value, survey, [&](const Match& match) {
    found = match;
    return true;
  });
  return found;
}

}  // namespace

Survey::Survey(const Graph& graph) : uses(graph.value_count()) {
  for (const Node& node : graph.nodes()) {
    for (const Value operand : node.operands) ++uses[operand.id()];
  }
  for (const Graph::Output& output : graph.outputs()) ++uses[output.value.id()];
  for (const OperatorRecord& record : graph.records())
    records[record.result.id()].push_back(record);
}

bool try_matches(const Pattern& pattern, Value root, const Survey& survey,
                 const std::function<bool(const Match&)>& accept) {
  return Search(survey, accept).run(pattern, root);
}

std::optional<Match> match(const Pattern& pattern, Value value) {
  return first_match(pattern, value, Survey(value.graph()));
}

std::vector<Match> find_matches(const Graph& graph, const Pattern& pattern) {
  const Survey survey(graph);
  std::vector<Match> matches;
  for (const Node& node : graph.nodes()) {
    for (const Value value : node.values()) {
      if (auto found = first_match(pattern, value, survey)) matches.push_back(std::move(*found));
    }
  }
  return matches;
}

}  // namespace tenon
