#pragma once

#include <span>

#include "codegen/tile_emitter.hpp"
#include "loops/function.hpp"

namespace tenon::jit {

/// Emits a stage's loops over the tile of the `grid` that the current task has.
void emit_stage(Emission& emission, const Stage& stage, std::span<const GridAxis> grid);

}  // namespace tenon::jit
