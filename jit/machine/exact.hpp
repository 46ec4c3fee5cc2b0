#pragma once

#include "values.hpp"

// Operations with exact results that LLVM lacks, leaves undefined for some operands, or would not
// keep in vectors. Each does as its ScalarOperation says.

namespace tenon::jit::machine {

Values cast(const Values& x, ElementType to);
Values minimum(const Values& a, const Values& b);
Values maximum(const Values& a, const Values& b);
Values divide(const Values& a, const Values& b);

/// On floats, calls the C library for huge quotients, or always without a fused multiply-add.
Values remainder(const Values& a, const Values& b);

Values floor(const Values& x);
Values ceil(const Values& x);
Values round(const Values& x);
Values shift_left(const Values& x, const Values& count);
Values shift_right(const Values& x, const Values& count);

}  // namespace tenon::jit::machine
