#pragma once

#include <span>
#include <string>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// Gives symbols their values during one run, and remembers where each came from, so that an
/// error can name both sides of a disagreement.
class ShapeBinder {
 public:
  const Bindings& values() const { return values_; }

  /// Binds the symbols in the inputs' types that have no value yet, and checks all the rest.
  /// Throws InputError for a wrong type or shape.
  void bind_inputs(std::span<const primitive::Input> inputs, std::span<const TensorView> tensors);

  /// Binds those of `symbols` that stand bare in `type` to the tensor's extents, replacing any
  /// earlier values, and checks the rest. `source` is what errors call the tensor.
  void bind_result(const std::string& source, const TensorType& type, const TensorView& tensor,
                   std::span<const std::string> symbols);

  /// Gives a bare `symbol` a value, replacing any earlier one. Throws InputError if it is outside
  /// the symbol's range.
  void bind(const Dim& symbol, std::int64_t value, const std::string& source);

  /// Throws InputError for a requirement that fails. Skips those whose symbols lack values.
  void check(std::span<const Requirement> requirements) const;
  /// Whether that would pass.
  bool satisfies(std::span<const Requirement> requirements) const;

  /// Throws InputError unless `tensor` has exactly this type.
  void check(const std::string& source, const TensorType& type, const TensorView& tensor) const;

 private:
  std::string explain(std::span<const Dim> dims) const;

  Bindings values_;
  std::map<std::string, std::string, std::less<>> sources_;
};

/// Gives the inputs' symbols these values. Throws InputError for one that is missing, unknown or
/// out of range, or if a requirement fails.
ShapeBinder bind_sizes(std::span<const primitive::Input> inputs,
                       std::span<const Requirement> requirements, const Bindings& sizes);

/// Whether the types could be equal, for some values of their symbols.
bool may_agree(const TensorType& left, const TensorType& right);

/// The attributes of the graph's inputs, in order.
std::vector<primitive::Input> input_declarations(const Graph& graph);

/// The tensors for `inputs`, in order: those `given`, or else the defaults. Throws InputError for
/// an unknown name or a missing input.
std::vector<Tensor> arrange_inputs(std::span<const primitive::Input> inputs, const Tensors& given);

}  // namespace tenon
