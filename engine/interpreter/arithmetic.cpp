// Elementwise operations, and the reductions and scans that repeat them.
#include <algorithm>
#include <array>

#include "kernels.hpp"
#include "scalar_loops.hpp"
#include "strided.hpp"

namespace tenon::interpreter {
namespace {

/// Sums and products of f32 are kept in f64.
ElementType accumulator(ElementType type, Reduction reduction) {
  const bool rounds = reduction == Reduction::sum || reduction == Reduction::product;
  return type == f32 && rounds ? f64 : type;
}

}  // namespace

Tensor elementwise(const primitive::Elementwise& map, std::span<const Tensor> operands,
                   ElementType type, const Extents& extents) {
  if (map.operation == ScalarOperation::cast) return convert(operands[0], type);
  const ScalarLoop loop = scalar_loop(map.operation, operands.back().type());
  std::vector<Layout> layouts;
  for (const Tensor& x : operands) layouts.push_back(stretched(x.extents(), extents.size()));
  layouts.push_back(row_major(extents));

  // The loops read consecutive elements, so one that stretches along a run is written out first.
  constexpr std::int64_t piece = 512;
  constexpr std::size_t most_operands = 3;
  alignas(double) std::array<std::array<std::byte, piece * sizeof(double)>, most_operands> repeated;
  Tensor result(type, extents);
  for_each_run(extents, layouts, [&](const Run& run) {
    for (std::int64_t start = 0; start < run.length; start += piece) {
      const std::int64_t count = std::min(piece, run.length - start);
      std::array<const std::byte*, most_operands> sources{};
      for (std::size_t k = 0; k < operands.size(); ++k) {
        const std::int64_t size = size_of(operands[k].type());
        sources[k] = operands[k].data() + (run.offsets[k] + start * run.strides[k]) * size;
        if (run.strides[k] != 0) continue;
        if (start == 0) copy_run(repeated[k].data(), 1, sources[k], 0, count, size);
        sources[k] = repeated[k].data();
      }
      loop(result.data() + (run.offsets.back() + start) * size_of(type), sources.data(), count);
    }
  });
  return result;
}

Tensor convert(const Tensor& x, ElementType type) {
  if (x.type() == type) return x;
  Tensor result(type, x.extents());
  cast_loop(x.type(), type)(result.data(), std::array{x.data()}.data(), x.size());
  return result;
}

Tensor reduce(const Tensor& x, const primitive::Reduce& how, const Extents& extents) {
  // With the reduced axes first, the operand is a stack of layers in the result's shape.
  std::vector<int> order = how.axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!std::ranges::contains(how.axes, axis)) order.push_back(axis);
  }
  const ElementType type = accumulator(x.type(), how.reduction);
  const Tensor layers = convert(transpose(x, order), type);
  const ScalarLoop combine = scalar_loop(combiner(how.reduction), type);
  Tensor total = broadcast(identity(how.reduction, type), extents);
  for (std::int64_t offset = 0; offset < layers.byte_size(); offset += total.byte_size()) {
    const std::array<const std::byte*, 2> sources{total.data(), layers.data() + offset};
    combine(total.data(), sources.data(), total.size());
  }
  return convert(total, x.type());
}

Tensor scan(const Tensor& x, const primitive::Scan& how) {
  const ElementType type = accumulator(x.type(), how.reduction);
  const ScalarLoop combine = scalar_loop(combiner(how.reduction), type);
  const AroundAxis around(x.extents(), how.axis);
  const std::int64_t row_bytes = around.inner * size_of(type);
  Tensor totals = convert(x, type).clone();
  for (std::int64_t row = 0; row * row_bytes < totals.byte_size(); ++row) {
    if (row % around.size == 0) continue;
    std::byte* current = totals.data() + row * row_bytes;
    const std::array<const std::byte*, 2> sources{current - row_bytes, current};
    combine(current, sources.data(), around.inner);
  }
  return convert(totals, x.type());
}

}  // namespace tenon::interpreter
