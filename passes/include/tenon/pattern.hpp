// Finding subgraphs, and replacing them. Tenon's own simplifications are written with this too.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// Describes a value, and the nodes that compute it. The functions in `tenon::pattern` make
/// patterns, and each method here gives a stricter copy.
struct Pattern {
  using Condition = std::function<bool(Value)>;

  /// Captures the value. Wherever one name is used, the value must be the same.
  Pattern as(std::string name) const;
  /// Conditions are tested in order, after the operation and before the operands.
  Pattern where(Condition condition) const;
  /// The value has one use. Being an output, or being kept, counts as a use.
  Pattern used_once() const;
  /// A pattern for each operand. Those of a commutative operation match in either order.
  Pattern of(std::vector<Pattern> patterns) const;
  Pattern with_operand_count(int count) const;
  Pattern with_result_count(int count) const;

  std::string operation{};         ///< The node's `label`, or empty for any.
  std::string library_operator{};  ///< The name of an OperatorRecord, or empty for a plain node.
  std::vector<Condition> conditions{};
  std::vector<Pattern> operands{};  ///< Empty for any operands.
  std::string capture{};
  bool has_one_use = false;
  bool joins = true;  ///< Whether the node becomes part of the match.
};

namespace pattern {

/// Any value. It stays outside the match.
Pattern any(std::string capture = {});
/// A value that must match `condition`, but stays outside the match with all that it comes from.
Pattern outside(Pattern condition);

/// A node with this `label`, such as "matmul" or "add".
Pattern operation(std::string label, std::vector<Pattern> operands = {});
/// A node that `predicate` accepts.
Pattern node(std::function<bool(const Node&)> predicate);
/// A node that came from the user's node of this name.
Pattern named(std::string name);
/// The same, for a name that an ECMAScript regular expression matches in full. Throws InputError
/// if the expression is malformed.
Pattern named_like(const std::string& expression);
/// All the primitives that stand for an operator such as "Softmax": see OperatorRecord.
Pattern library_operator(std::string name, std::vector<Pattern> operands = {});

Pattern constant(std::string capture = {});
/// A constant, or a broadcast of one, whose every element is exactly `number`. For a tensor of
/// f32, the number is first rounded to f32.
Pattern filled_with(double number);

/// The computation of the only output of `example`, whose inputs become captures.
///
/// Scalars match as in `filled_with`, and a reduction's axes are counted from the end, so the
/// example's types and ranks need not be those of the match. Other attributes must be equal.
Pattern formula(const Graph& example);
/// The same for an example that `build` makes of f64 matrices, one for each name.
Pattern formula(const std::vector<std::string>& names,
                const std::function<Value(std::span<const Value>)>& build);

}  // namespace pattern

/// One place where a pattern fits.
struct Match {
  Value root;
  /// The nodes that joined the match, in the graph's order.
  std::vector<const Node*> nodes{};
  /// What those nodes read from outside.
  std::vector<Value> inputs{};
  /// Their results that are used outside, and the root.
  std::vector<Value> outputs{};
  std::vector<std::pair<std::string, Value>> captures{};
  /// The library operators that matched, outermost first, for their attributes.
  std::vector<OperatorRecord> records{};

  /// A captured value. Throws InputError for a name that the pattern does not have.
  Value operator[](std::string_view capture) const;
};

/// Tests one value. This counts the uses in its whole graph, so prefer `find_matches` to a loop.
std::optional<Match> match(const Pattern& pattern, Value value);

/// A match for each value that fits, in the graph's order. Matches may overlap.
std::vector<Match> find_matches(const Graph& graph, const Pattern& pattern);

/// Builds what is to stand for a match's root, with the ordinary operators over its values, or
/// declines with an empty Value. The result is broadcast to the root's shape.
///
/// Only the root is replaced, so other users of an inner value keep what they had. A root that has
/// effects, several results or a symbol to bind is left alone.
using Replacement = std::function<Value(const Match&)>;

/// Replaces each of the matches that `find_matches` lists, once, and drops the nodes that die.
Graph replace_matches(const Graph& graph, const Pattern& pattern, const Replacement& replacement);

struct Rule {
  std::string name;
  Pattern pattern;
  Replacement replacement;
};

/// How often each rule fired, by name.
using RuleCounts = std::map<std::string, std::int64_t>;

/// Applies the first rule that fits each node, and so on until none fits anywhere, and drops the
/// nodes that die. Adds to `counts`. Throws GraphError for rules that never come to rest.
Graph apply_rules(const Graph& graph, std::span<const Rule> rules, RuleCounts* counts = nullptr);

}  // namespace tenon
