// Sampling at positions that come from data.
#include <tenon/operators/sampling.hpp>

#include <tenon/operators/indexing.hpp>
#include <tenon/operators/reductions.hpp>

#include "filters.hpp"
#include "sliding.hpp"

namespace tenon {
namespace {

using Outside = GridOptions::Outside;

/// Brings positions, in pixels, back into an axis of `size` as `options` say.
Value brought_inside(Value positions, Value size, const GridOptions& options) {
  if (options.outside == Outside::reflection) {
    const double margin = options.align_corners ? 0 : 0.5;
    const Value period = maximum(size - 1 + 2 * margin, 1) * 2;
    const Value shifted = positions + margin;
    positions = abs(shifted - round(shifted / period) * period) - margin;
  }
  return clip(positions, 0, size - 1);
}

/// Reads `x` at `positions`: for each spatial axis, `[batch, points]` places in pixels. Gives
/// `[batch, points, channels]`.
Value sample(Value x, const std::vector<Value>& positions, const GridOptions& options) {
  Graph& graph = x.graph();
  const int count = static_cast<int>(positions.size());
  const ElementType type = positions[0].element_type();
  const bool blends = options.interpolation != Interpolation::nearest;
  // These gain a leading axis of taps for each spatial axis.
  Value rows = unsqueeze(iota(graph, x.shape()[0]), {1});
  Value weights;
  Value inside;
  for (int k = 0; k < count; ++k) {
    const Dim& extent = x.shape()[leading_axes + k];
    const Value size = dimension(graph, extent, type);
    Value taps = round(positions[k]);
    if (blends) {
      const int radius = filter_radius(options.interpolation);
      const Value steps = cast(iota(graph, 2 * radius) - (radius - 1), type);
      const Value below = floor(positions[k]);
      const Value offsets = along_axis(steps, k, count + 2);
      const Value weight =
          filter_weight(abs(positions[k] - below - offsets), options.interpolation);
      weights = weights ? weights * weight : weight;
      taps = below + offsets;
    }
    const Value within = brought_inside(taps, size, options);
    inside = inside ? inside & equal(within, taps) : equal(within, taps);
    rows = rows * dimension(graph, extent) + cast(cast(within, i32), i64);
  }
  Axes channels_last = axes_from(x, 1);
  std::ranges::rotate(channels_last, channels_last.begin() + 1);
  channels_last.insert(channels_last.begin(), 0);
  const Dim pixels = x.shape()[0] * product(spatial_sizes(x));
  Value read = gather(reshape(transpose(x, channels_last), {pixels, x.shape()[1]}), rows);
  if (options.outside == Outside::zeros) read = where(unsqueeze(inside, {-1}), read, 0);
  if (!blends) return read;
  const ElementType working = is_float(x.element_type()) ? x.element_type() : type;
  const Value terms = cast(read, working) * unsqueeze(cast(weights, working), {-1});
  return cast(sum(terms, std::views::iota(0, count) | std::ranges::to<Axes>()), x.element_type());
}

}  // namespace

Value grid_sample(Value x, Value grid, const GridOptions& options) {
  const Shape sizes = spatial_sizes(x);
  expect(grid.rank() == x.rank() && is_float(grid.element_type()),
         "the grid {} must hold floats, and have the rank of {}", grid.type(), x.type());
  const Shape points(grid.shape().begin() + 1, grid.shape().end() - 1);
  grid = assume_shape(grid, extended(extended({x.shape()[0]}, points), Shape{sizes.size()}),
                      "the grid needs the image's batch, and a coordinate for each spatial axis");
  std::vector<Value> positions;
  for (const auto [k, extent] : std::views::enumerate(sizes)) {
    const Value size = dimension(x.graph(), extent, grid.element_type());
    const Value place = flatten(narrow(grid, -1, std::ssize(sizes) - 1 - k, 1), 1) + 1;
    positions.push_back(options.align_corners ? place * 0.5 * (size - 1)
                                              : (place * size - 1) * 0.5);
  }
  return reshape(swap_axes(sample(x, positions, options), 1, 2),
                 extended({x.shape()[0], x.shape()[1]}, points));
}

Value affine_grid(Value maps, const Shape& sizes, bool align_corners) {
  const int count = static_cast<int>(sizes.size());
  maps = assume_shape(maps, {size_along(maps, 0), count, count + 1},
                      "a map needs a row for each spatial axis, and one more column");
  const Shape spread = extended(extended({maps.shape()[0]}, Shape(count, 1)), Shape{count});
  const auto column = [&](int number) { return reshape(narrow(maps, 2, number, 1), spread); };
  Value grid = column(count);
  for (int k = 0; k < count; ++k) {
    const Value size = dimension(maps.graph(), sizes[k], f64);
    const Value twice = cast(iota(maps.graph(), sizes[k]), f64) * 2;
    const Value places = (align_corners ? twice / maximum(size - 1, 1) : (twice + 1) / size) - 1;
    grid =
        grid + column(count - 1 - k) * along_axis(cast(places, maps.element_type()), k, count + 1);
  }
  return grid;
}

Value deform_conv(Value x, Value weights, Value offsets, Value mask, Value bias,
                  const ConvOptions& options, std::int64_t offset_groups) {
  Graph& graph = x.graph();
  const ConvOptions full = completed(x.shape(), options);
  const Shape sizes = spatial_sizes(x);
  const Shape window = spatial_sizes(weights);
  expect(window.size() == sizes.size() && offset_groups > 0,
         "the weights {} need the rank of {}, and the offsets at least one group", weights.type(),
         x.type());
  const int count = static_cast<int>(sizes.size());
  const Dim batch = x.shape()[0];
  const Dim images = batch * offset_groups;
  const Dim channels = x.shape()[1] / offset_groups;
  const Dim taps = product(window);
  Shape places;
  for (int k = 0; k < count; ++k) places.push_back(window_positions(sizes[k], window[k], full, k));
  offsets = assume_shape(offsets, extended({batch, taps * offset_groups * count}, places),
                         "each tap needs an offset along each axis, at each position");
  offsets = reshape(offsets, {images, taps, count, product(places)});

  std::vector<Value> positions;
  for (int k = 0; k < count; ++k) {
    const Value tap = along_axis(iota(graph, window[k]) * full.dilations[k], k, 2 * count);
    const Value start = along_axis(iota(graph, places[k]) * full.strides[k], k, count);
    const Value regular =
        cast(tap + start - dimension(graph, full.pads_before[k]), x.element_type());
    positions.push_back(flatten(broadcast(regular, extended(window, places))) +
                        flatten(narrow(offsets, 2, k, 1), 1));
  }
  Value samples = sample(reshape(x, extended({images, channels}, sizes)), positions, {});
  if (mask) {
    mask = assume_shape(mask, extended({batch, taps * offset_groups}, places),
                        "the mask needs a factor for each tap, at each position");
    samples = samples * reshape(mask, {images, taps * product(places), 1});
  }
  // With the taps along one axis and the positions along another, an ordinary convolution is left.
  samples = reshape(samples, {batch, offset_groups, taps, product(places), channels});
  const Value columns =
      reshape(transpose(samples, {0, 1, 4, 2, 3}), {batch, x.shape()[1], taps, product(places)});
  const Value result =
      conv(columns, unsqueeze(flatten(weights, 2), {3}), bias, {.groups = full.groups});
  return reshape(result, extended({batch, weights.shape()[0]}, places));
}

}  // namespace tenon
