#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <tenon/alloc/liveness.hpp>
#include <tenon/alloc/plan.hpp>

// These checks share no code with the analyses that they check, or they could not catch their
// faults. Each describes the first fault that it finds, and returns nothing if there is none.

namespace tenon::alloc {

/// Checks that every request is aligned, lies inside the arena, and shares no byte with another
/// that is live at the same step. Takes O(n log n) time.
std::optional<std::string> find_fault(std::span<const Request> requests, const Plan& plan,
                                      std::int64_t alignment = 64);

/// Replays the steps. Every use must fall inside its slot's lifetime, every read must find its own
/// buffer in the slot, a step may replace its own operand only by an overwrite that it offered, and
/// the `kept` buffers must survive to the end.
std::optional<std::string> find_fault(std::span<const StepUse> steps, std::span<const int> kept,
                                      const Liveness& liveness);

}  // namespace tenon::alloc
