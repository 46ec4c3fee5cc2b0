#pragma once

#include <functional>

#include "loops/work.hpp"

namespace tenon::jit {

/// Tries to make `next` a part of `earlier`. If it says no, it has changed nothing.
using Join = std::function<bool(Kernel& earlier, const Kernel& next)>;

/// Offers each kernel to those that write what it reads, and then to those that read the same,
/// the largest arrays first, as long as the two can be brought together in the order of work.
void join_kernels(LoweredGraph& graph, const Join& join);

}  // namespace tenon::jit
