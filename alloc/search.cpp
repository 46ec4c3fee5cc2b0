// Many short tries, each with other priorities, do far better than one long one: a search that went
// wrong early seldom finds its way back.
#include "search.hpp"

#include <random>

#include "packer.hpp"

namespace tenon::alloc {
namespace {

/// A try takes quadratic time, and the greedy placements are close on larger problems.
constexpr std::int64_t most_blocks = 10'000;
/// The limit rises by one with each try, so that a long enough search is complete.
constexpr int first_dead_end_limit = 300;
constexpr double priority_noise = 0.3;

/// The standard fixes this engine's numbers, but not those of its distributions.
class Chance {
 public:
  /// In [0, 1).
  double fraction() { return static_cast<double>(engine_() - 1) / std::minstd_rand::max(); }
  bool coin() { return fraction() < 0.5; }

 private:
  std::minstd_rand engine_;
};

/// Tries take turns at the order: by size, by area, by size again, and by length.
std::vector<double> priorities(std::span<const Block> blocks, int turn, Chance& chance) {
  std::vector<double> result;
  result.reserve(blocks.size());
  for (const Block& block : blocks) {
    const double height = turn % 4 == 3 ? 1 : static_cast<double>(block.bytes);
    const double width = turn % 2 == 0 ? 1 : block.length();
    result.push_back(height * width * (1 + priority_noise * chance.fraction()));
  }
  return result;
}

/// Half of the tries aim at the bound itself, where the lack of room guides the search best.
std::int64_t choose_capacity(std::int64_t bound, std::int64_t best, Chance& chance) {
  if (chance.coin()) return bound;
  return bound + static_cast<std::int64_t>(static_cast<double>(best - bound) * chance.fraction());
}

}  // namespace

Plan improve(const Problem& problem, Plan best, const Budget& budget) {
  std::int64_t least_effort_of_a_try = 0;
  for (const Block& block : problem.blocks) least_effort_of_a_try += block.length();
  if (std::ssize(problem.blocks) > most_blocks || least_effort_of_a_try > budget.effort)
    return best;

  Meter meter(budget);
  Packer packer(problem, meter);
  Chance chance;
  std::int64_t bound = problem.most_live_bytes;
  for (int turn = 0; bound < best.bytes && !meter.exhausted(); ++turn) {
    const Attempt attempt{.capacity = choose_capacity(bound, best.bytes, chance),
                          .priorities = priorities(problem.blocks, turn, chance),
                          .prefers_flush = chance.coin(),
                          .prefers_forced = chance.coin(),
                          .sweeps = turn % 3 == 0,
                          .dead_end_limit = first_dead_end_limit + turn};
    switch (packer.pack(attempt)) {
      case Packer::Outcome::packed: best = packer.plan(); break;
      case Packer::Outcome::impossible: bound = attempt.capacity + 1; break;
      case Packer::Outcome::gave_up: break;
    }
  }
  return best;
}

}  // namespace tenon::alloc
