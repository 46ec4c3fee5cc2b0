#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tenon/alloc/liveness.hpp>

namespace tenon::alloc {

/// A need for memory. One with no bytes or no steps takes no space.
struct Request {
  Lifetime lifetime;
  std::int64_t bytes;
};

/// Places in one arena.
struct Plan {
  std::vector<std::int64_t> offsets;  ///< For each request.
  std::int64_t bytes = 0;             ///< The size of the arena.
};

/// Gives each request an offset, such that requests that are live at the same step share no byte.
/// Sizes are rounded up to `alignment`, so every offset and the total are multiples of it.
///
/// The result depends on the arguments alone. It is a heuristic, quick enough to run whenever a new
/// shape is bound: best fit by decreasing size, then a few other orders if that misses
/// `lower_bound`. Time grows with the number of requests, and with how many are live together.
///
/// Throws std::overflow_error if the arena's size does not fit in 63 bits, and
/// std::invalid_argument for a negative size, a lifetime that begins below 0 or after its end, or
/// an alignment that is not a power of two.
Plan plan(std::span<const Request> requests, std::int64_t alignment = 64);

/// The most bytes, after rounding to `alignment`, that are live at once. No plan is smaller.
/// Throws as `plan` does.
std::int64_t lower_bound(std::span<const Request> requests, std::int64_t alignment = 64);

}  // namespace tenon::alloc
