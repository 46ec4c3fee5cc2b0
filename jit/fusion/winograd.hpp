// Winograd's form of a 3x3 convolution: each tile of the image is transformed, multiplied point by
// point with transformed weights, and transformed back, for a half to a quarter of the products.
#pragma once

#include <optional>

#include "fusion/stage_builder.hpp"
#include "fusion/work.hpp"

namespace tenon::jit {

/// The side of an output tile, 2 or 4, if Winograd's form is expected to beat the direct one.
std::optional<int> winograd_tile(const Node& node);

/// The kernel that computes `conv` by tiles of this side, and stores `result` in `array`. The
/// result is the convolution's own, or an elementwise function of it. The image is channels-last.
///
/// The transforms would spread a NaN or an infinity over its whole tile, so a task that meets one
/// computes its part again directly.
Kernel lower_winograd(const Node& conv, int side, Value result, ArrayId array,
                      Placement& placement);

}  // namespace tenon::jit
