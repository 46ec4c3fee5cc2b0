#pragma once

#include <functional>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// Builds a graph from another, node by node in order. It carries over the outputs, requirements,
/// labels, operator records and origins, so that a pass says only what changes.
class Rewriter {
 public:
  /// Says what becomes of one node: call `copy` or `replace`, or neither to drop it.
  using Rule = std::function<void(Rewriter&, const Node&)>;

  /// What a rewrite changes about the graph as a whole.
  struct Changes {
    /// The outputs, as values of the source, if they are not to be the source's own.
    std::optional<std::vector<Graph::Output>> outputs{};
    /// Symbols to replace everywhere.
    Substitution sizes{};
  };

  static Graph rewrite(const Graph& source, const Rule& rule) { return rewrite(source, rule, {}); }
  static Graph rewrite(const Graph& source, const Rule& rule, const Changes& changes);

  /// The graph being built. Nodes added to it get the origins of the node being rewritten.
  Graph& graph() { return target_; }

  /// What a value of the source has become.
  Value operator[](Value old) const;
  std::vector<Value> operands(const Node& old) const;

  /// Keeps the node, over its new operands, and optionally with other attributes or regions.
  const Node& copy(const Node& old);
  const Node& copy(const Node& old, Primitive primitive);
  /// Lets `replacement`, of the same type, stand for `old`.
  void replace(Value old, Value replacement);
  /// Says that what `old` becomes no longer stands for a library operator.
  void drop_records(Value old) { unrecorded_.insert(old.id()); }

 private:
  Rewriter(const Graph& source, const Substitution& sizes);

  const Substitution* sizes_;
  Graph target_;
  std::vector<Value> mapped_;
  std::set<int> unrecorded_;
};

/// A separate graph with the same nodes, but for `changes`. Constants' elements are shared.
Graph clone(const Graph& graph, const Rewriter::Changes& changes = {});

/// `primitive`, with each of its regions passed through `transform`.
Primitive with_regions(Primitive primitive, const std::function<Graph(const Graph&)>& transform);

/// Copies the nodes of `region` into `graph`, over `arguments`, and returns what it gives.
std::vector<Value> inline_region(const Graph& region, Graph& graph,
                                 std::span<const Value> arguments);

}  // namespace tenon
