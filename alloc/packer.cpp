#include "packer.hpp"

#include <numeric>

namespace tenon::alloc {
namespace {

constexpr std::int64_t effort_between_questions = 1 << 16;
/// The share of a step's blame that lasts from one try to the next.
constexpr double blame_kept = 0.9;

Lifetime hull(Lifetime first, Lifetime second) {
  return {std::min(first.begin, second.begin), std::max(first.end, second.end)};
}

/// Neighbours count, since they are a valley's sides.
bool touches(Lifetime first, Lifetime second) {
  return first.begin <= second.end && second.begin <= first.end;
}

}  // namespace

bool Meter::exhausted() {
  if (!stopped_ && budget_.should_stop && spent_ >= next_question_) {
    next_question_ = spent_ + effort_between_questions;
    stopped_ = budget_.should_stop();
  }
  return stopped_ || spent_ >= budget_.effort;
}

Packer::Packer(const Problem& problem, Meter& meter)
    : problem_(problem),
      meter_(meter),
      first_born_(problem.step_count + 1),
      blame_(problem.step_count),
      supplies_(problem.step_count + 1) {
  for (const Block& block : problem.blocks) ++first_born_[block.lifetime.begin + 1];
  std::partial_sum(first_born_.begin(), first_born_.end(), first_born_.begin());
}

Packer::Outcome Packer::pack(const Attempt& attempt) {
  attempt_ = &attempt;
  reset();
  for (int dead_ends = 0; unplaced_count_ > 0;) {
    if (meter_.exhausted() || dead_ends > attempt.dead_end_limit) return Outcome::gave_up;
    const Valley valley = tightest_valley();
    if (advance(valley)) continue;
    if (!retreat(valley.span)) return Outcome::impossible;
    ++dead_ends;
  }
  return Outcome::packed;
}

Plan Packer::plan() const {
  Plan result{.offsets = std::vector<std::int64_t>(problem_.request_count)};
  for (std::size_t index = 0; index < offsets_.size(); ++index) {
    const Block& block = problem_.blocks[index];
    result.offsets[block.request] = offsets_[index];
    result.bytes = std::max(result.bytes, offsets_[index] + block.bytes);
  }
  return result;
}

void Packer::reset() {
  columns_.assign(problem_.step_count + 1, {});
  offsets_.assign(problem_.blocks.size(), nowhere);
  bans_.assign(problem_.blocks.size(), nowhere);
  moves_.clear();
  unplaced_count_ = 0;
  for (int block = 0; block < std::ssize(problem_.blocks); ++block) count_unplaced(block, 1);
  for (double& blame : blame_) blame *= blame_kept;
}

void Packer::count_unplaced(int block, int change) {
  const auto [lifetime, bytes, request] = problem_.blocks[block];
  for (int step = lifetime.begin; step < lifetime.end; ++step) {
    columns_[step].unplaced_bytes += change * bytes;
    if (step > lifetime.begin) columns_[step].links += change;
  }
  unplaced_count_ += change;
  first_open_ = std::min(first_open_, lifetime.begin);
  meter_.spend(lifetime.end - lifetime.begin);
}

void Packer::level(Lifetime span, std::int64_t floor) {
  for (int step = span.begin; step < span.end; ++step) columns_[step].floor = floor;
}

/// The bytes that may still be lost at a step.
std::int64_t Packer::slack(int step) const {
  return attempt_->capacity - columns_[step].floor - columns_[step].unplaced_bytes;
}

/// How likely a place is to fail. To fail early is to fail cheaply.
double Packer::pressure(double blame, std::int64_t room) const {
  return (blame + 1) / (static_cast<double>(room) + 0.01 * static_cast<double>(attempt_->capacity));
}

Packer::Valley Packer::tightest_valley() {
  while (columns_[first_open_].unplaced_bytes == 0) ++first_open_;
  int horizon = problem_.step_count;
  int end = first_open_;
  Valley tightest{};
  double highest_pressure = 0;
  for (int begin = end; begin < horizon; begin = end) {
    const std::int64_t floor = columns_[begin].floor;
    std::int64_t least_slack = unlimited;
    double blame = 0;
    do {
      least_slack = std::min(least_slack, slack(end));
      blame = std::max(blame, blame_[end]);
      ++end;
    } while (columns_[end].links > 0 && columns_[end].floor == floor);
    if (columns_[begin].unplaced_bytes == 0) continue;
    // Where no unplaced block crosses, the two sides are separate problems, as if behind a wall.
    const Valley valley{{begin, end},
                        floor,
                        columns_[begin].links > 0 ? columns_[begin - 1].floor : attempt_->capacity,
                        columns_[end].links > 0 ? columns_[end].floor : attempt_->capacity};
    if (valley.rim() < floor || pressure(blame, least_slack) <= highest_pressure) continue;
    highest_pressure = pressure(blame, least_slack);
    tightest = valley;
    if (attempt_->sweeps) horizon = end;
  }
  meter_.spend(end - first_open_);
  return tightest;
}

/// Makes one move in the valley. Returns false at a dead end.
bool Packer::advance(const Valley& valley) {
  const std::int64_t least_loss = survey(valley);
  if (!has_room(valley, least_loss)) return false;
  if (candidates_.empty()) {
    moves_.push_back({Move::Kind::fill, valley, valley.span});
    level(valley.span, valley.rim());
    return true;
  }
  const int block = best_candidate(valley, tightest_step(valley, least_loss));
  const auto [lifetime, bytes, request] = problem_.blocks[block];
  moves_.push_back({Move::Kind::place, valley, lifetime, block, bans_[block]});
  offsets_[block] = valley.floor;
  count_unplaced(block, -1);
  level(lifetime, valley.floor + bytes);
  return true;
}

/// Finds the valley's candidates and supplies. Returns the fewest bytes that are lost at a step
/// where no block sits on the floor.
std::int64_t Packer::survey(const Valley& valley) {
  const auto [begin, end] = valley.span;
  meter_.spend(end - begin + first_born_[end] - first_born_[begin]);
  candidates_.clear();
  std::fill(supplies_.begin() + begin, supplies_.begin() + end + 1, Supply{});
  std::int64_t least_loss = valley.rim() - valley.floor;
  for (int block = first_born_[begin]; block < first_born_[end]; ++block) {
    const auto [lifetime, bytes, request] = problem_.blocks[block];
    if (offsets_[block] != nowhere || lifetime.end > end) continue;
    supplies_[lifetime.begin].bytes += bytes;
    supplies_[lifetime.end].bytes -= bytes;
    if (bans_[block] == valley.floor) continue;
    ++supplies_[lifetime.begin].candidates;
    --supplies_[lifetime.end].candidates;
    candidates_.push_back(block);
    least_loss = std::min(least_loss, bytes);
  }
  for (int step = begin + 1; step < end; ++step) {
    supplies_[step].bytes += supplies_[step - 1].bytes;
    supplies_[step].candidates += supplies_[step - 1].candidates;
  }
  return least_loss;
}

/// Blames the first step whose unplaced blocks cannot fit any more.
bool Packer::has_room(const Valley& valley, std::int64_t least_loss) {
  for (int step = valley.span.begin; step < valley.span.end; ++step) {
    const std::int64_t above_rim = columns_[step].unplaced_bytes - supplies_[step].bytes;
    if (above_rim > attempt_->capacity - valley.rim() ||
        (supplies_[step].candidates == 0 && slack(step) < least_loss)) {
      ++blame_[step];
      return false;
    }
  }
  return true;
}

int Packer::tightest_step(const Valley& valley, std::int64_t least_loss) const {
  const auto urgency = [&](int step) {
    if (!attempt_->prefers_forced) return pressure(blame_[step], slack(step));
    const bool must_be_covered = slack(step) < least_loss;
    return must_be_covered ? 1.0 / supplies_[step].candidates : -static_cast<double>(slack(step));
  };
  int tightest = -1;
  double highest_urgency = 0;
  for (int step = valley.span.begin; step < valley.span.end; ++step) {
    if (supplies_[step].candidates == 0) continue;
    if (tightest >= 0 && urgency(step) <= highest_urgency) continue;
    highest_urgency = urgency(step);
    tightest = step;
  }
  return tightest;
}

int Packer::best_candidate(const Valley& valley, int step) const {
  const auto merit = [&](int block) {
    const auto [lifetime, bytes, request] = problem_.blocks[block];
    if (step < lifetime.begin || step >= lifetime.end) return 0.0;
    if (!attempt_->prefers_flush) return attempt_->priorities[block];
    const std::int64_t top = valley.floor + bytes;
    int flush_edges = 0;
    if (lifetime.begin == valley.span.begin) flush_edges += top == valley.left ? 2 : 1;
    if (lifetime.end == valley.span.end) flush_edges += top == valley.right ? 2 : 1;
    return attempt_->priorities[block] * (1 + flush_edges * flush_edges);
  };
  return std::ranges::max(candidates_, {}, merit);
}

/// Takes moves back, as far as the last placement that bears on the `conflict`, and bans that one.
/// Other choices elsewhere would only meet the same conflict. Returns false if there is none.
bool Packer::retreat(Lifetime conflict) {
  for (; !moves_.empty(); moves_.pop_back()) {
    Move& move = moves_.back();
    level(move.span, move.valley.floor);
    if (move.kind == Move::Kind::place) {
      offsets_[move.block] = nowhere;
      count_unplaced(move.block, 1);
    } else if (move.kind == Move::Kind::ban) {
      bans_[move.block] = move.earlier_ban;
    }
    if (!touches(move.span, conflict)) continue;
    if (move.kind == Move::Kind::place) {
      move.kind = Move::Kind::ban;
      move.conflict = conflict;
      bans_[move.block] = move.valley.floor;
      return true;
    }
    if (move.kind == Move::Kind::ban) conflict = hull(conflict, move.conflict);
    conflict = hull(conflict, move.valley.span);
  }
  return false;
}

}  // namespace tenon::alloc
