// What the operators that slide a window over `[batch, channels, spatial...]` share.
#pragma once

#include <tenon/operators/contractions.hpp>
#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {

/// The batch and the channels come before the spatial axes.
inline constexpr int leading_axes = 2;

inline Shape spatial_sizes(Value x) {
  expect(x.rank() > leading_axes, "{} must be [batch, channels, spatial...]", x.type());
  return {x.shape().begin() + leading_axes, x.shape().end()};
}

/// `list`, or `fallback` for each spatial axis of `image` if it is empty.
template <class T>
std::vector<T> for_spatial_axes(const Shape& image, std::vector<T> list, std::int64_t fallback) {
  expect(image.size() > leading_axes, "{} must be [batch, channels, spatial...]", describe(image));
  if (list.empty()) list.assign(image.size() - leading_axes, fallback);
  expect(list.size() == image.size() - leading_axes,
         "a window's sizes, strides, dilations and pads need an entry for each spatial axis of {}",
         describe(image));
  return list;
}

/// `options`, with an entry in each list for each spatial axis of `image`.
inline ConvOptions completed(const Shape& image, ConvOptions options) {
  for (Extents* list : {&options.strides, &options.dilations}) {
    *list = for_spatial_axes(image, *list, 1);
    expect(std::ranges::min(*list) > 0 && std::ranges::max(*list) <= max_symbolic_extent,
           "strides and dilations must be positive, and at most {}", max_symbolic_extent);
  }
  for (Shape* list : {&options.pads_before, &options.pads_after}) {
    *list = for_spatial_axes(image, *list, 0);
  }
  expect(options.groups > 0, "the number of groups must be positive");
  return options;
}

inline Value pad_spatial(Value x, const Shape& before, const Shape& after, Operand fill) {
  return pad(x, extended({0, 0}, before), extended({0, 0}, after), fill);
}

/// How many places a window takes along spatial axis `k`, of `size`, under completed options.
inline Dim window_positions(const Dim& size, const Dim& window, const ConvOptions& options, int k) {
  const Dim padded = options.pads_before[k] + size + options.pads_after[k];
  return (padded - window_span(window, options.dilations[k])) / options.strides[k] + 1;
}

}  // namespace tenon
