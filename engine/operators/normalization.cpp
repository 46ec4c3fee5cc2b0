#include <tenon/operators/normalization.hpp>

#include <tenon/operators/movement.hpp>
#include <tenon/operators/reductions.hpp>

#include "building.hpp"

namespace tenon {
namespace {

Value scale_and_shift(Value x, Value gain, Value bias) {
  if (gain) x = x * gain;
  return bias ? x + bias : x;
}

Value scale_and_shift_channels(Value x, Value gain, Value bias) {
  if (gain) gain = along_channels(gain, x);
  return scale_and_shift(x, gain, bias ? along_channels(bias, x) : bias);
}

Value inverse_root_mean_square(Value x, const Axes& axes, double epsilon) {
  return 1 / sqrt(mean(x * x, axes, true) + epsilon);
}

std::pair<const std::string, Tensor> axis_attribute(Value x, int axis) {
  return {"axis", Tensor::scalar(std::int64_t{resolve_axis(axis, x.rank())})};
}

std::pair<const std::string, Tensor> epsilon_attribute(double epsilon) {
  return {"epsilon", Tensor::scalar(epsilon)};
}

}  // namespace

Value softmax(Value x, int axis) {
  const Value weights = exp(x - max(x, {axis}, true));
  return recorded(weights * (1 / sum(weights, {axis}, true)), "Softmax", {x},
                  {axis_attribute(x, axis)});
}

Value log_softmax(Value x, int axis) {
  const Value shifted = x - max(x, {axis}, true);
  return recorded(shifted - log(sum(exp(shifted), {axis}, true)), "LogSoftmax", {x},
                  {axis_attribute(x, axis)});
}

Standardized standardize(Value x, const Axes& axes, double epsilon) {
  const Value centre = mean(x, axes, true);
  const Value centred = x - centre;
  const Value inverse_deviation = inverse_root_mean_square(centred, axes, epsilon);
  return {centred * inverse_deviation, centre, inverse_deviation};
}

Value layer_norm(Value x, Value gain, Value bias, int first_axis, double epsilon) {
  const Value unit = standardize(x, axes_from(x, first_axis), epsilon).result;
  return recorded(scale_and_shift(unit, gain, bias), "LayerNormalization", {x, gain, bias},
                  {axis_attribute(x, first_axis), epsilon_attribute(epsilon)});
}

Value rms_norm(Value x, Value gain, int first_axis, double epsilon) {
  const Value unit = x * inverse_root_mean_square(x, axes_from(x, first_axis), epsilon);
  return recorded(scale_and_shift(unit, gain, {}), "RMSNormalization", {x, gain},
                  {axis_attribute(x, first_axis), epsilon_attribute(epsilon)});
}

Value batch_norm(Value x, Value gain, Value bias, Value mean, Value variance, double epsilon) {
  // The mean is not merged into the bias: x * scale would then cancel against it, and lose digits.
  const Value centred = x - along_channels(mean, x);
  const Value scale = (gain ? Operand(gain) : 1) / sqrt(variance + epsilon);
  return recorded(scale_and_shift_channels(centred, scale, bias), "BatchNormalization",
                  {x, gain, bias, mean, variance}, {epsilon_attribute(epsilon)});
}

Value instance_norm(Value x, Value gain, Value bias, double epsilon) {
  const Value unit = standardize(x, axes_from(x, 2), epsilon).result;
  return recorded(scale_and_shift_channels(unit, gain, bias), "InstanceNormalization",
                  {x, gain, bias}, {epsilon_attribute(epsilon)});
}

Value group_norm(Value x, std::int64_t groups, Value gain, Value bias, double epsilon) {
  expect(groups > 0, "the number of groups must be positive");
  const Dim members = size_along(x, 1) / groups;
  Shape shape = x.shape();
  shape[1] = groups;
  shape.insert(shape.begin() + 2, members);
  const Value grouped = reshape(x, shape);
  const Value unit = standardize(grouped, axes_from(grouped, 2), epsilon).result;
  return recorded(scale_and_shift_channels(reshape(unit, x.shape()), gain, bias),
                  "GroupNormalization", {x, gain, bias},
                  {{"num_groups", Tensor::scalar(groups)}, epsilon_attribute(epsilon)});
}

}  // namespace tenon
