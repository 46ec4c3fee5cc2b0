#pragma once

#include <oneapi/tbb/task_arena.h>

#include <map>

#include <tenon/runtime/executable.hpp>

#include "layout.hpp"

namespace tenon::runtime {

/// All that the Contexts of one Program share.
struct LoadedProgram {
  LoadedProgram(Executable compiled, Linkage linked);

  Executable executable;
  Linkage linkage;
  std::map<const Block*, Layout> layouts;
  /// Starts no thread until something runs in it. Any number of Contexts may enter it at once.
  mutable tbb::task_arena threads;
};

}  // namespace tenon::runtime
