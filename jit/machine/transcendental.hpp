#pragma once

#include "values.hpp"

// Functions of f32 and f64, within 4 ULP of the exact result for every argument. NaN and infinity
// come out where the C library gives them.

namespace tenon::jit::machine {

Values exp(const Values& x);
Values expm1(const Values& x);
Values sigmoid(const Values& x);
Values log(const Values& x);
Values log1p(const Values& x);
Values tanh(const Values& x);
Values erf(const Values& x);

/// These call the C library for arguments beyond a million.
Values sin(const Values& x);
Values cos(const Values& x);

// Shorter forms on f64 values, with a relative error under 1e-10: the halves of an f32 power.
Values rough_exp(const Values& x);
Values rough_log(const Values& x);

/// tanh for `x >= 0`, by way of the exponential.
Values tanh_from_exp(const Values& x);

}  // namespace tenon::jit::machine
