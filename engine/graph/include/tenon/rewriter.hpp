#pragma once

#include <functional>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// Builds a graph from another, node by node in order. It carries over the outputs, requirements,
/// operator records and origins, so that a pass says only what changes.
class Rewriter {
 public:
  /// Says what becomes of one node: call `copy` or `replace`, or neither to drop it.
  using Rule = std::function<void(Rewriter&, const Node&)>;

  static Graph rewrite(const Graph& source, const Rule& rule);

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

 private:
  explicit Rewriter(const Graph& source);

  Graph target_;
  std::vector<Value> mapped_;
};

/// A separate graph with the same nodes. Constants' elements are shared.
Graph clone(const Graph& graph);

}  // namespace tenon
