// The activation functions of neural networks. All keep NaN, and none overflows on the way to a
// result that is representable. `sigmoid` and `tanh` are in elementwise.hpp.
#pragma once

#include <tenon/operators/elementwise.hpp>

namespace tenon {

Value relu(Value x);
Value leaky_relu(Value x, Operand slope);
/// `alpha * (exp(x) - 1)` below zero, and else `x`.
Value elu(Value x, double alpha = 1);
/// The exact form, with erf.
Value gelu(Value x);
/// The approximation that is usually written with tanh.
Value gelu_tanh(Value x);
/// `x * sigmoid(x)`.
Value silu(Value x);
/// `log(1 + exp(x))`.
Value softplus(Value x);
/// `x / (|x| + 1)`.
Value softsign(Value x);
Value mish(Value x);
/// `slope * x + offset`, clipped to lie between 0 and 1.
Value hard_sigmoid(Value x, double slope = 1.0 / 6, double offset = 0.5);
Value hard_swish(Value x);

}  // namespace tenon
