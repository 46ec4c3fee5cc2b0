// The operators that are C++ functions, because no formula over the primitives is as cheap.
#include <algorithm>
#include <numeric>

#include <tenon/operators/indexing.hpp>
#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {
namespace {

std::vector<Tensor> find_true(std::span<const Tensor> operands) {
  const std::span<const bool> mask = operands[0].elements<bool>();
  const Extents& extents = operands[0].extents();
  const std::int64_t count = std::ranges::count(mask, true);
  Tensor result(i64, {std::ssize(extents), count});
  const std::span<std::int64_t> coordinates = result.elements<std::int64_t>();
  for (std::int64_t position = 0, found = 0; found < count; ++position) {
    if (!mask[position]) continue;
    for (std::int64_t rest = position, axis = std::ssize(extents) - 1; axis >= 0; --axis) {
      coordinates[axis * count + found] = rest % extents[axis];
      rest /= extents[axis];
    }
    ++found;
  }
  return {result};
}

template <class Key>
void sort_rows(std::span<const Key> keys, std::span<std::int64_t> order, std::size_t length,
               bool descending) {
  for (std::size_t start = 0; start < keys.size(); start += length) {
    const std::span<std::int64_t> row = order.subspan(start, length);
    std::iota(row.begin(), row.end(), 0);
    std::stable_sort(row.begin(), row.end(), [&](std::int64_t first, std::int64_t second) {
      const Key low = keys[start + (descending ? second : first)];
      const Key high = keys[start + (descending ? first : second)];
      return low < high || (low == low && high != high);  // NOLINT(misc-redundant-expression): NaN.
    });
  }
}

/// Sorts along the last axis of f64 or i64 keys.
template <bool descending>
std::vector<Tensor> find_order(std::span<const Tensor> operands) {
  const Tensor& keys = operands[0];
  Tensor result(i64, keys.extents());
  const std::span<std::int64_t> order = result.elements<std::int64_t>();
  if (keys.type() == f64) {
    sort_rows(keys.elements<double>(), order, keys.extents().back(), descending);
  } else {
    sort_rows(keys.elements<std::int64_t>(), order, keys.extents().back(), descending);
  }
  return {result};
}

/// `x` as f64 or i64, in the same order.
Value sort_keys(Value x) {
  if (x.element_type() == u64) x = x ^ (std::uint64_t{1} << 63);
  return cast(x, is_float(x.element_type()) ? f64 : i64);
}

/// All calls of a function share one pointer to it, so that equal calls can be merged.
template <auto function>
Value call(std::string name, Value x, TensorType result) {
  static const auto shared = std::make_shared<const primitive::HostFunction>(function);
  return emit(primitive::HostCall{std::move(name), shared, {std::move(result)}}, {x});
}

}  // namespace

Value nonzero(Value x) {
  return call<find_true>("nonzero", cast(x, boolean),
                         {i64, {x.rank(), x.graph().new_symbol("nonzero")}});
}

Value argsort(Value x, int axis, bool descending) {
  const Value keys = sort_keys(swap_axes(x, axis, -1));
  const TensorType type{i64, keys.shape()};
  const Value order = descending ? call<find_order<true>>("argsort_descending", keys, type)
                                 : call<find_order<false>>("argsort", keys, type);
  return swap_axes(order, axis, -1);
}

}  // namespace tenon
