// The part of Lowering that handles products of u8 and i8. Four neighbours along the sum make one
// word, and from there on a product of words is scheduled like one of floats.
#include "fusion/lowering.hpp"

namespace tenon::jit {
namespace {

using Operation = ScalarOperation;

constexpr std::int64_t word_bytes = 4;

Shape in_words(Shape shape, int axis) {
  shape[axis] = ceil_divide(shape[axis], word_bytes);
  return shape;
}

Tensor packed_into_words(const Tensor& bytes, int axis) {
  Tensor words = Tensor::zeros(i32, evaluate(in_words(to_shape(bytes.extents()), axis)));
  const std::int64_t outer = element_count(std::span(bytes.extents()).first(axis));
  const std::int64_t inner = element_count(std::span(bytes.extents()).subspan(axis + 1));
  const std::byte* source = bytes.data();
  for (std::int64_t block = 0; block < outer; ++block) {
    for (std::int64_t k = 0; k < bytes.extents()[axis]; ++k) {
      const std::int64_t row = block * words.extents()[axis] + k / word_bytes;
      std::byte* target = words.data() + row * inner * word_bytes + k % word_bytes;
      for (std::int64_t n = 0; n < inner; ++n) target[n * word_bytes] = *source++;
    }
  }
  return words;
}

int read_or_zero(StageBuilder& builder, Value bytes, const Index& index) {
  return builder.read_padded(bytes, index, Shape(bytes.rank(), 0),
                             builder.literal(Tensor::zeros(bytes.element_type(), {})));
}

Shape rounded_to_words(Shape shape, int axis) {
  shape[axis] = in_words(shape, axis)[axis] * word_bytes;
  return shape;
}

/// Sums the products of the four bytes at `offset` with those of a word.
int sum_of_byte_products(StageBuilder& builder, ArrayId bytes, const Dim& offset, int word) {
  Stage& stage = builder.stage();
  stage.contracts = true;
  const int four =
      stage.add({.kind = Expression::Kind::load, .type = i32, .array = bytes, .dim = offset});
  return stage.add({.kind = Expression::Kind::reduce,
                    .type = i32,
                    .operands = {four, word},
                    .reduction = Reduction::sum,
                    .multiplies_bytes = true});
}

}  // namespace

ArrayId Lowering::as_words(Value bytes, int axis) {
  Arrays& arrays = placement_.arrays;
  const TensorType type{i32, in_words(bytes.shape(), axis)};
  if (const Tensor* constant = bytes.constant()) {
    const auto [entry, is_new] = constant_words_.try_emplace({bytes.id(), axis});
    if (is_new) {
      entry->second = arrays.add(type, Home::constant);
      arrays[entry->second].derive = std::bind_front(packed_into_words, *constant, axis);
    }
    return entry->second;
  }
  const ArrayId words = arrays.add(type, Home::arena, row_major(bytes.rank()));
  fill(words, [&](StageBuilder& builder, Index index) {
    const Dim first = index[axis] * word_bytes;
    int word = builder.literal(Tensor::scalar(0));
    for (int place = 0; place < word_bytes; ++place) {
      index[axis] = first + place;
      int byte = builder.apply(Operation::cast, {read_or_zero(builder, bytes, index)}, u8);
      byte = builder.apply(Operation::cast, {byte}, i32);
      byte = builder.apply(Operation::shift_left,
                           {byte, builder.literal(Tensor::scalar(8 * place))}, i32);
      word = builder.apply(Operation::bit_or, {word, byte}, i32);
    }
    return word;
  });
  return words;
}

ArrayId Lowering::in_whole_words(Value bytes, const AxisOrder& order) {
  const Shape shape = rounded_to_words(bytes.shape(), order.back());
  if (shape == bytes.shape()) return densely(bytes, order);
  const ArrayId padded = placement_.arrays.add({u8, shape}, Home::arena, order);
  fill(padded, [&](StageBuilder& builder, const Index& index) {
    return read_or_zero(builder, bytes, index);
  });
  return padded;
}

bool Lowering::can_multiply_words(const Node& node) {
  const Value left = node.operands[0];
  const Value right = node.operands[1];
  if (left.element_type() == right.element_type() || product(left.shape()) == 0) return false;
  const auto* conv = node.as<primitive::Conv>();
  if (!conv) return true;
  const Shape none(conv->strides.size(), 0);
  return conv->pads_before == none && conv->pads_after == none &&
         (conv->groups == 1 || right.shape()[1] % word_bytes == 0);
}

void Lowering::lower_byte_product(const Node& node) {
  const Value left = node.operands[0];
  const Value right = node.operands[1];
  const auto* conv = node.as<primitive::Conv>();
  const auto layout = conv ? channels_last : row_major;
  const int summed = conv ? 1 : right.rank() - 2;
  const AxisOrder left_order = layout(left.rank());
  const ArrayId bytes = in_whole_words(left, left_order);
  // The array may have another shape, if `left` is a view of it.
  const auto offset_of = [&](const Index& index) {
    return dense_offset(rounded_to_words(left.shape(), left_order.back()), left_order, index);
  };
  const ArrayId words = as_words(right, summed);
  const Shape shape = in_words(right.shape(), summed);

  Arrays& arrays = placement_.arrays;
  const ArrayId result = destination(node.result());
  std::optional<AxisOrder>& order = arrays[arrays.root(result)].order;
  if (!order) order = layout(node.result().rank());
  fill(result, [&](StageBuilder& builder, const Index& index) {
    builder.credit(node);
    if (conv) {
      Index tap = builder.reduced({shape.begin() + 1, shape.end()});
      tap.insert(tap.begin(), index[1]);
      const int word = builder.load(words, tap);
      tap[1] = tap[1] * word_bytes;
      return sum_of_byte_products(builder, bytes, offset_of(conv_source(node, index, tap)), word);
    }
    const Dim k = builder.reduced({shape[summed]})[0];
    const int word = builder.load(words, matmul_source(right, index, k, index.back()));
    const Index first = matmul_source(left, index, index[index.size() - 2], k * word_bytes);
    return sum_of_byte_products(builder, bytes, offset_of(first), word);
  });
}

}  // namespace tenon::jit
