#pragma once

#include "problem.hpp"

namespace tenon::alloc {

/// The smallest plan that a search finds within the budget, or `best` if it finds none smaller.
Plan improve(const Problem& problem, Plan best, const Budget& budget);

}  // namespace tenon::alloc
