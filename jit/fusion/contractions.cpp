// The part of Lowering that handles matrix products and convolutions.
#include <algorithm>

#include "fusion/lowering.hpp"
#include "fusion/winograd.hpp"

namespace tenon::jit {

using namespace primitive;

namespace {

int sum_of_products(StageBuilder& builder, const Node& node, int a, int b) {
  std::vector factors{a, b};
  const ElementType type = node.result().element_type();
  for (int& factor : factors) {
    if (builder.stage().expressions[factor].type != type)
      factor = builder.apply(ScalarOperation::cast, {factor}, type);
  }
  return builder.reduce(Reduction::sum, factors);
}

}  // namespace

Index matmul_source(Value operand, const Index& result, const Dim& row, const Dim& column) {
  Index index(result.end() - operand.rank(), result.end() - 2);
  for (int axis = 0; axis < std::ssize(index); ++axis) {
    if (operand.shape()[axis] == 1) index[axis] = 0;
  }
  index.append_range(std::array{row, column});
  return index;
}

Index conv_source(const Node& node, const Index& result, const Index& tap) {
  const Conv& conv = *node.as<Conv>();
  const Shape& weights = node.operands[1].shape();
  const Dim group = conv.groups == 1 ? Dim(0) : result[1] / (weights[0] / conv.groups);
  Index source{result[0], group * weights[1] + tap[1]};
  for (std::size_t axis = 2; axis < result.size(); ++axis) {
    source.push_back(result[axis] * conv.strides[axis - 2] + tap[axis] * conv.dilations[axis - 2]);
  }
  return source;
}

void Lowering::lower_matmul(const Node& node) {
  const Value left = node.operands[0];
  const Value right = node.operands[1];
  const ArrayId result = destination(node.result());
  std::optional<AxisOrder>& order = placement_.arrays[placement_.arrays.root(result)].order;
  if (!order) order = row_major(node.result().rank());
  fill(result, [&](StageBuilder& builder, const Index& index) {
    builder.credit(node);
    builder.stage().contracts = true;
    const Dim k = builder.reduced({right.shape()[right.rank() - 2]})[0];
    const int a = builder.read(left, matmul_source(left, index, index[index.size() - 2], k));
    const int b = builder.read(right, matmul_source(right, index, k, index.back()));
    return sum_of_products(builder, node, a, b);
  });
}

void Lowering::lower_conv(const Node& node, const Method& method) {
  const Conv& conv = *node.as<Conv>();
  const Value image = node.operands[0];
  const Value weights = node.operands[1];
  const int rank = image.rank();
  Arrays& arrays = placement_.arrays;
  const Dim group_features = weights.shape()[0] / conv.groups;
  const Tensor zero = Tensor::zeros(image.element_type(), {});

  Shape before{0, 0};
  before.append_range(conv.pads_before);
  Shape padded_shape = image.shape();
  for (int axis = 2; axis < rank; ++axis) {
    padded_shape[axis] = before[axis] + padded_shape[axis] + conv.pads_after[axis - 2];
  }

  // With enough features to fill vectors, each element of the image is broadcast, and a padded
  // copy is far cheaper than a test on each. Otherwise masks on the vector loads do the padding.
  const bool shares_vectors = method.groups_share_vectors && stride(image, 1) == 1;
  const bool is_dense = estimate(group_features) >= 8 && !shares_vectors;
  ArrayId padded = -1;
  if (is_dense && padded_shape != image.shape() && product(padded_shape) != 0) {
    padded = arrays.add({image.element_type(), padded_shape});
    fill(padded, [&](StageBuilder& builder, const Index& index) {
      builder.credit(node);
      return builder.read_padded(image, index, before, builder.literal(zero));
    });
  }

  const ArrayId result = destination(node.result());

  std::optional<AxisOrder>& order = arrays[arrays.root(result)].order;
  if (!order) order = is_dense || stride(image, 1) == 1 ? channels_last(rank) : row_major(rank);

  fill(result, [&](StageBuilder& builder, const Index& index) {
    builder.credit(node);
    builder.stage().contracts = true;
    Index tap = builder.reduced({weights.shape().begin() + 1, weights.shape().end()});
    tap.insert(tap.begin(), index[1]);
    const Index source = conv_source(node, index, tap);
    int element = 0;
    if (padded >= 0) {
      element = builder.load(padded, source);
      // Rows of taps that lie in the padding add nothing, unless a weight is infinite.
      const bool can_skip = rank > 3 && weights.constant() && all_finite(*weights.constant());
      for (int axis = 2; can_skip && axis < rank - 1; ++axis) {
        require(builder.stage().nonzero_where, source[axis] - before[axis]);
        require(builder.stage().nonzero_where,
                before[axis] + image.shape()[axis] - 1 - source[axis]);
      }
    } else if (padded_shape == image.shape()) {
      element = builder.read(image, source);
    } else {
      element = builder.read_padded(image, source, before, builder.literal(zero));
    }
    return sum_of_products(builder, node, element, builder.read(weights, tap));
  });
}

void Lowering::lower_by_winograd(const Node& node, WinogradForm form, Value result) {
  const Value image = node.operands[0];
  Arrays& arrays = placement_.arrays;
  if (stride(image, 1) != 1) placement_.array_of[image.id()] = densely(image, channels_last(4));
  const ArrayId wanted = destination(result);
  std::optional<AxisOrder>& order = arrays[arrays.root(wanted)].order;
  if (!order) order = channels_last(4);
  const ArrayId array =
      order->back() == 1 ? wanted : add_array(result, Home::arena, channels_last(4));
  work_.emplace_back(lower_winograd(node, form, result, array, placement_));
  placement_.array_of[result.id()] = array;
  if (array != wanted) copy(result, wanted);
}

void Lowering::lower_to_library(const Node& node) {
  const Value source = node.operands[0];
  const Value weights = node.operands[1];
  const Value result = node.result();
  const int rank = result.rank();

  runtime::LibraryCall call{.source = with_leading_ones(source.shape(), rank),
                            .weights = with_leading_ones(weights.shape(), rank),
                            .destination = result.shape()};
  const Dim depth = contraction_depth(node);
  if (const auto* conv = node.as<Conv>()) {
    call.convolution = *conv;
  } else if (weights.rank() == 2) {
    // One matrix for the whole batch makes one tall product.
    const Dim rows = product(std::span(source.shape()).first(rank - 1));
    call = {.source = {rows, depth},
            .weights = weights.shape(),
            .destination = {rows, weights.shape()[1]}};
  }

  const auto layout = [&](Value value) {
    return call.convolution ? channels_last(rank) : row_major(value.rank());
  };
  const ArrayId array = dense_destination(result, layout(result));

  runtime::Step step{
      .reads = {densely(source, layout(source)), densely(weights, row_major(weights.rank()))},
      .writes = {array},
      .description = {.backend = "onednn",
                      .summary = std::string(label(node.primitive)),
                      .result = result.type(),
                      .origins = node.origins,
                      .operations = 2 * product(result.shape()) * depth}};
  step.action = std::move(call);
  work_.emplace_back(Call{std::move(step)});
  placement_.array_of[result.id()] = array;
}

}  // namespace tenon::jit
