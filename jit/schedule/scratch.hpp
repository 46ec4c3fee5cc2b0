#pragma once

#include <functional>
#include <map>
#include <span>

#include "loops/function.hpp"
#include "loops/work.hpp"

namespace tenon::jit {

struct Scratch {
  std::map<ArrayId, Dim> offsets;  ///< In bytes, by root array.
  Dim bytes;
};

/// Moves the arrays that only this kernel touches into its per-thread scratch space, where each
/// needs room for one tile only.
Scratch move_to_scratch(Kernel& kernel, std::span<const GridAxis> grid, const Arrays& arrays,
                        const std::function<bool(ArrayId)>& is_private);

/// Whether a kernel may write `store`'s array over the root array `operand`, because it reads each
/// element of that only where it then writes the same element.
bool may_overwrite(const Kernel& kernel, const Stage& stage, const Store& store, ArrayId operand,
                   const Arrays& arrays);

}  // namespace tenon::jit
