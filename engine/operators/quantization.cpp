#include <tenon/operators/quantization.hpp>

#include <algorithm>

#include <tenon/operators.hpp>

#include "building.hpp"

namespace tenon {
namespace {

/// Bytes, and their zero point as i32.
struct Bytes {
  Value bytes;
  Value zero;
  bool has_offset;  ///< Unless the zero point is known to be 0.
};

/// The same differences, in the type that the contractions want on that side: u8 times i8.
Bytes as_type(Value bytes, Value zero, ElementType type) {
  expect(is_integer(bytes.element_type()) && size_of(bytes.element_type()) == 1 &&
             zero.element_type() == bytes.element_type(),
         "bytes and a zero point of their type are needed, but {} and {} were given", bytes.type(),
         zero.type());
  const int shift = bytes.element_type() == type ? 0 : type == u8 ? 128 : -128;
  const Tensor* known = zero.constant();
  const bool has_offset =
      !known || std::ranges::any_of(std::views::iota(std::int64_t{0}, known->size()),
                                    [&](std::int64_t k) { return known->at<int>(k) != -shift; });
  return {shift == 0 ? bytes : cast(cast(bytes, u8) ^ 128, type), cast(zero, i32) + shift,
          has_offset};
}

Value differences(Value integers, Value zero_point) {
  return cast(integers, i32) - cast(zero_point, i32);
}

}  // namespace

Value quantize(Value x, Value scale, Value zero_point) {
  expect(is_integer(zero_point.element_type()), "a zero point must be an integer, not {}",
         zero_point.type());
  const Value steps = round(x / scale) + cast(zero_point, x.element_type());
  return recorded(cast(steps, zero_point.element_type()), "QuantizeLinear", {x, scale, zero_point});
}

Quantized quantize_dynamically(Value x) {
  const Value low = minimum(min(x, axes_from(x)), 0);
  const Value high = maximum(max(x, axes_from(x)), 0);
  const Value scale = where(equal(low, high), 1, (high - low) / 255);
  const Value zero_point = cast(round(-low / scale), u8);
  return {quantize(x, scale, zero_point), scale, zero_point};
}

Value dequantize(const Quantized& x) {
  expect(is_integer(x.integers.element_type()), "{} holds no integers", x.integers.type());
  const Value steps = cast(differences(x.integers, x.zero_point), x.scale.element_type());
  return recorded(steps * x.scale, "DequantizeLinear", {x.integers, x.scale, x.zero_point});
}

Value integer_matmul(Value left, Value left_zero, Value right, Value right_zero) {
  if (left.rank() == 1) {
    return squeeze(integer_matmul(unsqueeze(left, {0}), left_zero, right, right_zero),
                   {right.rank() == 1 ? -1 : -2});
  }
  if (right.rank() == 1)
    return squeeze(integer_matmul(left, left_zero, unsqueeze(right, {1}), right_zero), {-1});
  const Bytes a = as_type(left, left_zero, u8);
  const Bytes b = as_type(right, right_zero, i8);
  Value sums = matmul(a.bytes, b.bytes);
  if (a.has_offset) sums = sums - a.zero * sum(cast(b.bytes, i32), {-2}, true);
  if (b.has_offset) sums = sums - b.zero * sum(differences(a.bytes, a.zero), {-1}, true);
  return sums;
}

Value integer_conv(Value x, Value x_zero, Value weights, Value weights_zero,
                   const ConvOptions& options) {
  expect(weights.rank() == x.rank() && x.rank() > 2, "weights of {} do not suit {}", weights.type(),
         x.type());
  const Bytes image = as_type(x, reshape(x_zero, {}), u8);
  const Bytes filters = as_type(weights, weights_zero, i8);
  const Value filters_zero = along_axis(flatten(filters.zero), 0, x.rank());
  const Dim depth = product(std::span(weights.shape()).subspan(1));

  // Narrow groups have too few channels to fill a word, and sums this short are exact in f32.
  if (options.groups > 1 && provably_at_most(depth * 255 * 255, 1 << 24)) {
    return cast(conv(cast(differences(image.bytes, image.zero), f32),
                     cast(differences(filters.bytes, filters_zero), f32), {}, options),
                i32);
  }

  const auto on_all_axes = [&](Shape pads) {
    pads.insert(pads.begin(), std::max<std::int64_t>(x.rank() - std::ssize(pads), 0), 0);
    return pads;
  };
  const Value padded = pad(image.bytes, on_all_axes(options.pads_before),
                           on_all_axes(options.pads_after), cast(image.zero, u8));
  const ConvOptions unpadded{options.strides, options.dilations, {}, {}, options.groups};
  Value sums = conv(padded, filters.bytes, {}, unpadded);
  if (image.has_offset) {
    const Value totals = sum(cast(filters.bytes, i32), axes_from(weights, 1), true);
    sums = sums - image.zero * swap_axes(totals, 0, 1);
  }
  if (filters.has_offset) {
    Shape shape = weights.shape();
    if (options.groups == 1) shape[0] = 1;
    const Value totals =
        conv(padded, broadcast(Operand(1).like(filters.bytes), shape), {}, unpadded);
    sums = sums -
           swap_axes(filters_zero, 0, 1) * (totals - image.zero * dimension(x.graph(), depth, i32));
  }
  return sums;
}

}  // namespace tenon
