#pragma once

#include <functional>

#include "loops/work.hpp"

namespace tenon::jit {

/// What reports say of a kernel, but for its tasks. `is_private` tells the arrays that no other
/// work touches.
StepDescription describe(const Kernel& kernel, const Arrays& arrays,
                         const std::function<bool(ArrayId)>& is_private);

}  // namespace tenon::jit
