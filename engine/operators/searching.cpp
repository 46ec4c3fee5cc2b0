// Finding and sorting. These are host calls, because no formula over the primitives is as cheap.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include <tenon/operators/indexing.hpp>
#include <tenon/operators/movement.hpp>
#include <tenon/operators/reductions.hpp>

#include "building.hpp"

namespace tenon {
namespace {

std::vector<Tensor> find_true(std::span<const Tensor> operands) {
  const std::span<const bool> mask = operands[0].elements<bool>();
  const Extents& extents = operands[0].extents();
  const std::int64_t count = std::ranges::count(mask, true);
  Tensor result(i64, {std::ssize(extents), count});
  if (result.size() == 0) return {result};
  const std::span<std::int64_t> coordinates = result.elements<std::int64_t>();
  const std::span<std::int64_t> columns = coordinates.last(count);
  const std::int64_t length = extents.back();
  for (std::int64_t row = 0, found = 0; found < count; ++row) {
    const std::int64_t first = found;
    // Writing every column, and keeping only some, needs no unpredictable branch.
    for (std::int64_t column = 0; column < length && found < count; ++column) {
      columns[found] = column;
      found += mask[row * length + column];
    }
    for (std::int64_t rest = row, axis = std::ssize(extents) - 2; axis >= 0; --axis) {
      std::ranges::fill(coordinates.subspan(axis * count + first, found - first),
                        rest % extents[axis]);
      rest /= extents[axis];
    }
  }
  return {result};
}

/// `x` as f32, f64 or i64, in the same order.
Value sort_keys(Value x) {
  if (is_float(x.element_type())) return host_floats(x);
  return cast(x.element_type() == u64 ? x ^ (std::uint64_t{1} << 63) : x, i64);
}

/// Calls `function` with the elements of what `sort_keys` gave.
auto with_keys(const Tensor& keys, const auto& function) {
  if (keys.type() == f32) return function(keys.elements<float>());
  if (keys.type() == f64) return function(keys.elements<double>());
  return function(keys.elements<std::int64_t>());
}

/// NaN is the largest value.
constexpr auto is_below = [](auto low, auto high) {
  return !(low >= high) && low == low;  // NOLINT(misc-redundant-expression)
};

template <class Key>
struct Ranked {
  Key key;
  std::int64_t index;
};

/// Leaves in `best` the first `count` elements of `row`, in the order that `precedes` gives.
template <class Key>
void select(std::span<const Key> row, std::size_t count, const auto& precedes,
            std::vector<Ranked<Key>>& best) {
  const auto in_order = [&](const Ranked<Key>& first, const Ranked<Key>& second) {
    return precedes(first.key, second.key) ||
           (!precedes(second.key, first.key) && first.index < second.index);
  };
  const auto trim = [&] {
    if (best.size() > count) {
      std::ranges::nth_element(best, best.begin() + count - 1, in_order);
      best.resize(count);
    }
  };
  // Candidates pile up to twice the count. Each trim then raises the bar for the next.
  best.clear();
  std::int64_t next = 0;
  for (; next < std::ssize(row) && best.size() < 2 * count; ++next)
    best.push_back({row[next], next});
  while (next < std::ssize(row)) {
    trim();
    const Key bar = best.back().key;
    for (; next < std::ssize(row); ++next) {
      if (!precedes(row[next], bar)) continue;
      if (best.size() == 2 * count) break;
      best.push_back({row[next], next});
    }
  }
  trim();
  std::ranges::sort(best, in_order);
}

/// An unsigned number that sorts as `is_below` sorts the key.
template <class Key>
auto rank_of(Key key) {
  using Bits = std::conditional_t<sizeof(Key) == 4, std::uint32_t, std::uint64_t>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(Key) - 1);
  if (std::isnan(key)) return ~Bits{0};
  const auto bits = std::bit_cast<Bits>(key + 0);  // Adding zero makes minus zero positive.
  return std::floating_point<Key> && bits >= sign ? ~bits : bits ^ sign;
}

/// Sorts a byte at a time, from the lowest, which needs no unpredictable branch.
template <class Key>
void radix_sort(std::span<const Key> row, bool descending, std::span<std::int64_t> first_places) {
  using Item = Ranked<decltype(rank_of(Key()))>;
  std::vector<Item> items(row.size());
  std::vector<Item> moved(row.size());
  for (const auto [index, key] : std::views::enumerate(row))
    items[index] = {descending ? ~rank_of(key) : rank_of(key), index};
  for (std::size_t shift = 0; shift < 8 * sizeof(Key); shift += 8) {
    std::array<std::size_t, 256> starts{};
    for (const Item& item : items) ++starts[item.key >> shift & 255];
    if (std::ranges::contains(starts, row.size())) continue;
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const Item& item : items) moved[starts[item.key >> shift & 255]++] = item;
    items.swap(moved);
  }
  std::ranges::transform(items | std::views::take(first_places.size()), first_places.begin(),
                         &Item::index);
}

