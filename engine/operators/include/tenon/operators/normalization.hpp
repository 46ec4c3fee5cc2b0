// Softmax and the norms. A `gain` or `bias` may be left out by passing an empty Value.
#pragma once

#include <tenon/operators/shapes.hpp>

namespace tenon {

Value softmax(Value x, int axis = -1);
Value log_softmax(Value x, int axis = -1);

/// `x` shifted and scaled to mean 0 and variance 1, with statistics whose axes keep size 1.
struct Standardized {
  Value result;
  Value mean;
  Value inverse_deviation;  ///< `1 / sqrt(variance + epsilon)`.
};
Standardized standardize(Value x, const Axes& axes, double epsilon);

// These normalise over the axes from `first_axis` on. Gain and bias broadcast against `x`.
Value layer_norm(Value x, Value gain, Value bias, int first_axis = -1, double epsilon = 1e-5);
Value rms_norm(Value x, Value gain, int first_axis = -1, double epsilon = 1e-5);

// These take `[batch, channels, ...]`, and vectors with an element for each channel.
Value batch_norm(Value x, Value gain, Value bias, Value mean, Value variance,
                 double epsilon = 1e-5);
Value instance_norm(Value x, Value gain, Value bias, double epsilon = 1e-5);
Value group_norm(Value x, std::int64_t groups, Value gain, Value bias, double epsilon = 1e-5);

}  // namespace tenon
