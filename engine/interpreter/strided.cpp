#include "strided.hpp"

#include <algorithm>
#include <cstring>

namespace tenon::interpreter {
namespace {

/// An axis of a walk, with a stride for each array.
struct Axis {
  std::int64_t extent;
  Extents strides;
};

/// The axes, innermost first, with neighbours joined where every array steps evenly across both.
std::vector<Axis> joined_axes(const Extents& extents, std::span<const Layout> layouts) {
  std::vector<Axis> axes;
  for (std::size_t position = extents.size(); position-- > 0;) {
    if (extents[position] == 1) continue;
    Axis axis{extents[position], {}};
    for (const Layout& layout : layouts) axis.strides.push_back(layout.strides[position]);
    const auto continues = [&](std::int64_t outer, std::int64_t inner) {
      return outer == inner * axes.back().extent;
    };
    if (!axes.empty() && std::ranges::equal(axis.strides, axes.back().strides, continues)) {
      axes.back().extent *= axis.extent;
    } else {
      axes.push_back(std::move(axis));
    }
  }
  if (axes.empty()) axes.push_back({1, Extents(layouts.size(), 1)});
  return axes;
}

template <std::int64_t size>
void copy_elements(std::byte* to, std::int64_t to_stride, const std::byte* from,
                   std::int64_t from_stride, std::int64_t count) {
  for (std::int64_t k = 0; k < count; ++k) {
    std::memcpy(to + k * to_stride * size, from + k * from_stride * size, size);
  }
}

void copy(Tensor& target, const Layout& to, const Tensor& source, const Layout& from,
          const Extents& extents) {
  const std::int64_t size = size_of(source.type());
  for_each_run(extents, std::array{to, from}, [&](const Run& run) {
    copy_run(target.data() + run.offsets[0] * size, run.strides[0],
             source.data() + run.offsets[1] * size, run.strides[1], run.length, size);
  });
}

}  // namespace

Layout row_major(const Extents& extents) {
  Extents strides(extents.size(), 1);
  for (std::size_t axis = extents.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * extents[axis];
  }
  return {strides};
}

Layout stretched(const Extents& extents, std::size_t rank) {
  Layout layout = row_major(extents);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) layout.strides[axis] = 0;
  }
  layout.strides.insert(layout.strides.begin(), rank - extents.size(), 0);
  return layout;
}

void for_each_run(const Extents& extents, std::span<const Layout> layouts,
                  const std::function<void(const Run&)>& visitor) {
  if (std::ranges::contains(extents, 0)) return;
  const std::vector<Axis> axes = joined_axes(extents, layouts);
  Extents offsets;
  for (const Layout& layout : layouts) offsets.push_back(layout.offset);
  const auto advance = [&](const Axis& axis, std::int64_t steps) {
    for (std::size_t k = 0; k < offsets.size(); ++k) offsets[k] += steps * axis.strides[k];
  };
  Extents index(axes.size(), 0);
  while (true) {
    visitor({axes[0].extent, offsets, axes[0].strides});
    std::size_t axis = 1;
    for (; axis < axes.size() && ++index[axis] == axes[axis].extent; ++axis) {
      index[axis] = 0;
      advance(axes[axis], 1 - axes[axis].extent);
    }
    if (axis == axes.size()) return;
    advance(axes[axis], 1);
  }
}

void copy_run(std::byte* to, std::int64_t to_stride, const std::byte* from,
              std::int64_t from_stride, std::int64_t count, std::int64_t element_size) {
  if (to_stride == 1 && from_stride == 1) {
    std::copy_n(from, count * element_size, to);
    return;
  }
  switch (element_size) {
    case 1: return copy_elements<1>(to, to_stride, from, from_stride, count);
    case 2: return copy_elements<2>(to, to_stride, from, from_stride, count);
    case 4: return copy_elements<4>(to, to_stride, from, from_stride, count);
    default: return copy_elements<8>(to, to_stride, from, from_stride, count);
  }
}

Tensor read(const Tensor& source, const Extents& extents, const Layout& layout) {
  Tensor result(source.type(), extents);
  constexpr std::int64_t band = 64;
  if (extents.size() < 2 || layout.strides.back() < band) {
    copy(result, row_major(extents), source, layout, extents);
    return result;
  }
  // A row takes one element from each of many cache lines, as in a transposition. In narrow bands,
  // those lines are still there for the next rows.
  for (std::int64_t start = 0; start < extents.back(); start += band) {
    Extents part = extents;
    part.back() = std::min(band, extents.back() - start);
    copy(result, {row_major(extents).strides, start}, source,
         {layout.strides, layout.offset + start * layout.strides.back()}, part);
  }
  return result;
}

void write(Tensor& target, const Layout& layout, const Tensor& source) {
  copy(target, layout, source, row_major(source.extents()), source.extents());
}

AroundAxis::AroundAxis(const Extents& extents, int axis)
    : outer(element_count(std::span(extents).first(axis))),
      size(extents[axis]),
      inner(element_count(std::span(extents).subspan(axis + 1))) {}

}  // namespace tenon::interpreter
