// The interpreter a node at a time, for the tools that look for faults.
#pragma once

#include <functional>

#include <tenon/interpreter.hpp>
#include <tenon/shape_binder.hpp>

namespace tenon {

/// Is shown each value of the outermost graph, the inputs first and then in the graph's order.
using ValueObserver = std::function<void(Value, const Tensor&)>;

Tensors interpret(const Graph& graph, const Tensors& inputs, const ValueObserver& observer);

/// The results of one node that is no input, for given values of its symbols.
std::vector<Tensor> interpret(const Node& node, std::span<const Tensor> operands,
                              ShapeBinder sizes);

}  // namespace tenon
