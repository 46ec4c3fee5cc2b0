#pragma once

#include <vector>

#include <tenon/alloc/plan.hpp>
#include <tenon/runtime/executable.hpp>

namespace tenon::runtime {

/// A run of steps that needs no news from the data. It ends with a step that binds symbols.
/// Most programs have one.
struct Segment {
  int first_step = 0;
  int end_step = 0;
  /// The slots and the outputs whose sizes become known where it begins.
  std::vector<int> slots;
  std::vector<int> outputs;
  bool is_static = true;  ///< Whether its slots' sizes are.
};

/// What a block's memory plan has in common for all sizes.
struct Layout {
  struct Slot {
    alloc::Lifetime lifetime{};
    Dim bytes;
    std::vector<int> buffers;
  };

  std::vector<Slot> slots;
  /// For each output: its buffer, and those that it overwrites, which use its memory before it.
  std::vector<std::vector<int>> output_tenants;
  std::vector<Segment> segments;
};

/// Runs liveness analysis, and has the result validated.
Layout lay_out(const Block& block);

/// What a segment's slots ask of the planner for the given sizes.
std::vector<alloc::Request> requests(const Layout& layout, const Segment& segment,
                                     const Bindings& sizes);

/// Plans a segment's arena, and has the plan validated. Sizes that never change are planned only
/// once, and so get a longer search.
alloc::Plan plan_arena(const Segment& segment, std::span<const alloc::Request> requests);

/// The bytes between one thread's scratch space and the next's, for a kernel.
std::int64_t scratch_stride(const KernelCall& kernel, const Bindings& sizes);

}  // namespace tenon::runtime
