#pragma once

#include <cstdint>
#include <functional>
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

/// Little enough to spend whenever a new shape is bound.
inline constexpr std::int64_t quick_effort = 100'000;
/// For a plan that is made once and kept.
inline constexpr std::int64_t thorough_effort = 20'000'000;

/// How long to search for a smaller arena. None of it is spent once a plan meets `lower_bound`.
struct Budget {
  /// A count of the search's steps, each a look at one request or at one moment. 0 means no search.
  std::int64_t effort = quick_effort;
  /// If given, it is asked now and then, and ends the search early by returning true.
  std::function<bool()> should_stop{};
};

/// Gives each request an offset, such that requests that are live at the same step share no byte.
/// Sizes are rounded up to `alignment`, so every offset and the total are multiples of it.
///
/// It tries a few greedy placements, in time close to linear, and if they all miss `lower_bound` it
/// searches within the budget. The result depends on the arguments alone, and more effort never
/// gives a larger arena.
///
/// Throws std::overflow_error if the arena's size does not fit in 63 bits, and
/// std::invalid_argument for a negative size, a lifetime that begins below 0 or after its end, or
/// an alignment that is not a power of two.
Plan plan(std::span<const Request> requests, std::int64_t alignment = 64,
          const Budget& budget = {});

/// The most bytes, after rounding to `alignment`, that are live at once. No plan is smaller.
/// Throws as `plan` does.
std::int64_t lower_bound(std::span<const Request> requests, std::int64_t alignment = 64);

}  // namespace tenon::alloc
