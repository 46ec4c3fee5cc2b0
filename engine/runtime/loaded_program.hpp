#pragma once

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
};

}  // namespace tenon::runtime
