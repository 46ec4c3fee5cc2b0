// Adding windows back into an image, one spatial axis at a time.
#include <tenon/operators/indexing.hpp>

#include "sliding.hpp"

namespace tenon {
namespace {

/// Joins `axis`, the positions, and the next, the taps, into `length` elements.
Value overlap_add(Value x, int axis, std::int64_t stride, std::int64_t dilation,
                  const Dim& length) {
  const Dim positions = x.shape()[axis];
  const Dim taps = x.shape()[axis + 1];
  Shape shape = x.shape();
  shape.erase(shape.begin() + axis + 1);
  constexpr std::int64_t most_layers = 16;
  if (!provably_at_most(1, taps) || !taps.is_static() || (dilation > 1 && stride > 1) ||
      taps.value() > most_layers * stride) {
    Graph& graph = x.graph();
    const Value places =
        unsqueeze(iota(graph, positions) * stride, {1}) + iota(graph, taps) * dilation;
    shape[axis] = length;
    return scatter(broadcast(Operand(0).like(x), shape), places, x, axis, Reduction::sum);
  }
  // Each run of `stride` taps covers the axis once, with no overlap.
  shape[axis] = positions * stride;
  Value total;
  for (std::int64_t first = 0; first < taps.value(); first += stride) {
    const Dim count = min(taps - first, stride);
    const Value run = pad_along(narrow(x, axis + 1, first, count), axis + 1, 0, stride - count);
    const Value layer = pad_along(reshape(run, shape), axis, first * dilation,
                                  length - first * dilation - shape[axis]);
    total = total ? total + layer : layer;
  }
  return total;
}

}  // namespace

Value fold_windows(Value columns, const Shape& sizes, const Shape& window,
                   const ConvOptions& options) {
  expect(columns.rank() == 3 && window.size() == sizes.size(),
         "{} must be [batch, channels * window, positions], and the window {} must suit {}",
         columns.type(), describe(window), describe(sizes));
  const Shape leading{columns.shape()[0], columns.shape()[1] / product(window)};
  const ConvOptions full = completed(extended(leading, sizes), options);
  const int count = static_cast<int>(sizes.size());
  Shape positions;
  Axes order{0, 1};
  for (int k = 0; k < count; ++k) {
    positions.push_back(window_positions(sizes[k], window[k], full, k));
    order.append_range(Axes{leading_axes + count + k, leading_axes + k});
  }
  require(columns.graph(), columns.shape()[2], Requirement::Relation::equal, product(positions),
          "there must be a column for each position of the window");
  Value image = transpose(reshape(columns, extended(extended(leading, window), positions)), order);
  for (int k = 0; k < count; ++k) {
    const Dim length = full.pads_before[k] + sizes[k] + full.pads_after[k];
    image = overlap_add(image, leading_axes + k, full.strides[k], full.dilations[k], length);
    image = narrow(image, leading_axes + k, full.pads_before[k], sizes[k]);
  }
  return image;
}

}  // namespace tenon
