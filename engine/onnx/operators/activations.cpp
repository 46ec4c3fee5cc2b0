// Activation functions.
#include "call.hpp"

namespace tenon::importer {
namespace {

Value import_celu(Call& call) {
  const Value x = call.input(0);
  const double alpha = call.real("alpha", 1);
  return where(x < 0, expm1(x / alpha) * alpha, x);
}

Value import_elu(Call& call) {
  return elu(call.input(0), call.real("alpha", 1));
}

Value import_selu(Call& call) {
  return elu(call.input(0), call.real("alpha", 1.6732632423543772)) *
         call.real("gamma", 1.0507009873554805);
}

Value import_gelu(Call& call) {
  return (call.choice("approximate", {"none", "tanh"}) == "tanh" ? gelu_tanh : gelu)(call.input(0));
}

Value import_swish(Call& call) {
  const Value x = call.input(0);
  const double alpha = call.real("alpha", 1);
  return alpha == 1 ? silu(x) : x * sigmoid(x * alpha);
}

/// The activation of the first input, times the second.
Operator gated(Value (*activation)(Call&)) {
  return [=](Call& call) { return activation(call) * call.input(1); };
}

Value import_hard_sigmoid(Call& call) {
  return hard_sigmoid(call.input(0), call.real("alpha", 0.2), call.real("beta", 0.5));
}

Value import_leaky_relu(Call& call) {
  return leaky_relu(call.input(0), call.real("alpha", 0.01));
}

Value import_prelu(Call& call) {
  const Value slope = call.input(1);
  expect(call.opset() >= 7 || product(slope.shape()) == 1,
         "slopes for each channel need opset 7 or later");
  return leaky_relu(call.input(0), slope);
}

Value import_shrink(Call& call) {
  const Value x = call.input(0);
  const Value real = is_float(x.element_type()) ? x : cast(x, f64);
  const double bias = call.real("bias", 0);
  const double limit = call.real("lambd", 0.5);
  const Value unless_low = where(real > limit, real - bias, 0);
  return cast(where(real < -limit, real + bias, unless_low), x.element_type());
}

Value import_thresholded_relu(Call& call) {
  const Value x = call.input(0);
  return where(x > call.real("alpha", 1), x, 0);
}

}  // namespace

OperatorTable activation_operators() {
  return {
      {"Celu", import_celu},
      {"Elu", import_elu},
      {"GeGLU", gated(import_gelu)},
      {"Gelu", import_gelu},
      {"HardSigmoid", import_hard_sigmoid},
      {"HardSwish", unary(hard_swish)},
      {"LeakyRelu", import_leaky_relu},
      {"Mish", unary(mish)},
      {"PRelu", import_prelu},
      {"Relu", unary(relu)},
      {"Selu", import_selu},
      {"Shrink", import_shrink},
      {"Sigmoid", unary(sigmoid)},
      {"Softplus", unary(softplus)},
      {"Softsign", unary(softsign)},
      {"SwiGLU", gated(import_swish)},
      {"Swish", import_swish},
      {"Tanh", unary(tanh)},
      {"ThresholdedRelu", import_thresholded_relu},
  };
}

}  // namespace tenon::importer
