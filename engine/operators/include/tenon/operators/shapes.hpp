// Axes, and the passage between dimensions and tensors.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

using Axes = std::vector<int>;

/// `axis` counted from the start. Throws GraphError unless it lies in [-rank, rank).
int resolve_axis(std::int64_t axis, int rank);
/// The axes of `x` from `first` on. None if `first` is the rank.
Axes axes_from(Value x, int first = 0);
/// The size of one axis.
const Dim& size_along(Value x, int axis);

/// The values of `dims`, as an i64 vector.
Value dimensions(Graph& graph, const Shape& dims);
/// The value of `dim`, as a scalar of `type`.
Value dimension(Graph& graph, const Dim& dim, ElementType type = i64);
Value shape_of(Value x);

/// The elements of an integer tensor of static shape, as dimensions. Unless they follow from shapes
/// and constants they are new symbols, and a value below `low` or above `max_symbolic_extent` is an
/// InputError from the run.
Shape measure(Value x, std::int64_t low = 0);

/// 0, 1, ... as an i64 vector.
Value iota(Graph& graph, const Dim& length);
/// The positions along one axis of `x`, as i64, in a shape that broadcasts against it.
Value positions_along(Value x, int axis);

}  // namespace tenon
