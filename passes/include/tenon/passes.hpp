#pragma once

#include <chrono>
#include <concepts>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tenon/graph.hpp>
#include <tenon/pattern.hpp>

namespace tenon {

/// A function from a graph to a graph. One that applies rules may take a `RuleCounts*` too, and
/// pass it on, so that its report says which fired.
class PassFunction {
 public:
  template <std::invocable<const Graph&> Function>
    requires(!std::invocable<Function, const Graph&, RuleCounts*>)
  PassFunction(Function function)
      : function_([function](const Graph& graph, RuleCounts*) { return function(graph); }) {}
  template <std::invocable<const Graph&, RuleCounts*> Function>
  PassFunction(Function function) : function_(std::move(function)) {}

  Graph operator()(const Graph& graph, RuleCounts* counts = nullptr) const {
    return function_(graph, counts);
  }

 private:
  std::function<Graph(const Graph&, RuleCounts*)> function_;
};

/// A rewrite that keeps a graph's inputs, outputs and values.
struct Pass {
  std::string name;
  PassFunction run;
};

struct PassOptions {
  /// The names of passes to skip. An unknown name is an InputError.
  std::vector<std::string> disabled{};
  /// Called with each pass's name and result.
  std::function<void(const std::string&, const Graph&)> dump{};
  /// Lets the optimiser assume that no value is NaN or infinite, so that `x * 0` is 0.
  bool fast_math = false;
  /// The user's own rules. They run before Tenon's, which might respell what they look for.
  std::vector<Rule> rules{};
  /// The user's own passes. They run after Tenon's rules, and before dead code is removed.
  std::vector<Pass> extra_passes{};
};

/// What one pass did. The counts take in nested regions.
struct PassReport {
  std::string name;
  std::int64_t nodes_before = 0;
  std::int64_t nodes_after = 0;
  /// The nodes that have operands. Folding turns these into constants, one for one.
  std::int64_t operations_before = 0;
  std::int64_t operations_after = 0;
  std::int64_t constant_bytes_before = 0;
  std::int64_t constant_bytes_after = 0;
  std::chrono::duration<double> time{};
  RuleCounts rules{};
};

struct PassResult {
  Graph graph;
  std::vector<PassReport> reports;
};

/// Runs `passes` in order on the graph and its regions. It verifies the graph first, and again
/// after each pass; the error for a broken result names the pass.
PassResult run_passes(const Graph& graph, std::span<const Pass> passes,
                      const PassOptions& options = {});

/// Replaces each small integer tensor whose elements follow from shapes and constants by those
/// elements, and each branch whose condition so follows by the side that it takes.
Graph fold_shapes(const Graph& graph);

/// Evaluates the nodes whose operands are all constants, unless that would make a large constant
/// out of small ones. An input is never taken for a constant, even if it has a default.
Graph fold_constants(const Graph& graph);

/// Keeps one of any nodes that have the same attributes and operands, and of any constants that
/// have the same bits.
Graph merge_common_subexpressions(const Graph& graph);

/// The rules of `simplify`: folding, algebra, movement, and scales and shifts into weights.
std::vector<Rule> built_in_rules(bool fast_math = false);

/// Applies the built-in rules, and resolves the branches that they decide, to a fixed point.
Graph simplify(const Graph& graph, bool fast_math = false, RuleCounts* counts = nullptr);

/// Drops the nodes that no output, effect or size depends on. Inputs and constants stay.
Graph remove_dead_nodes(const Graph& graph);

/// Where a concatenation extends an earlier one, as in a densely connected network, makes that one
/// its first operand. All of them can then share one array.
Graph nest_concatenations(const Graph& graph);

/// Drops the constants that nothing reads.
Graph remove_unused_constants(const Graph& graph);

/// The passes that `compile` runs, in order.
std::vector<Pass> default_passes(const PassOptions& options = {});

}  // namespace tenon
