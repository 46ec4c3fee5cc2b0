#include <tenon/operators/shapes.hpp>

#include <tenon/operators/elementwise.hpp>

#include "building.hpp"

namespace tenon {
namespace {

Value tensor_of(Graph& graph, const Shape& dims, Extents extents) {
  if (is_static(dims)) return graph.constant(Tensor::of(std::move(extents), evaluate(dims)));
  return graph.add(primitive::Dimensions{dims, std::move(extents)}, {}).result();
}

}  // namespace

int resolve_axis(std::int64_t axis, int rank) {
  expect(axis >= -rank && axis < rank, "there is no axis {} in a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes axes_from(Value x, int first) {
  Axes axes;
  if (first == x.rank()) return axes;
  for (int axis = resolve_axis(first, x.rank()); axis < x.rank(); ++axis) axes.push_back(axis);
  return axes;
}

const Dim& size_along(Value x, int axis) {
  return x.shape()[resolve_axis(axis, x.rank())];
}

Value dimensions(Graph& graph, const Shape& dims) {
  return tensor_of(graph, dims, {std::ssize(dims)});
}

Value dimension(Graph& graph, const Dim& dim, ElementType type) {
  if (dim.is_static() && is_float(type)) {
    return graph.scalar(type, static_cast<double>(dim.value()));
  }
  return cast(tensor_of(graph, {dim}, {}), type);
}

Value shape_of(Value x) {
  return dimensions(x.graph(), x.shape());
}

Shape measure(Value x, std::int64_t low) {
  if (x.contents()) return *x.contents();
  expect(!is_float(x.element_type()) && is_static(x.shape()) &&
             product(x.shape()).value() <= max_tracked_elements,
         "sizes must be a fixed number of integers, at most {}, but {} was given",
         max_tracked_elements, x.type());
  Shape symbols(product(x.shape()).value());
  for (Dim& symbol : symbols) symbol = x.graph().new_symbol("size", low);
  x.graph().add(primitive::Measure{symbols}, {cast(x, i64)});
  return symbols;
}

Value iota(Graph& graph, const Dim& length) {
  return graph.add(primitive::Iota{length}, {}).result();
}

Value positions_along(Value x, int axis) {
  return along_axis(iota(x.graph(), size_along(x, axis)), resolve_axis(axis, x.rank()), x.rank());
}

}  // namespace tenon
