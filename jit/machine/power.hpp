#pragma once

#include "values.hpp"

namespace tenon::jit::machine {

/// As ScalarOperation::power. On f64 it calls the C library, unless the exponent is a small
/// constant, whole or half.
Values power(const Values& base, const Values& exponent);

}  // namespace tenon::jit::machine
