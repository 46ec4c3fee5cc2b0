#pragma once

#include <span>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// What a shape rule concludes.
struct Inference {
  std::vector<TensorType> results;
  /// What it had to assume. Each context says only why; the graph adds who.
  std::vector<Requirement> requirements;
};

/// Applies the primitive's shape rule. Throws GraphError, without naming the node, if it fails.
Inference infer(const Primitive& primitive, std::span<const Value> operands);

/// Whether the requirement holds for all values of its symbols, or for none; or else nothing.
std::optional<bool> decide(const Requirement& requirement);

/// The symbolic contents of a node's only result, which has this `type`, if they can be known.
std::optional<std::vector<Dim>> infer_contents(const Primitive& primitive,
                                               std::span<const Value> operands,
                                               const TensorType& type);

/// Whether a size of the input of a loop's body may differ from one iteration to the next.
bool may_change(Value input, const Dim& size);

}  // namespace tenon
