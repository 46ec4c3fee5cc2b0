#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <tenon/alloc/plan.hpp>

namespace tenon::alloc {

inline constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

/// A request that takes space, with its size rounded up.
struct Block {
  Lifetime lifetime;
  std::int64_t bytes;
  int request;

  int length() const { return lifetime.end - lifetime.begin; }
};

/// Requests in the form that the planner works on. The steps are renumbered, so that there are no
/// more of them than blocks, and the same pairs of blocks are live together.
struct Problem {
  std::vector<Block> blocks;  ///< By birth, and the longest first among those born together.
  std::size_t request_count = 0;
  int step_count = 0;
  std::int64_t most_live_bytes = 0;
};

/// Throws as `plan` does.
Problem make_problem(std::span<const Request> requests, std::int64_t alignment);

[[noreturn]] void throw_arena_overflow();

}  // namespace tenon::alloc
