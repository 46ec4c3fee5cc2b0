// The steps from one stage for each stored value to the kernels that run, in their order.
#pragma once

#include <tenon/machine/target.hpp>

#include "loops/work.hpp"

namespace tenon::jit {

/// Makes one stage of two that visit the same points, so that values pass in registers. This gives
/// a contraction its epilogue, a stage several outputs, and several reductions one pass over their
/// data. Stores that nothing reads any more are dropped.
void merge_stages(LoweredGraph& graph);

/// Cuts a long reduction that has too few results to share among threads into blocks, and adds a
/// stage that joins the blocks' results. The blocks depend on the sizes alone.
void split_long_reductions(LoweredGraph& graph);

/// Adds a stage that copies an operand which a reduction reads over and over, if its vectors do not
/// lie side by side. Constants need none: the scheduler packs them at compile time.
void copy_into_panels(LoweredGraph& graph, const Target& target);

/// Makes one kernel of stages that work on the same rows or columns, so that values pass through
/// the cache a tile at a time. This gives softmax, the norms and attention.
void group_stages(LoweredGraph& graph);

/// Reorders the work if that lowers the most memory that is live at once. Calls keep their order,
/// and nothing moves ahead of one that binds symbols.
void order_for_memory(LoweredGraph& graph);

/// Makes one serial kernel of neighbours that are too small for threads, to save the calls. A small
/// graph thus becomes one function.
void chain_small_kernels(LoweredGraph& graph);

}  // namespace tenon::jit
