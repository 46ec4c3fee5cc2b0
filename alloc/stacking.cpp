#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "greedy.hpp"

namespace tenon::alloc {
namespace {

/// The blocks that are still to be placed, in a binary tree over their order of birth.
class Stock {
 public:
  explicit Stock(std::span<const Block> blocks)
      : blocks_(blocks), leaf_count_(std::bit_ceil(blocks.size())), nodes_(2 * leaf_count_) {
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      const auto [begin, end] = blocks[index].lifetime;
      nodes_[leaf_count_ + index] = {begin, begin, end, end - begin};
    }
    for (std::size_t node = leaf_count_ - 1; node > 0; --node) summarise(node);
  }

  /// Removes the longest block that lies within `span`. Null if there is none.
  const Block* take_longest(Lifetime span) {
    std::size_t leaf = 0;
    find_longer(1, span, leaf);
    if (leaf == 0) return nullptr;
    nodes_[leaf] = {};
    for (std::size_t node = leaf / 2; node > 0; node /= 2) summarise(node);
    return &blocks_[leaf - leaf_count_];
  }

 private:
  /// Of the blocks under a node.
  struct Summary {
    int first_begin = std::numeric_limits<int>::max();
    int last_begin = 0;
    int first_end = std::numeric_limits<int>::max();
    int longest = 0;
  };

  void summarise(std::size_t node) {
    const Summary& left = nodes_[2 * node];
    const Summary& right = nodes_[2 * node + 1];
    nodes_[node] = {
        std::min(left.first_begin, right.first_begin), std::max(left.last_begin, right.last_begin),
        std::min(left.first_end, right.first_end), std::max(left.longest, right.longest)};
  }

  /// Improves on the leaf `best` from under `node`. Node 0 is always empty.
  void find_longer(std::size_t node, Lifetime span, std::size_t& best) const {
    const auto [first_begin, last_begin, first_end, longest] = nodes_[node];
    if (last_begin < span.begin || first_end > span.end) return;
    if (std::min(longest, span.end - first_begin) <= nodes_[best].longest) return;
    if (node >= leaf_count_) {
      best = node;
      return;
    }
    const bool right_first = nodes_[2 * node + 1].longest > nodes_[2 * node].longest;
    find_longer(2 * node + (right_first ? 1 : 0), span, best);
    find_longer(2 * node + (right_first ? 0 : 1), span, best);
  }

  std::span<const Block> blocks_;
  std::size_t leaf_count_;
  std::vector<Summary> nodes_;
};

/// The height to which the arena is filled at each step, as level stretches between two walls.
class Skyline {
 public:
  explicit Skyline(int step_count)
      : heights_{{-1, unlimited}, {0, 0}, {step_count, unlimited}}, by_height_{{0, 0}} {}

  struct Stretch {
    Lifetime span;
    std::int64_t height;
    std::int64_t rim;  ///< The height of its lower neighbour.
  };

  Stretch lowest() const {
    const auto [height, begin] = *by_height_.begin();
    const auto stretch = heights_.find(begin);
    const auto next = std::next(stretch);
    return {{begin, next->first}, height, std::min(std::prev(stretch)->second, next->second)};
  }

  /// `span` must lie within one stretch.
  void raise(Lifetime span, std::int64_t height) {
    const std::int64_t before = height_at(span.begin - 1);
    const std::int64_t after = height_at(span.end);
    change(span.begin, before, height);
    change(span.end, height, after);
  }

 private:
  std::int64_t height_at(int step) const { return std::prev(heights_.upper_bound(step))->second; }

  /// Records that the height goes `from` one level `to` another at `step`.
  void change(int step, std::int64_t from, std::int64_t to) {
    if (const auto old = heights_.extract(step)) by_height_.erase({old.mapped(), step});
    if (from == to) return;
    heights_.emplace(step, to);
    by_height_.emplace(to, step);
  }

  std::map<int, std::int64_t> heights_;  ///< From the first step of each stretch.
  std::set<std::pair<std::int64_t, int>> by_height_;
};

}  // namespace

std::optional<Plan> stack_by_length(const Problem& problem, std::int64_t limit) {
  Stock stock(problem.blocks);
  Skyline skyline(problem.step_count);
  Plan result{.offsets = std::vector<std::int64_t>(problem.request_count)};
  for (std::size_t placed = 0; placed < problem.blocks.size();) {
    const auto [span, height, rim] = skyline.lowest();
    const Block* block = stock.take_longest(span);
    if (!block) {
      skyline.raise(span, rim);
      continue;
    }
    if (block->bytes >= limit - height) return std::nullopt;
    skyline.raise(block->lifetime, height + block->bytes);
    result.offsets[block->request] = height;
    result.bytes = std::max(result.bytes, height + block->bytes);
    ++placed;
  }
  return result;
}

}  // namespace tenon::alloc
