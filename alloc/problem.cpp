#include "problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace tenon::alloc {
namespace {

std::int64_t checked_sum(std::int64_t left, std::int64_t right) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) throw_arena_overflow();
  return sum;
}

std::vector<Block> make_blocks(std::span<const Request> requests, std::int64_t alignment) {
  if (alignment <= 0 || !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    throw std::invalid_argument(fmt::format("the alignment {} is not a power of two", alignment));
  }
  std::vector<Block> blocks;
  blocks.reserve(requests.size());
  for (int index = 0; index < static_cast<int>(requests.size()); ++index) {
    const auto [lifetime, bytes] = requests[index];
    if (bytes < 0 || lifetime.begin < 0 || lifetime.begin > lifetime.end) {
      throw std::invalid_argument(fmt::format("request {} asks for {} bytes during steps [{}, {})",
                                              index, bytes, lifetime.begin, lifetime.end));
    }
    if (bytes == 0 || lifetime.begin == lifetime.end) continue;
    blocks.push_back({lifetime, checked_sum(bytes, alignment - 1) & -alignment, index});
  }
  return blocks;
}

/// The blocks' numbers, ordered by one end of their lifetimes.
std::vector<int> order_by(std::span<const Block> blocks, int Lifetime::* edge) {
  std::vector<int> order(blocks.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](int block) { return blocks[block].lifetime.*edge; });
  return order;
}

}  // namespace

Problem make_problem(std::span<const Request> requests, std::int64_t alignment) {
  Problem problem{.blocks = make_blocks(requests, alignment), .request_count = requests.size()};
  std::vector<Block>& blocks = problem.blocks;
  const std::vector<int> births = order_by(blocks, &Lifetime::begin);
  const std::vector<int> deaths = order_by(blocks, &Lifetime::end);

  // Only the moments just before a death matter, and of those only the first after a birth: at any
  // other, a subset of the same blocks is live.
  std::int64_t live_bytes = 0;
  auto birth = births.begin();
  for (const int death : deaths) {
    Block& dying = blocks[death];
    const auto first_birth = birth;
    for (; birth != births.end() && blocks[*birth].lifetime.begin < dying.lifetime.end; ++birth) {
      blocks[*birth].lifetime.begin = problem.step_count;
      live_bytes = checked_sum(live_bytes, blocks[*birth].bytes);
    }
    if (birth != first_birth) ++problem.step_count;
    problem.most_live_bytes = std::max(problem.most_live_bytes, live_bytes);
    dying.lifetime.end = problem.step_count;
    live_bytes -= dying.bytes;
  }
  std::ranges::sort(blocks, {}, [](const Block& block) {
    return std::tuple(block.lifetime.begin, -block.length(), block.request);
  });
  return problem;
}

void throw_arena_overflow() {
  throw std::overflow_error("the arena would need 2^63 bytes or more");
}

}  // namespace tenon::alloc
