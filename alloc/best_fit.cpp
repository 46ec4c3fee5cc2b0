#include <algorithm>

#include "greedy.hpp"
#include "occupancy.hpp"

namespace tenon::alloc {
namespace {

/// How many taken ranges a placement may look at in all, and how many more for each block.
constexpr std::int64_t base_patience = 1'000'000;
constexpr std::int64_t patience_per_block = 16;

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

std::optional<Plan> fit_in_order(const Problem& problem, std::span<const Block> blocks,
                                 std::int64_t ceiling, std::int64_t limit) {
  Occupancy occupancy(problem.step_count);
  Plan result{.offsets = std::vector<std::int64_t>(problem.request_count)};
  std::int64_t patience = base_patience;
  for (const auto& [lifetime, bytes, request] : blocks) {
    const std::span<const ByteRange> taken = occupancy.taken_during(lifetime);
    patience += patience_per_block - std::ssize(taken);
    const std::int64_t offset = best_fit(taken, bytes, ceiling);
    if (bytes > limit - offset || patience < 0) return std::nullopt;
    occupancy.take(lifetime, {offset, offset + bytes});
    result.offsets[request] = offset;
    result.bytes = std::max(result.bytes, offset + bytes);
  }
  return result;
}

std::optional<Plan> fit_largest_first(const Problem& problem, std::int64_t limit, auto measure) {
  std::vector<Block> blocks = problem.blocks;
  std::ranges::stable_sort(blocks, std::greater(), measure);
  return fit_in_order(problem, blocks, 0, limit);
}

}  // namespace

std::optional<Plan> fit_by_size(const Problem& problem, std::int64_t limit) {
  return fit_largest_first(problem, limit, [](const Block& block) { return block.bytes; });
}

std::optional<Plan> fit_by_area(const Problem& problem, std::int64_t limit) {
  return fit_largest_first(problem, limit, [](const Block& block) {
    return static_cast<double>(block.bytes) * block.length();
  });
}

std::optional<Plan> fit_by_birth(const Problem& problem, std::int64_t limit) {
  return fit_in_order(problem, problem.blocks, problem.most_live_bytes, limit);
}

}  // namespace tenon::alloc
