// Contractions of dequantised operands, done on their integers. Each gives an empty Value if the
// operands do not allow that.
#pragma once

#include <tenon/operators/contractions.hpp>

namespace tenon {

Value matmul_on_integers(Value left, Value right);
Value conv_on_integers(Value x, Value weights, const ConvOptions& options);

}  // namespace tenon
