#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "problem.hpp"

namespace tenon::alloc {

/// Counts the search's effort against a budget.
class Meter {
 public:
  explicit Meter(const Budget& budget) : budget_(budget) {}

  void spend(std::int64_t effort) { spent_ += effort; }
  /// Once true, it stays so.
  bool exhausted();

 private:
  const Budget& budget_;
  std::int64_t spent_ = 0;
  std::int64_t next_question_ = 0;
  bool stopped_ = false;
};

/// What varies from one try at a packing to the next.
struct Attempt {
  std::int64_t capacity;
  std::vector<double> priorities;  ///< For each block. The highest is tried first.
  /// Favours blocks that line up with the sides of their valley.
  bool prefers_flush;
  /// Branches where the fewest blocks can go, and not where earlier tries failed.
  bool prefers_forced;
  /// Works from the first steps to the last, which makes each move cheap.
  bool sweeps;
  int dead_end_limit;
};

/// A depth-first search for a placement within a given capacity.
///
/// It fills the arena from the bottom up, under a skyline. Any plan can be lowered until each block
/// rests on another, so it is enough to decide, for a valley of the skyline and a block that lies
/// within it, whether the block sits on the valley's floor. A valley that no block is left for is
/// filled up to its rim, and that space is lost.
class Packer {
 public:
  enum class Outcome : std::uint8_t { packed, impossible, gave_up };

  Packer(const Problem& problem, Meter& meter);

  Outcome pack(const Attempt& attempt);
  /// The plan, after `pack` has succeeded.
  Plan plan() const;

 private:
  static constexpr std::int64_t nowhere = -1;

  /// What is known of one step of the problem.
  struct Column {
    std::int64_t floor = 0;
    std::int64_t unplaced_bytes = 0;
    int links = 0;  ///< The unplaced blocks that are live here and at the step before.
  };

  /// A level stretch of the skyline that no unplaced block leaves, except over higher ground.
  struct Valley {
    Lifetime span;
    std::int64_t floor;
    std::int64_t left;  ///< The height of the ground beside it.
    std::int64_t right;

    std::int64_t rim() const { return std::min(left, right); }
  };

  /// Of the unplaced blocks that lie within a valley, those that are live at one step.
  struct Supply {
    std::int64_t bytes = 0;
    int candidates = 0;  ///< How many are not banned from the floor.
  };

  struct Move {
    enum class Kind : std::uint8_t { place, ban, fill };

    Kind kind;
    Valley valley;
    Lifetime span;  ///< The steps that it changed.
    int block = -1;
    std::int64_t earlier_ban = nowhere;
    Lifetime conflict{};  ///< For a ban: the steps that made placing the block fail.
  };

  void reset();
  void count_unplaced(int block, int change);
  void level(Lifetime span, std::int64_t floor);
  std::int64_t slack(int step) const;
  double pressure(double blame, std::int64_t room) const;

  Valley tightest_valley();
  bool advance(const Valley& valley);
  std::int64_t survey(const Valley& valley);
  bool has_room(const Valley& valley, std::int64_t least_loss);
  int tightest_step(const Valley& valley, std::int64_t least_loss) const;
  int best_candidate(const Valley& valley, int step) const;
  bool retreat(Lifetime conflict);

  const Problem& problem_;
  Meter& meter_;
  std::vector<int> first_born_;  ///< For each step, the first block that is born then or later.
  std::vector<double> blame_;    ///< For each step, the dead ends met there. It outlasts a try.

  const Attempt* attempt_ = nullptr;
  std::vector<Column> columns_;
  std::vector<std::int64_t> offsets_;  ///< For each block.
  std::vector<std::int64_t> bans_;     ///< For each block, a floor that it must not sit on.
  std::vector<Move> moves_;
  std::size_t unplaced_count_ = 0;
  int first_open_ = 0;  ///< No block is unplaced before this step.

  // Of the valley last surveyed.
  std::vector<int> candidates_;
  std::vector<Supply> supplies_;
};

}  // namespace tenon::alloc
