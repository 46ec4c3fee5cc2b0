#pragma once

#include <span>
#include <vector>

namespace tenon::alloc {

/// A step's offer to put `result` in the space of `operand`. The caller guarantees that the two
/// have the same size, and that the step is correct when they have the same address.
struct Overwrite {
  int result;
  int operand;
};

/// The buffers that one step touches, by number. A view is the same buffer as its source. Several
/// steps may write one buffer, as the parts of a concatenation do.
struct StepUse {
  std::vector<int> reads;
  std::vector<int> writes;
  std::vector<Overwrite> overwrites;  ///< In order of preference.
};

/// The steps [begin, end).
struct Lifetime {
  int begin;
  int end;

  friend bool operator==(Lifetime, Lifetime) = default;
};

/// A slot is a piece of memory. Buffers joined by overwrites take turns in one slot.
struct Liveness {
  std::vector<int> slot_of;         ///< For each buffer; -1 if no step touches it.
  std::vector<Lifetime> lifetimes;  ///< For each slot, in order of first use.
};

/// Finds each buffer's slot and each slot's lifetime, in linear time.
///
/// A buffer lives from its first write to its last use. One that is read before any step has
/// written it is taken to be filled beforehand, and lives from step 0. The `kept` buffers live to
/// the end and are never overwritten.
///
/// An overwrite is taken only if the step is the first to write the result, the step reads the
/// operand for the last time and does not write it, and neither is already part of another
/// overwrite at that step.
///
/// Throws std::out_of_range for a buffer number outside [0, buffer_count).
Liveness analyse_liveness(int buffer_count, std::span<const StepUse> steps,
                          std::span<const int> kept);

}  // namespace tenon::alloc
