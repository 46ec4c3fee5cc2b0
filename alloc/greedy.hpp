// Placements that never take back a choice. Each gives up as soon as the arena would pass `limit`.
#pragma once

#include <optional>

#include "problem.hpp"

namespace tenon::alloc {

// These put one block after another into the smallest gap that holds it. They also give up if so
// many blocks are live together that the time would be quadratic.
std::optional<Plan> fit_by_size(const Problem& problem, std::int64_t limit);
std::optional<Plan> fit_by_area(const Problem& problem, std::int64_t limit);
/// Also fills the arena downwards from the lower bound, which keeps the free space in one piece.
/// It is exact for a chain of layers, where `fit_by_size` can waste a third.
std::optional<Plan> fit_by_birth(const Problem& problem, std::int64_t limit);

/// Fills the arena from the bottom up: the lowest stretch of the skyline takes the longest block
/// that lies within it. Crowds do not slow it.
std::optional<Plan> stack_by_length(const Problem& problem, std::int64_t limit);

}  // namespace tenon::alloc
