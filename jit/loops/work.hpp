#pragma once

#include <set>
#include <variant>
#include <vector>

#include <tenon/runtime/executable.hpp>

#include "loops/stage.hpp"

namespace tenon::jit {

/// Stages that become one function. It cuts the shared axes into tiles, each a parallel task, and
/// runs every stage in turn on a tile. With no shared axes it is one task.
struct Kernel {
  std::vector<Stage> stages;
  std::vector<Axis> shared;  ///< Each is among the parallel axes of every stage but a prologue.

  /// If it slides, the number of its steps. Each is a task, and takes every stage a few rows
  /// further, so that a window finds its rows in the cache. A thread's first step computes all that
  /// it needs.
  std::optional<Dim> slides{};

  /// It was lowered whole, and is not to be merged, split or grouped.
  bool is_final = false;

  static Kernel of(Stage stage);
};

/// A step that is not generated. Its reads and writes are arrays.
struct Call {
  runtime::Step step;
  /// The graphs of a branch or loop, which have yet to become its blocks.
  std::vector<const Graph*> regions;
};

using Work = std::variant<Kernel, Call>;

/// A graph as arrays and the work that fills them, in an order in which it can run.
struct LoweredGraph {
  Arrays arrays;
  std::vector<Work> work;
};

/// Each once, in order of first use.
std::vector<ArrayId> arrays_read(const Kernel& kernel);
std::vector<ArrayId> arrays_written(const Kernel& kernel);
std::vector<ArrayId> arrays_read(const Work& work);
std::vector<ArrayId> arrays_written(const Work& work);

/// The arrays that own the memory which it reads or writes.
std::set<ArrayId> roots_touched(const Work& work, const Arrays& arrays);
/// For each root array, how many pieces of work touch it.
std::vector<int> count_users(const LoweredGraph& graph);

Dim cycles(const Kernel& kernel);

/// About how many tasks the shared axes allow, given that a register tile is not to be cut.
double possible_tasks(const Kernel& kernel);
/// Whether the kernel has work enough for several threads, but too few tasks to share it evenly.
bool is_short_of_tasks(const Kernel& kernel);

}  // namespace tenon::jit
