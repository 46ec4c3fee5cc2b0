#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// A rewrite that keeps a graph's inputs, outputs and values.
struct Pass {
  std::string name;
  std::function<Graph(const Graph&)> run;
};

struct PassOptions {
  /// The names of passes to skip. An unknown name is an InputError.
  std::vector<std::string> disabled{};
  /// Called with each pass's name and result.
  std::function<void(const std::string&, const Graph&)> dump{};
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

/// Turns `matmul(softmax(x), v)` into a product of the exponentials, divided by their sums. There
/// are fewer results than scores to divide.
Graph defer_softmax_division(const Graph& graph);

/// Drops the nodes that no output, effect or size depends on. Inputs and constants stay.
Graph remove_dead_nodes(const Graph& graph);

/// Drops the constants that nothing reads.
Graph remove_unused_constants(const Graph& graph);

/// The passes that `compile` runs, in order.
std::vector<Pass> default_passes();

}  // namespace tenon
