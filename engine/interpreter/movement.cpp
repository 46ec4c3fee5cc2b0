// The primitives that move elements without looking at them.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "kernels.hpp"
#include "scalar_loops.hpp"
#include "strided.hpp"

namespace tenon::interpreter {
namespace {

/// The indices as positions from the start of an axis of `size`.
Extents positions(const Tensor& indices, std::int64_t size) {
  Extents all;
  all.reserve(indices.size());
  const auto append = [&](auto index) {
    if (std::cmp_less(index, -size) || std::cmp_greater_equal(index, size)) {
      throw InputError(
          fmt::format("the index {} is out of range for an axis of size {}", index, size));
    }
    all.push_back(static_cast<std::int64_t>(index) + (std::cmp_less(index, 0) ? size : 0));
  };
  if (indices.type() == u64) {
    std::ranges::for_each(indices.elements<std::uint64_t>(), append);
  } else {
    std::ranges::for_each(convert(indices, i64).elements<std::int64_t>(), append);
  }
  return all;
}

/// Calls `visitor` with the byte offsets of each chosen row, in `x` and in what a gather gives, and
/// with the row's length in elements.
void for_each_chosen_row(const Tensor& x, const Tensor& indices, int axis, const auto& visitor) {
  const AroundAxis around(x.extents(), axis);
  const Extents chosen = positions(indices, around.size);
  if (x.size() == 0) return;
  const std::int64_t row_bytes = around.inner * size_of(x.type());
  for (std::int64_t outer = 0, row = 0; outer < around.outer; ++outer) {
    for (const std::int64_t position : chosen) {
      visitor((outer * around.size + position) * row_bytes, row++ * row_bytes, around.inner);
    }
  }
}

}  // namespace

Tensor transpose(const Tensor& x, std::span<const int> permutation) {
  const Layout source = row_major(x.extents());
  Layout layout;
  Extents extents;
  for (const int axis : permutation) {
    layout.strides.push_back(source.strides[axis]);
    extents.push_back(x.extents()[axis]);
  }
  return read(x, extents, layout);
}

Tensor broadcast(const Tensor& x, const Extents& extents) {
  return read(x, extents, stretched(x.extents(), extents.size()));
}

Tensor slice(const Tensor& x, const Extents& starts, const Extents& steps, const Extents& extents) {
  // A start or a step that is never taken may be of any size.
  if (element_count(extents) == 0) return {x.type(), extents};
  Layout layout = row_major(x.extents());
  for (int axis = 0; axis < x.rank(); ++axis) {
    layout.offset += starts[axis] * layout.strides[axis];
    if (extents[axis] > 1) layout.strides[axis] *= steps[axis];
  }
  return read(x, extents, layout);
}

Tensor pad(const Tensor& x, const Tensor& fill, const Extents& before, const Extents& extents) {
  Tensor result = broadcast(fill, extents);
  Layout inside = row_major(extents);
  for (int axis = 0; axis < x.rank(); ++axis) inside.offset += before[axis] * inside.strides[axis];
  write(result, inside, x);
  return result;
}

Tensor concat(std::span<const Tensor> parts, int axis, const Extents& extents) {
  Tensor result(parts[0].type(), extents);
  Layout place = row_major(extents);
  for (const Tensor& part : parts) {
    write(result, place, part);
    place.offset += part.extents()[axis] * place.strides[axis];
  }
  return result;
}

Tensor window(const Tensor& x, int axis, std::int64_t stride, std::int64_t dilation,
              const Extents& extents) {
  Layout layout = row_major(x.extents());
  const std::int64_t unit = layout.strides[axis];
  layout.strides[axis] = extents[axis] > 1 ? unit * stride : 0;
  layout.strides.push_back(extents.back() > 1 ? unit * dilation : 0);
  return read(x, extents, layout);
}

Tensor gather(const Tensor& x, const Tensor& indices, int axis, const Extents& extents) {
  Tensor result(x.type(), extents);
  const std::int64_t size = size_of(x.type());
  for_each_chosen_row(x, indices, axis,
                      [&](std::int64_t from, std::int64_t to, std::int64_t count) {
                        std::copy_n(x.data() + from, count * size, result.data() + to);
                      });
  return result;
}

Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates,
               const primitive::Scatter& how) {
  Tensor result = x.clone();
  const ScalarLoop combine =
      how.reduction ? scalar_loop(combiner(*how.reduction), x.type()) : nullptr;
  const auto update = [&](std::int64_t to, std::int64_t from, std::int64_t count) {
    const std::array<const std::byte*, 2> sources{result.data() + to, updates.data() + from};
    if (combine) {
      combine(result.data() + to, sources.data(), count);
    } else {
      std::copy_n(sources[1], count * size_of(x.type()), result.data() + to);
    }
  };
  for_each_chosen_row(x, indices, how.axis, update);
  return result;
}

}  // namespace tenon::interpreter
