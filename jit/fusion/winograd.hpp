// Winograd's form of a 3x3 or 5x5 convolution: each tile of the image is transformed, multiplied
// point by point with transformed weights, and transformed back, for a half to a quarter of the
// products.
#pragma once

#include <optional>

#include <tenon/machine/target.hpp>

#include "fusion/stage_builder.hpp"
#include "loops/work.hpp"

namespace tenon::jit {

struct WinogradForm {
  int side;  ///< Of an output tile: 2 or 4.
  /// The weights stay 3x3, and are transformed in registers at each use. With few tiles, that costs
  /// less than fetching four times as many.
  bool keeps_weights = false;
};

/// The form that is expected to be fastest, if any beats the direct one.
std::optional<WinogradForm> choose_winograd_form(const Node& node, const Target& target);

/// The kernel that computes `conv` in this form, and stores `result` in `array`. The
/// result is the convolution's own, or an elementwise function of it. The image is channels-last.
///
/// The transforms would spread a NaN or an infinity over its whole tile, so a task that meets one
/// computes its part again directly.
Kernel lower_winograd(const Node& conv, WinogradForm form, Value result, ArrayId array,
                      Placement& placement);

}  // namespace tenon::jit
