#pragma once

#include <vector>

#include "loops/function.hpp"
#include "loops/work.hpp"
#include "schedule/register_tile.hpp"

namespace tenon::jit {

/// Cuts a kernel, whose stages have their register tiles, into tasks: sets the tile of each shared
/// axis in every stage, and gives those that are cut, outermost first. The result does not depend
/// on the number of threads, and so neither do the kernel's bits.
std::vector<GridAxis> choose_tasks(Kernel& kernel, const SharedSteps& steps, const Arrays& arrays);

}  // namespace tenon::jit
