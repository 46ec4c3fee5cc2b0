// What the library's formulas share.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <utility>

#include <tenon/internal/expect.hpp>
#include <tenon/operators/library_call.hpp>
#include <tenon/operators/shapes.hpp>

namespace tenon {

/// Appends a node with one result to the graph of its first operand.
Value emit(Primitive primitive, std::vector<Value> operands);

/// Appends a call of a C++ function, and gives its results. All calls of it share one pointer, so
/// that equal ones can be merged.
template <auto function>
std::vector<Value> host_call(std::string name, std::vector<Value> operands,
                             std::vector<TensorType> results) {
  static const auto shared =
      std::make_shared<const primitive::HostFunction>(LibraryFunction{function});
  Graph& graph = operands.front().graph();
  return graph
      .add(primitive::HostCall{std::move(name), shared, std::move(results)}, std::move(operands))
      .values();
}

/// `x` as f32 or f64, which are the floats that host calls take. Throws GraphError for integers.
Value host_floats(Value x);

/// `shape` followed by `more`.
Shape extended(Shape shape, std::span<const Dim> more);

/// Notes what the current node assumes of two sizes, and why.
void require(Graph& graph, const Dim& left, Requirement::Relation relation, const Dim& right,
             std::string_view why);

/// Notes that `result` stands for an ONNX operator, and returns it. Empty operands are left out.
Value recorded(Value result, std::string name, std::vector<Value> operands,
               std::map<std::string, Tensor> attributes = {});

/// `axes` counted from the start, in rising order. Throws GraphError if one repeats.
Axes resolve_axes(Axes axes, int rank);

/// Reshapes a vector so that it broadcasts along `axis` of a tensor of `rank`.
Value along_axis(Value vector, int axis, int rank);

/// Reshapes a vector so that it broadcasts along the channels of `x`, whose number it must match.
Value along_channels(Value vector, Value x);

}  // namespace tenon
