// Walking and copying arrays whose elements lie a fixed distance apart along each axis.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <tenon/tensor.hpp>

namespace tenon::interpreter {

/// Where an array's elements lie in a tensor, counted in elements.
struct Layout {
  Extents strides;
  std::int64_t offset = 0;
};

Layout row_major(const Extents& extents);
/// The layout that stretches a row-major array of `extents` to a shape of `rank`.
Layout stretched(const Extents& extents, std::size_t rank);

/// A run of elements in each of several arrays: where it starts, and its stride.
struct Run {
  std::int64_t length;
  std::span<const std::int64_t> offsets;
  std::span<const std::int64_t> strides;
};

/// Covers `extents` in row-major order, with runs that are as long as the layouts allow.
void for_each_run(const Extents& extents, std::span<const Layout> layouts,
                  const std::function<void(const Run&)>& visitor);

/// Copies `count` elements of `element_size` bytes. The strides count elements.
void copy_run(std::byte* to, std::int64_t to_stride, const std::byte* from,
              std::int64_t from_stride, std::int64_t count, std::int64_t element_size);

/// A new row-major tensor of the elements that `layout` finds in `source`.
Tensor read(const Tensor& source, const Extents& extents, const Layout& layout);
/// Puts the elements of `source` where `layout` says in `target`.
void write(Tensor& target, const Layout& layout, const Tensor& source);

/// A tensor seen as `[outer, size, inner]` around one axis.
struct AroundAxis {
  AroundAxis(const Extents& extents, int axis);

  std::int64_t outer;
  std::int64_t size;
  std::int64_t inner;
};

}  // namespace tenon::interpreter
