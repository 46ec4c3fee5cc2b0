#include <tenon/operators/activations.hpp>

#include <numbers>

#include "building.hpp"

namespace tenon {

Value relu(Value x) {
  return maximum(x, 0);
}

Value leaky_relu(Value x, Operand slope) {
  return where(x < 0, x * slope, x);
}

Value elu(Value x, double alpha) {
  return where(x < 0, expm1(x) * alpha, x);
}

Value gelu(Value x) {
  const Value share = (erf(x * (1 / std::numbers::sqrt2)) + 1) * 0.5;
  return recorded(x * share, "Gelu", {x}, {{"approximate", Tensor::scalar(false)}});
}

Value gelu_tanh(Value x) {
  // (1 + tanh(y)) / 2 is sigmoid(2 y), which does not cancel where y is negative.
  constexpr double scale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Value share = sigmoid(x * (x * x * (0.044715 * scale) + scale));
  return recorded(x * share, "Gelu", {x}, {{"approximate", Tensor::scalar(true)}});
}

Value silu(Value x) {
  return recorded(x * sigmoid(x), "Swish", {x});
}

Value softplus(Value x) {
  // One choice in the place of relu and abs, so that derivatives at zero follow one side.
  const Value negative = x < 0;
  const Value correction = log1p(exp(where(negative, x, -x)));
  return recorded(where(negative, 0, x) + correction, "Softplus", {x});
}

Value softsign(Value x) {
  return x / (abs(x) + 1);
}

Value mish(Value x) {
  return recorded(x * tanh(softplus(x)), "Mish", {x});
}

Value hard_sigmoid(Value x, double slope, double offset) {
  return clip(x * slope + offset, 0, 1);
}

Value hard_swish(Value x) {
  return recorded(x * hard_sigmoid(x), "HardSwish", {x});
}

}  // namespace tenon
