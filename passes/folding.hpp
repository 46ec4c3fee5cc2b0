// The steps of the folding passes, which the simplifier takes too.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// The node's results on these operands, if they can be computed now and are worth keeping.
std::optional<std::vector<Tensor>> evaluate_now(const Node& node, std::span<const Value> operands);

/// A value of `type` with these contents: a constant, if they hold no symbols.
Value materialise(Graph& graph, const std::vector<Dim>& contents, const TensorType& type);

/// The side that a branch takes on `condition`, if that is known and can stand in its place.
const Graph* taken_side(const Node& branch, Value condition);

}  // namespace tenon
