#include <tenon/alloc/plan.hpp>

#include "greedy.hpp"
#include "problem.hpp"
#include "search.hpp"

namespace tenon::alloc {

Plan plan(std::span<const Request> requests, std::int64_t alignment, const Budget& budget) {
  const Problem problem = make_problem(requests, alignment);
  std::optional<Plan> best;
  for (const auto place : {fit_by_size, fit_by_birth, fit_by_area, stack_by_length}) {
    if (auto better = place(problem, best ? best->bytes - 1 : unlimited)) {
      if (better->bytes == problem.most_live_bytes) return *std::move(better);
      best = std::move(better);
    }
  }
  if (!best) throw_arena_overflow();
  return improve(problem, *std::move(best), budget);
}

std::int64_t lower_bound(std::span<const Request> requests, std::int64_t alignment) {
  return make_problem(requests, alignment).most_live_bytes;
}

}  // namespace tenon::alloc
