#pragma once

#include <tenon/machine/target.hpp>

#include "loops/function.hpp"
#include "loops/work.hpp"
#include "schedule/weights.hpp"

namespace tenon::jit {

/// A kernel made ready: the function to generate, and the step that calls it.
struct ScheduledKernel {
  Function function;
  runtime::Step step;  ///< Its KernelCall lacks only the function's number.
};

/// Decides how a kernel runs: its loops, register tiles and tasks, the layout of its weights, and
/// which arrays shrink to scratch space. `is_private` says whether no other step touches an array.
ScheduledKernel schedule(Kernel kernel, Arrays& arrays, Weights& weights, const Target& target,
                         const std::function<bool(ArrayId)>& is_private);

}  // namespace tenon::jit
