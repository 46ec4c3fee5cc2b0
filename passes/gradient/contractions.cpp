// The derivatives of a product or a convolution are products and convolutions again.
#include <algorithm>

#include "gradient/rules.hpp"

namespace tenon::derivative {
namespace {

/// The batch and the channels come before a convolution's spatial axes.
constexpr int leading_axes = 2;

Value with_rank(Value x, int rank) {
  return reshape(x, with_leading_ones(x.shape(), rank));
}

/// Makes the batch axes in `folded` part of the matrices' rows, and leaves them with size 1.
Value fold_into_rows(Value x, const Axes& folded) {
  const int row_axis = x.rank() - 2;
  Axes order = axes_from(x);
  std::stable_partition(order.begin(), order.begin() + row_axis,
                        [&](int axis) { return !std::ranges::contains(folded, axis); });
  Shape shape = x.shape();
  for (const int axis : folded) shape[row_axis] = shape[row_axis] * std::exchange(shape[axis], 1);
  return reshape(transpose(x, order), shape);
}

/// From `[groups * a, b, spatial...]` to `[groups * b, a, spatial...]`.
Value swap_within_groups(Value x, std::int64_t groups) {
  const Dim members = x.shape()[0] / groups;
  Shape grouped = x.shape();
  grouped[0] = members;
  grouped.insert(grouped.begin(), groups);
  Shape swapped = x.shape();
  swapped[0] = groups * x.shape()[1];
  swapped[1] = members;
  return reshape(swap_axes(reshape(x, grouped), 1, 2), swapped);
}

/// Convolves the seed, spaced out by the strides, with the weights turned around.
Value image_gradient(const primitive::Conv& forward, const Question& question) {
  const Shape& image = question[0].shape();
  Value seed = question.seed;
  Value weights = swap_within_groups(question[1], forward.groups);
  ConvOptions options{.dilations = forward.dilations, .groups = forward.groups};
  Shape surplus;
  for (const int axis : axes_from(seed, leading_axes)) {
    const int spatial = axis - leading_axes;
    seed = space_out(seed, axis, forward.strides[spatial]);
    weights = flip(weights, axis);
    const Dim& padding = forward.pads_before[spatial];
    const Dim reach = window_span(weights.shape()[axis], forward.dilations[spatial]) - 1;
    options.pads_before.push_back(max(reach - padding, 0));
    options.pads_after.push_back(max(image[axis] + padding - seed.shape()[axis], 0));
    surplus.push_back(max(padding - reach, 0));
  }
  Value result = conv(seed, weights, {}, options);
  for (const int axis : axes_from(result, leading_axes)) {
    result = narrow(result, axis, surplus[axis - leading_axes], image[axis]);
  }
  return result;
}

/// Slides the seed over the image. The batch takes the part of the channels, which are summed, and
/// strides and dilations change places.
Value weights_gradient(const primitive::Conv& forward, const Question& question) {
  const Value image =
      swap_axes(swap_within_groups(swap_axes(question[0], 0, 1), forward.groups), 0, 1);
  const Value window = swap_axes(question.seed, 0, 1);
  const ConvOptions options{.strides = forward.dilations,
                            .dilations = forward.strides,
                            .pads_before = forward.pads_before,
                            .pads_after = forward.pads_after,
                            .groups = forward.groups};
  Value result = swap_axes(conv(image, window, {}, options), 0, 1);
  for (const int axis : axes_from(result, leading_axes)) {
    result = narrow(result, axis, 0, question[1].shape()[axis]);
  }
  return result;
}

}  // namespace

Value rule(const primitive::MatMul&, const Question& question) {
  const Value seed = question.seed;
  const Value subject = with_rank(question.subject(), seed.rank());
  const Value other = with_rank(question[1 - question.operand], seed.rank());
  // The product itself sums the batch axes that the operand was stretched along, so that there is
  // never a copy of shared weights for each item.
  Axes stretched;
  for (int axis = 0; axis < seed.rank() - 2; ++axis) {
    if (subject.shape()[axis] == 1 && seed.shape()[axis] != 1) stretched.push_back(axis);
  }
  const auto turned = [](Value x) { return swap_axes(x, -1, -2); };
  const Value left = fold_into_rows(question.operand == 0 ? turned(seed) : other, stretched);
  const Value right = fold_into_rows(question.operand == 0 ? turned(other) : seed, stretched);
  return matmul(turned(left), right);
}

Value rule(const primitive::Conv& convolution, const Question& question) {
  return question.operand == 0 ? image_gradient(convolution, question)
                               : weights_gradient(convolution, question);
}

}  // namespace tenon::derivative
