#pragma once

#include <functional>

#include "loops/stage.hpp"

namespace tenon::jit {

/// Has a scheduled contraction ask early for the data that it would otherwise wait for: what its
/// epilogue reads and writes, and the rows of its next register tile. `is_distant` says which
/// arrays may lie outside this core's caches.
void prefetch_activations(Stage& stage, const std::function<bool(ArrayId)>& is_distant);

}  // namespace tenon::jit
