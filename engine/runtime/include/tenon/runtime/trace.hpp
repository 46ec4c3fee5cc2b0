// Watching a compiled program at work, for the tools that check it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <tenon/runtime/executable.hpp>
#include <tenon/shape_binder.hpp>

namespace tenon::runtime {

struct StepTrace {
  struct Result {
    int value;  ///< Its id in the optimised graph.
    Tensor tensor;
  };

  /// Copies, in row-major order, of what the step has left in memory.
  std::vector<Result> results;
  /// An earlier step whose result this one has changed, although a later one still reads it.
  std::optional<int> overwritten_step;
};

/// Runs the outermost steps one at a time, in their planned memory. Reports each in order, with the
/// sizes that are known after it.
void trace(const Program& program, const Tensors& inputs,
           const std::function<void(const StepTrace&, const ShapeBinder&)>& report);

/// What the program was made of.
const Executable& executable_of(const Program& program);
const Linkage& linkage_of(const Program& program);

}  // namespace tenon::runtime