/// Takes keys, and how many indices to give along their last axis.
template <bool descending>
std::vector<Tensor> find_order(std::span<const Tensor> operands) {
  Extents extents = operands[0].extents();
  const std::int64_t count = operands[1].at<std::int64_t>(0);
  const std::int64_t length = std::exchange(extents.back(), count);
  Tensor result(i64, extents);
  with_keys(operands[0], [&]<class Key>(std::span<const Key> keys) {
    const auto precedes = [](Key first, Key second) {
      return descending ? is_below(second, first) : is_below(first, second);
    };
    std::vector<Ranked<Key>> best;
    for (std::int64_t row = 0; row * count < result.size(); ++row) {
      const std::span line = keys.subspan(row * length, length);
      const std::span places = result.elements<std::int64_t>().subspan(row * count, count);
      if (count >= 100 && count >= length / 8) {
        radix_sort(line, descending, places);
      } else {
        select(line, count, precedes, best);
        std::ranges::transform(best, places.begin(), &Ranked<Key>::index);
      }
    }
  });
  return {result};
}

/// For each row of a matrix, the first row that equals it; and those first rows, in rising order.
template <class Key>
std::pair<Extents, Extents> group_rows(std::span<const Key> keys, std::int64_t rows,
                                       std::int64_t width) {
  // Each row's first key travels with it, and usually decides.
  std::vector<Ranked<Key>> order(rows);
  for (std::int64_t k = 0; k < rows; ++k) order[k] = {width > 0 ? keys[k * width] : Key(), k};
  const auto precedes = [&](const Ranked<Key>& first, const Ranked<Key>& second) {
    if (width <= 1) return is_below(first.key, second.key);
    return std::ranges::lexicographical_compare(keys.subspan(first.index * width, width),
                                                keys.subspan(second.index * width, width),
                                                is_below);
  };
  std::ranges::stable_sort(order, precedes);
  Extents leader_of(rows);
  Extents leaders;
  for (std::int64_t k = 0; k < rows; ++k) {
    if (k == 0 || precedes(order[k - 1], order[k])) leaders.push_back(order[k].index);
    leader_of[order[k].index] = leaders.back();
  }
  return {std::move(leader_of), std::move(leaders)};
}

template <bool sorted>
std::vector<Tensor> find_distinct(std::span<const Tensor> operands) {
  const Extents& extents = operands[0].extents();
  auto [inverse, leaders] =
      with_keys(operands[0], [&](auto keys) { return group_rows(keys, extents[0], extents[1]); });
  if (!sorted) std::ranges::sort(leaders);
  Extents numbers(inverse.size());
  for (const auto [number, leader] : std::views::enumerate(leaders)) numbers[leader] = number;
  Extents counts(leaders.size());
  for (std::int64_t& group : inverse) ++counts[group = numbers[group]];
  return {Tensor::list(leaders), Tensor::list(inverse), Tensor::list(counts)};
}

}  // namespace

Value nonzero(Value x) {
  const TensorType type{i64, {x.rank(), x.graph().new_symbol("nonzero")}};
  return host_call<find_true>("nonzero", {cast(x, boolean)}, {type})[0];
}

Value argsort(Value x, int axis, bool descending) {
  return top_indices(x, size_along(x, axis), axis, descending);
}

Value top_indices(Value x, const Dim& count, int axis, bool descending) {
  require(x.graph(), 0, Requirement::Relation::at_most, count, "a count must not be negative");
  require(x.graph(), count, Requirement::Relation::at_most, size_along(x, axis),
          "no more elements can be taken than the axis has");
  if (count == 1 && descending) return argmax(x, axis, true);
  const Value keys = sort_keys(swap_axes(x, axis, -1));
  TensorType type{i64, keys.shape()};
  type.shape.back() = count;
  const std::vector operands{keys, dimension(x.graph(), count)};
  const Value order = descending
                          ? host_call<find_order<true>>("argsort_descending", operands, {type})[0]
                          : host_call<find_order<false>>("argsort", operands, {type})[0];
  return swap_axes(order, axis, -1);
}

Distinct unique(Value x, int axis, bool sorted) {
  Axes order = axes_from(x);
  const auto chosen = order.begin() + resolve_axis(axis, x.rank());
  std::rotate(order.begin(), chosen, chosen + 1);
  const Value rows = flatten(transpose(sort_keys(x), order), 1);
  const TensorType each{i64, {x.graph().new_symbol("unique")}};
  const std::vector<TensorType> types{each, {i64, {rows.shape()[0]}}, each};
  const std::vector<Value> results =
      sorted ? host_call<find_distinct<true>>("unique_sorted", {rows}, types)
             : host_call<find_distinct<false>>("unique", {rows}, types);
  return {results[0], results[1], results[2]};
}

}  // namespace tenon
