// ONNX's sequences and optionals, which exist only while a model is imported.
//
// A container is a Value that stands for the tensors inside it. Operators take those out again, so
// nothing reads the container itself, and it goes with the rest of the dead code.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon::importer {

enum class Container : std::uint8_t {
  list,      ///< A sequence of known length. It holds the elements, in any shapes.
  stack,     ///< A sequence of any length. It holds one tensor, whose first axis runs through it.
  optional,  ///< It holds a tensor, a sequence or nothing. Which, is known before the run.
};

Value pack(Graph& graph, Container kind, std::vector<Value> contents);
const std::vector<Value>& unpack(Value container);
/// None for a tensor.
std::optional<Container> container_of(Value value);
bool is_sequence(Value value);

/// The elements of a sequence along a new first axis. Throws GraphError unless there are some, and
/// they have one shape.
Value stacked(Value sequence);

/// The tensors that `values` are or hold, in order.
std::vector<Value> tensors_in(std::span<const Value> values);
/// The reverse: values of `graph` that are put together as `patterns` are, but from `tensors`.
std::vector<Value> refilled(std::span<const Value> patterns, Graph& graph,
                            std::span<const Value> tensors);
/// Whether the two are put together in the same way.
bool same_form(Value left, Value right);

}  // namespace tenon::importer
