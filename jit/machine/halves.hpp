// Conversions of f16 and bf16, which sit in registers as 16-bit integers.
#pragma once

#include "values.hpp"

namespace tenon::jit::machine {

/// Exactly, to f32.
Values widen_half(const Values& x);
/// From f32 or f64, with one rounding.
Values narrow_to_half(const Values& x, ElementType to);

}  // namespace tenon::jit::machine
