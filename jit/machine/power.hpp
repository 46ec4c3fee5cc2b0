#pragma once

#include "values.hpp"

namespace tenon::jit::machine {

/// As ScalarOperation::power. On f64 it calls the C library, unless the exponent is a constant
/// whole number from 1 to 4.
Values power(const Values& base, const Values& exponent);

}  // namespace tenon::jit::machine
