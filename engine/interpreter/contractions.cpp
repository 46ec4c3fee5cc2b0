// Matrix products and convolutions. Floats are computed in f64, and integers in u64, whose low bits
// are those of any narrower type's wrapped result.
#include <algorithm>
#include <array>

#include "kernels.hpp"
#include "strided.hpp"

namespace tenon::interpreter {
namespace {

Tensor widened(const Tensor& x) {
  return convert(x, is_float(x.type()) ? f64 : u64);
}

Tensor narrowed(const Tensor& sums, const Tensor& left, const Tensor& right) {
  return convert(sums, left.type() == right.type() ? left.type() : i32);
}

/// Row-major `[rows, depth]` times `[depth, columns]`, added to rows that are `pitch` apart.
struct Product {
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
  std::int64_t pitch;
};

/// Adds `count` rows of `right`, each scaled by its element of `left`, in order.
template <int count, class T>
void add_scaled_rows(T* __restrict sums, const T* __restrict left, const T* __restrict right,
                     std::int64_t columns) {
  for (std::int64_t column = 0; column < columns; ++column) {
    T sum = sums[column];
    for (int k = 0; k < count; ++k) sum += left[k] * right[k * columns + column];
    sums[column] = sum;
  }
}

template <class T>
void accumulate(const Product& sizes, T* sums, const T* left, const T* right) {
  // A slab of `right` stays in cache while every row of `left` meets it.
  constexpr std::int64_t slab = 64;
  constexpr int group = 4;
  for (std::int64_t first = 0; first < sizes.depth; first += slab) {
    const std::int64_t end = std::min(first + slab, sizes.depth);
    for (std::int64_t row = 0; row < sizes.rows; ++row) {
      T* const out = sums + row * sizes.pitch;
      const T* const scales = left + row * sizes.depth;
      std::int64_t k = first;
      for (; k + group <= end; k += group) {
        add_scaled_rows<group>(out, scales + k, right + k * sizes.columns, sizes.columns);
      }
      for (; k < end; ++k) {
        add_scaled_rows<1>(out, scales + k, right + k * sizes.columns, sizes.columns);
      }
    }
  }
}

/// Computes a product of the matrices that start at these offsets in widened tensors.
void accumulate(const Product& sizes, Tensor& sums, std::int64_t sums_offset, const Tensor& left,
                std::int64_t left_offset, const Tensor& right, std::int64_t right_offset) {
  const auto typed = [&]<class T>(T) {
    accumulate(sizes, sums.elements<T>().data() + sums_offset,
               left.elements<T>().data() + left_offset, right.elements<T>().data() + right_offset);
  };
  sums.type() == f64 ? typed(double{}) : typed(std::uint64_t{});
}

Tensor zero_padded(const Tensor& x, Extents before, const Extents& after) {
  Extents extents = x.extents();
  for (std::size_t k = 0; k < before.size(); ++k) extents[k + 2] += before[k] + after[k];
  before.insert(before.begin(), 2, 0);
  return pad(x, Tensor::zeros(x.type(), {}), before, extents);
}

}  // namespace

Tensor matmul(const Tensor& left, const Tensor& right, const Extents& extents) {
  const Tensor wide_left = widened(left);
  const Tensor wide_right = widened(right);
  Tensor sums = Tensor::zeros(wide_left.type(), extents);
  if (sums.size() == 0) return narrowed(sums, left, right);
  const std::size_t rank = extents.size();
  const Product sizes{extents[rank - 2], left.extents().back(), extents.back(), extents.back()};
  const std::array layouts{row_major(extents), stretched(left.extents(), rank),
                           stretched(right.extents(), rank)};
  for_each_run({extents.begin(), extents.end() - 2}, layouts, [&](const Run& batch) {
    for (std::int64_t item = 0; item < batch.length; ++item) {
      const auto offset = [&](int k) { return batch.offsets[k] + item * batch.strides[k]; };
      accumulate(sizes, sums, offset(0), wide_left, offset(1), wide_right, offset(2));
    }
  });
  return narrowed(sums, left, right);
}

Tensor conv(const Tensor& x, const Tensor& weights, const primitive::Conv& how,
            const Bindings& bindings, const Extents& extents) {
  const Tensor image = zero_padded(widened(x), evaluate(how.pads_before, bindings),
                                   evaluate(how.pads_after, bindings));
  const Tensor filters = widened(weights);
  Tensor sums = Tensor::zeros(image.type(), extents);
  if (sums.size() == 0) return narrowed(sums, x, weights);

  // The patches of one group are `[channels, window..., positions...]`: a matrix to multiply by.
  const Extents strides = row_major(image.extents()).strides;
  Extents patches(weights.extents().begin() + 1, weights.extents().end());
  Layout layout{{strides[1]}};
  for (int axis = 2; axis < x.rank(); ++axis) {
    layout.strides.push_back(patches[axis - 1] > 1 ? strides[axis] * how.dilations[axis - 2] : 0);
  }
  const std::int64_t depth = element_count(patches);
  const std::size_t line_axis = patches.size();
  for (int axis = 2; axis < x.rank(); ++axis) {
    patches.push_back(extents[axis]);
    layout.strides.push_back(extents[axis] > 1 ? strides[axis] * how.strides[axis - 2] : 0);
  }

  // A few lines of the result at a time keep that matrix small.
  const AroundAxis lines(extents, 2);
  const std::int64_t plane = lines.size * lines.inner;
  const std::int64_t lines_at_once = std::max<std::int64_t>(256 / lines.inner, 1);
  const std::int64_t features = extents[1] / how.groups;
  for (std::int64_t part = 0; part < extents[0] * how.groups; ++part) {
    for (std::int64_t line = 0; line < lines.size; line += lines_at_once) {
      patches[line_axis] = std::min(lines_at_once, lines.size - line);
      layout.offset = part * patches[0] * strides[1] + line * layout.strides[line_axis];
      accumulate({features, depth, patches[line_axis] * lines.inner, plane}, sums,
                 part * features * plane + line * lines.inner, filters,
                 part % how.groups * features * depth, read(image, patches, layout), 0);
    }
  }
  return narrowed(sums, x, weights);
}

}  // namespace tenon::interpreter
