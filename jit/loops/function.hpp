#pragma once

#include <span>
#include <string>
#include <vector>

#include "loops/stage.hpp"

namespace tenon::jit {

/// A shared axis that is cut into tiles.
struct GridAxis {
  Axis axis;
  Dim tile_number;  ///< A symbol: which tile the current task has.

  Dim tile_count() const { return ceil_divide(axis.extent, axis.tile); }
};

/// How the grid cuts `axis`, or null if it does not.
const GridAxis* find_cut(std::span<const GridAxis> grid, const Axis& axis);

/// A scheduled kernel that no longer refers to its graph: all that code generation needs. Its
/// symbols have canonical names, so kernels that do the same work give equal text.
struct Function {
  /// What the stages' array numbers refer to.
  struct Memory {
    int argument = -1;  ///< Its place among the buffers, or -1 if it is scratch space.
    Dim scratch_offset;
    /// If it is a constant, its size: a load that stays within it needs no mask.
    std::int64_t constant_elements = 0;
  };

  /// Tasks are numbered in row-major order over these. If the stages slide, the last counts the
  /// steps.
  std::vector<GridAxis> grid;
  std::vector<Stage> stages;
  std::vector<Memory> memories;
  std::vector<Dim> parameters;      ///< The symbols whose values are passed at run time.
  std::vector<std::string> faults;  ///< A check's `bits` is its place here.
};

std::string format_as(const Function& function);

}  // namespace tenon::jit
