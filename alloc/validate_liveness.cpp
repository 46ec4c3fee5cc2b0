#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include <tenon/alloc/validate.hpp>

namespace tenon::alloc {
namespace {

using Fault = std::optional<std::string>;
constexpr int none = -1;

/// Tracks which buffer each slot holds as the steps go by.
class Replay {
 public:
  explicit Replay(const Liveness& liveness)
      : liveness_(liveness),
        slots_(liveness.lifetimes.size()),
        is_started_(liveness.slot_of.size()) {}

  /// Comes first: the other functions rely on every used buffer having a slot.
  Fault check_lifetimes(std::span<const StepUse> steps) const {
    for (int step = 0; step < std::ssize(steps); ++step) {
      for (const auto* buffers : {&steps[step].reads, &steps[step].writes}) {
        for (const int buffer : *buffers) {
          if (Fault fault = check_use(buffer, step)) return fault;
        }
      }
    }
    return std::nullopt;
  }

  /// Puts in place the buffers that are read before any step writes them.
  Fault fill_beforehand(std::span<const StepUse> steps) {
    std::vector<bool> is_written(is_started_.size());
    for (const StepUse& use : steps) {
      for (const int buffer : use.reads) {
        if (is_written[buffer]) continue;
        if (Fault fault = check_use(buffer, 0)) return fault;
        slot(buffer).occupant = buffer;
        is_started_[buffer] = true;
      }
      for (const int buffer : use.writes) is_written[buffer] = true;
    }
    return std::nullopt;
  }

  Fault read(int buffer, int step) {
    slot(buffer).read_at = step;
    return check_intact(buffer, step);
  }

  Fault write(int buffer, int step, std::span<const Overwrite> offers) {
    Slot& target = slot(buffer);
    const auto is_this_overwrite = [&](Overwrite offer) {
      return offer.result == buffer && offer.operand == target.occupant;
    };
    if (is_started_[buffer]) {
      // It may write only a part, so the earlier parts must still be there.
      if (Fault fault = check_intact(buffer, step)) return fault;
    } else if (target.written_at == step) {
      return fmt::format("step {} writes both buffers {} and {} to one slot", step, target.occupant,
                         buffer);
    } else if (target.read_at == step && std::ranges::none_of(offers, is_this_overwrite)) {
      return fmt::format("step {} did not offer to write buffer {} over its operand, buffer {}",
                         step, buffer, target.occupant);
    }
    target.occupant = buffer;
    target.written_at = step;
    is_started_[buffer] = true;
    return std::nullopt;
  }

  Fault check_kept(int buffer, int last_step) {
    if (!is_known(buffer)) return fmt::format("the kept buffer {} does not exist", buffer);
    if (!is_started_[buffer]) return std::nullopt;
    if (Fault fault = check_use(buffer, last_step)) return fault;
    if (slot(buffer).occupant == buffer) return std::nullopt;
    return fmt::format("the kept buffer {} is lost to buffer {}", buffer, slot(buffer).occupant);
  }

 private:
  struct Slot {
    int occupant = none;
    int read_at = none;
    int written_at = none;
  };

  bool is_known(int buffer) const { return buffer >= 0 && buffer < std::ssize(is_started_); }
  Slot& slot(int buffer) { return slots_[liveness_.slot_of[buffer]]; }

  Fault check_use(int buffer, int step) const {
    const int number = is_known(buffer) ? liveness_.slot_of[buffer] : none;
    if (number < 0 || number >= std::ssize(slots_)) {
      return fmt::format("buffer {} is needed at step {}, but has no slot", buffer, step);
    }
    const auto [begin, end] = liveness_.lifetimes[number];
    if (begin <= step && step < end) return std::nullopt;
    return fmt::format("buffer {} is needed at step {}, outside its slot's lifetime [{}, {})",
                       buffer, step, begin, end);
  }

  Fault check_intact(int buffer, int step) {
    if (slot(buffer).occupant == buffer) return std::nullopt;
    return fmt::format("step {} needs buffer {}, but its slot holds buffer {}", step, buffer,
                       slot(buffer).occupant);
  }

  const Liveness& liveness_;
  std::vector<Slot> slots_;
  std::vector<bool> is_started_;
};

}  // namespace

std::optional<std::string> find_fault(std::span<const StepUse> steps, std::span<const int> kept,
                                      const Liveness& liveness) {
  Replay replay(liveness);
  if (Fault fault = replay.check_lifetimes(steps)) return fault;
  if (Fault fault = replay.fill_beforehand(steps)) return fault;
  const int step_count = static_cast<int>(steps.size());
  for (int step = 0; step < step_count; ++step) {
    for (const int buffer : steps[step].reads) {
      if (Fault fault = replay.read(buffer, step)) return fault;
    }
    for (const int buffer : steps[step].writes) {
      if (Fault fault = replay.write(buffer, step, steps[step].overwrites)) return fault;
    }
  }
  for (const int buffer : kept) {
    if (Fault fault = replay.check_kept(buffer, step_count - 1)) return fault;
  }
  return std::nullopt;
}

}  // namespace tenon::alloc
