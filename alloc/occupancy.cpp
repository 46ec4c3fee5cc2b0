#include "occupancy.hpp"

#include <algorithm>

namespace tenon::alloc {
namespace {

/// Returns false if `set` held all of `range` already.
bool unite(std::pmr::vector<ByteRange>& set, ByteRange range) {
  const auto first = std::ranges::lower_bound(set, range.begin, {}, &ByteRange::end);
  if (first == set.end() || first->begin > range.end) {
    set.insert(first, range);
    return true;
  }
  if (first->begin <= range.begin && range.end <= first->end) return false;
  auto last = first + 1;
  while (last != set.end() && last->begin <= range.end) ++last;
  *first = {std::min(first->begin, range.begin), std::max(last[-1].end, range.end)};
  set.erase(first + 1, last);
  return true;
}

/// Visits the fewest nodes that together cover the leaves [low, high).
void for_each_covering_node(int low, int high, const auto& visit) {
  for (; low < high; low /= 2, high /= 2) {
    if (low % 2 == 1) visit(low++);
    if (high % 2 == 1) visit(--high);
  }
}

}  // namespace

Occupancy::Occupancy(int step_count)
    : leaf_count_(step_count),
      throughout_(std::size_t{2} * step_count, &memory_),
      beginning_(std::size_t{2} * step_count, &memory_) {}

void Occupancy::take(Lifetime lifetime, ByteRange bytes) {
  const int leaf = leaf_count_ + lifetime.begin;
  for_each_covering_node(leaf + 1, leaf_count_ + lifetime.end,
                         [&](int node) { unite(throughout_[node], bytes); });
  // A parent holds all that its children do, so the climb can stop early.
  for (int node = leaf; node > 0 && unite(beginning_[node], bytes);) node /= 2;
}

std::span<const ByteRange> Occupancy::taken_during(Lifetime lifetime) {
  found_.clear();
  const auto gather = [&](const RangeSet& set) {
    for (const ByteRange range : set) found_.push_back(range);
  };
  // Another lifetime meets this one if it carries over into the first step, or begins within.
  const int leaf = leaf_count_ + lifetime.begin;
  for (int node = leaf; node > 0; node /= 2) gather(throughout_[node]);
  for_each_covering_node(leaf, leaf_count_ + lifetime.end,
                         [&](int node) { gather(beginning_[node]); });
  std::ranges::sort(found_, {}, &ByteRange::begin);
  return found_;
}

}  // namespace tenon::alloc
