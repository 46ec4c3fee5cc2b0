#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <tenon/graph.hpp>

#include "evaluator.hpp"
#include "model.hpp"

namespace tenon::importer {

/// Imports one ONNX graph, the model's own or a nested one, and holds the values of its names.
class Scope {
 public:
  /// For the model's own graph.
  Scope(const Model& model, const Tensors& examples, Graph& graph);
  /// For a graph nested in `outer`'s. Names that it lacks are sought there: they may be values of
  /// `graph` itself, if that is `outer`'s too, or be portable.
  Scope(Scope& outer, Graph& graph);

  /// Whether a region can make the value again for itself, and so still know its elements.
  static bool is_portable(Value value);

  void define(const std::string& name, Value value) { values_[name] = value; }
  /// Throws GraphError if the name is not defined, here or further out.
  Value find(const std::string& name);

  /// Adds the initializers and nodes of `source`, whose inputs are `inputs`. Returns its outputs.
  std::vector<Value> import(const ModelGraph& source, std::span<const Value> inputs);

  Graph& graph() const { return graph_; }
  /// Whether the graph is a branch or a loop's body.
  bool is_region() const { return outer_ && (&outer_->graph_ != &graph_ || outer_->is_region()); }
  std::int64_t opset() const { return model_.opset; }
  /// The elements, if they follow from constants and fixed shapes.
  const std::optional<Tensor>& known(Value value) { return constants_(value); }
  /// The elements, if they follow from those and from the inputs' examples or defaults.
  const std::optional<Tensor>& assumed(Value value);
  /// Whether that has been asked, here or further in.
  bool has_assumed() const { return has_assumed_; }

 private:
  void import(const ModelNode& node);
  /// Where the node finds its inputs: here, or in `own` if they had to be stretched to agree.
  Scope& scope_for(const ModelNode& node, std::optional<Scope>& own);

  const Model& model_;
  Scope* outer_ = nullptr;
  Graph& graph_;
  std::unordered_map<std::string, Value> values_;
  Evaluator constants_;
  Evaluator assumptions_;
  bool has_assumed_ = false;
};

}  // namespace tenon::importer
