// Real numbers as `(integer - zero_point) * scale`.
#pragma once

#include <tenon/operators/contractions.hpp>

namespace tenon {

/// The scale and the zero point broadcast against the integers. The zero point has their type.
struct Quantized {
  Value integers;
  Value scale;
  Value zero_point;
};

/// Rounds halves to even, and saturates.
Value quantize(Value x, Value scale, Value zero_point);
/// As u8, over the range of `x` and 0.
Quantized quantize_dynamically(Value x);
/// Gives the scale's type. `matmul` and `conv` of two such results work on the integers if those
/// are bytes, the scales are constant along the sum, and the sum cannot overflow.
Value dequantize(const Quantized& x);

/// The product of `left - left_zero` and `right - right_zero`, for bytes of either sign, in i32. It
/// is exact on every CPU. A zero point may vary along any axis but the one that is summed.
Value integer_matmul(Value left, Value left_zero, Value right, Value right_zero);
/// The same for a convolution. The image has one zero point, which is also its padding. The weights
/// have one, or one for each feature.
Value integer_conv(Value x, Value x_zero, Value weights, Value weights_zero,
                   const ConvOptions& options = {});

}  // namespace tenon
