#include <tenon/operators/indexing.hpp>

#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {
namespace {

using Relation = Requirement::Relation;

/// The indices counted from the start, if they are known and none is known to be out of range.
std::optional<Shape> known_positions(Value indices, const Dim& size) {
  // The largest u64 values would read as negative.
  if (!is_integer(indices.element_type()) || indices.element_type() == u64) return std::nullopt;
  Shape positions;
  if (const Tensor* constant = indices.constant()) {
    for (std::int64_t k = 0; k < constant->size(); ++k) {
      positions.emplace_back(constant->at<std::int64_t>(k));
    }
  } else if (indices.contents() && is_static(*indices.contents())) {
    positions = *indices.contents();
  }
  const std::int64_t limit = size.range().high;
  for (Dim& position : positions) {
    if (position.value() < -limit || position.value() >= limit) return std::nullopt;
    if (position.value() < 0) position = position + size;
  }
  return positions.empty() ? std::nullopt : std::optional(positions);
}

/// The slice that picks these positions, if they are evenly spaced. Otherwise an empty Value.
Value slice_at(Value x, int axis, const Shape& positions) {
  const Dim step = positions.size() > 1 ? positions[1] - positions[0] : 1;
  if (!step.is_static() || step == 0) return {};
  for (std::size_t k = 1; k < positions.size(); ++k) {
    if (positions[k] - positions[k - 1] != step) return {};
  }
  return narrow(x, axis, positions[0], positions.size(), step);
}

/// Extends row-major `offsets`, which may be empty, by one more axis.
Value extend_offsets(Value offsets, const Dim& size, Value positions) {
  return offsets ? offsets * dimension(offsets.graph(), size) + positions : positions;
}

/// Indices as i64 positions from the start. Looking them up checks their range, which is lost once
/// they are part of an offset.
Value checked(Value indices, const Dim& size) {
  return gather(iota(indices.graph(), size), indices);
}

/// The row-major offsets in `x` of the elements that gather_elements reads.
Value element_offsets(Value x, Value indices, int indexed_axis) {
  expect(indices.rank() == x.rank(), "the indices {} must have the rank of {}", indices.type(),
         x.type());
  indexed_axis = resolve_axis(indexed_axis, x.rank());
  Value offsets;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim& size = x.shape()[axis];
    if (axis == indexed_axis) {
      offsets = extend_offsets(offsets, size, checked(indices, size));
    } else {
      require(x.graph(), indices.shape()[axis], Relation::at_most, size,
              "the indices must not outgrow the data along the other axes");
      offsets = extend_offsets(offsets, size, positions_along(indices, axis));
    }
  }
  return offsets;
}

/// `x` with the axes that coordinates address joined into its first, and indices into that one.
struct Rows {
  Value table;
  Value indices;
};

Rows rows_at(Value x, Value coordinates, int batch_axes) {
  const Dim& length = size_along(coordinates, -1);
  expect(batch_axes >= 0 && batch_axes < coordinates.rank() && length.is_static() &&
             length.value() <= x.rank() - batch_axes,
         "{} does not hold coordinates in {} after {} batch axes", coordinates.type(), x.type(),
         batch_axes);
  const int addressed = batch_axes + static_cast<int>(length.value());
  Value offsets = addressed == 0 ? dimension(x.graph(), 0) : Value();
  for (int axis = 0; axis < addressed; ++axis) {
    const Dim& size = x.shape()[axis];
    if (axis < batch_axes) {
      require(x.graph(), coordinates.shape()[axis], Relation::equal, size,
              "the batch axes must agree");
      offsets = extend_offsets(offsets, size, positions_along(coordinates, axis));
    } else {
      const Value indices = narrow(coordinates, -1, axis - batch_axes, 1);
      offsets = extend_offsets(offsets, size, checked(indices, size));
    }
  }
  Shape column = coordinates.shape();
  column.back() = 1;
  Shape table{product(std::span(x.shape()).first(addressed))};
  table.insert(table.end(), x.shape().begin() + addressed, x.shape().end());
  return {reshape(x, table), squeeze(broadcast(offsets, column), {-1})};
}

}  // namespace

Value gather(Value x, Value indices, int axis) {
  axis = resolve_axis(axis, x.rank());
  const std::optional<Shape> positions = known_positions(indices, x.shape()[axis]);
  if (const Value picked = positions ? slice_at(x, axis, *positions) : Value()) {
    Shape shape = x.shape();
    shape.insert_range(shape.erase(shape.begin() + axis), indices.shape());
    return reshape(picked, shape);
  }
  return emit(primitive::Gather{axis}, {x, indices});
}

Value gather_elements(Value x, Value indices, int axis) {
  const Value offsets = element_offsets(x, indices, axis);
  return gather(flatten(x), offsets);
}

Value gather_nd(Value x, Value indices, int batch_axes) {
  const Rows rows = rows_at(x, indices, batch_axes);
  return gather(rows.table, rows.indices);
}

Value scatter(Value x, Value indices, Value updates, int axis, std::optional<Reduction> reduction) {
  return emit(primitive::Scatter{resolve_axis(axis, x.rank()), reduction}, {x, indices, updates});
}

Value scatter_elements(Value x, Value indices, Value updates, int axis,
                       std::optional<Reduction> reduction) {
  const Value offsets = element_offsets(x, indices, axis);
  return reshape(scatter(flatten(x), offsets, updates, 0, reduction), x.shape());
}

Value scatter_nd(Value x, Value indices, Value updates, std::optional<Reduction> reduction) {
  const Rows rows = rows_at(x, indices, 0);
  return reshape(scatter(rows.table, rows.indices, updates, 0, reduction), x.shape());
}

}  // namespace tenon
