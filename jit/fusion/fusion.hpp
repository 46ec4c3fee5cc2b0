// The three ways in which stages come together, from the closest to the loosest.
#pragma once

#include "fusion/work.hpp"

namespace tenon::jit {

/// Makes one stage of two that visit the same points, so that values pass in registers. This gives
/// a contraction its epilogue, a stage several outputs, and several reductions one pass over their
/// data. Stores that nothing reads any more are dropped.
void merge_stages(LoweredGraph& graph);

/// Makes one kernel of stages that work on the same rows or columns, so that values pass through
/// the cache a tile at a time. This gives softmax, the norms and attention.
void group_stages(LoweredGraph& graph);

/// Makes one serial kernel of neighbours that are too small for threads, to save the calls. A small
/// graph thus becomes one function.
void chain_small_kernels(LoweredGraph& graph);

}  // namespace tenon::jit
