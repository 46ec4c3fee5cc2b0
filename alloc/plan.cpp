#include <tenon/alloc/plan.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>

#include "occupancy.hpp"
#include "problem.hpp"

namespace tenon::alloc {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

int length(const Block& block) {
  return block.lifetime.end - block.lifetime.begin;
}

/// Sorts by `Key`, then by birth. The request's number settles ties, so every library's sort
/// agrees.
template <auto Key>
void sort_by(std::span<Block> blocks) {
  std::ranges::sort(blocks, {}, [](const Block& block) {
    return std::tuple(Key(block), block.lifetime.begin, block.request);
  });
}

constexpr auto by_size = sort_by<[](const Block& block) { return -block.bytes; }>;
constexpr auto by_birth =
    sort_by<[](const Block& block) { return std::pair(block.lifetime.begin, -length(block)); }>;
constexpr auto by_area =
    sort_by<[](const Block& block) { return -static_cast<double>(block.bytes) * length(block); }>;

struct Strategy {
  void (*sort)(std::span<Block>);
  /// Also fills the arena downwards from the lower bound, which keeps the free space in one piece.
  bool uses_both_ends;
};

/// Tried in turn. The second is exact for a chain of layers, where the first can waste a third.
constexpr auto strategies =
    std::to_array<Strategy>({{by_size, false}, {by_birth, true}, {by_area, false}});

/// The start of the smallest gap in `taken` that holds `bytes`. If there is none, a place above all
/// of `taken`, against `ceiling` if there is room.
std::int64_t best_fit(std::span<const ByteRange> taken, std::int64_t bytes, std::int64_t ceiling) {
  if (taken.empty()) return 0;
  std::optional<std::int64_t> best;
  std::int64_t best_gap = unlimited;
  std::int64_t top = 0;
  for (const ByteRange range : taken) {
    const std::int64_t gap = range.begin - top;
    if (gap >= bytes && gap < best_gap) {
      best = top;
      best_gap = gap;
    }
    top = std::max(top, range.end);
  }
  return best.value_or(std::max(top, ceiling - bytes));
}

/// Places the blocks in turn, and gives up as soon as the arena would exceed `limit`.
std::optional<Plan> place(std::span<const Block> blocks, std::size_t request_count,
                          std::int64_t ceiling, std::int64_t limit, Occupancy& occupancy) {
  occupancy.clear();
  Plan result{.offsets = std::vector<std::int64_t>(request_count)};
  for (const auto& [lifetime, bytes, request] : blocks) {
    const std::int64_t offset = best_fit(occupancy.taken_during(lifetime), bytes, ceiling);
    if (bytes > limit - offset) return std::nullopt;
    occupancy.take(lifetime, {offset, offset + bytes});
    result.offsets[request] = offset;
    result.bytes = std::max(result.bytes, offset + bytes);
  }
  return result;
}

}  // namespace

Plan plan(std::span<const Request> requests, std::int64_t alignment) {
  Problem problem = make_problem(requests, alignment);
  Occupancy occupancy(problem.step_count);
  std::optional<Plan> best;
  for (const auto [sort, uses_both_ends] : strategies) {
    sort(problem.blocks);
    const std::int64_t ceiling = uses_both_ends ? problem.most_live_bytes : 0;
    const std::int64_t limit = best ? best->bytes - 1 : unlimited;
    if (auto better = place(problem.blocks, requests.size(), ceiling, limit, occupancy)) {
      best = std::move(better);
      if (best->bytes == problem.most_live_bytes) break;
    }
  }
  if (!best) throw_arena_overflow();
  return *std::move(best);
}

std::int64_t lower_bound(std::span<const Request> requests, std::int64_t alignment) {
  return make_problem(requests, alignment).most_live_bytes;
}

}  // namespace tenon::alloc
