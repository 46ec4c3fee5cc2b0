#pragma once

#include <map>
#include <optional>

#include <tenon/graph.hpp>

namespace tenon::importer {

/// Works out, through the interpreter, values that need not wait for a run. It remembers its
/// answers, so the graphs that it has seen must outlive it.
class Evaluator {
 public:
  Evaluator() = default;
  /// An input of `graph` counts as known if it is among the examples or has a default, and so do
  /// the examples' sizes.
  Evaluator(const Graph& graph, const Tensors& examples);

  const std::optional<Tensor>& operator()(Value value);

 private:
  using Key = std::pair<const Node*, int>;
  static Key key(Value value) { return {&value.node(), value.index()}; }

  std::optional<Tensor> example(const primitive::Input& input) const;
  /// Settles the results of a node whose operands are settled.
  void compute(const Node& node);

  const Tensors* examples_ = nullptr;
  Bindings sizes_;
  std::map<Key, std::optional<Tensor>> settled_;
};

}  // namespace tenon::importer
