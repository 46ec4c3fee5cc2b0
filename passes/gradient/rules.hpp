// The derivative of each primitive with one result.
#pragma once

#include <tenon/operators.hpp>

namespace tenon::derivative {

/// Asks a rule what one float operand of a node contributes to the gradient.
struct Question {
  const Node& node;
  int operand;
  Value seed;  ///< The gradient with respect to the node's result, in the result's shape.

  Value operator[](int index) const { return node.operands[index]; }
  Value subject() const { return node.operands[operand]; }
  Value result() const { return node.result(); }
};

// Each rule answers in the operand's shape, or in one that the operand was broadcast to. An empty
// Value stands for zeros.
Value rule(const primitive::Elementwise& map, const Question& question);
Value rule(const primitive::Reshape&, const Question& question);
Value rule(const primitive::Transpose& transposition, const Question& question);
Value rule(const primitive::Broadcast&, const Question& question);
Value rule(const primitive::Slice& part, const Question& question);
Value rule(const primitive::Pad& padding, const Question& question);
Value rule(const primitive::Concat& joined, const Question& question);
Value rule(const primitive::Window& window, const Question& question);
Value rule(const primitive::Gather& lookup, const Question& question);
Value rule(const primitive::Scatter& update, const Question& question);
Value rule(const primitive::Reduce& reduced, const Question& question);
Value rule(const primitive::Scan& running, const Question& question);
Value rule(const primitive::MatMul&, const Question& question);
Value rule(const primitive::Conv& convolution, const Question& question);

/// Zeros of `model`'s element type, in `shape`.
inline Value zeros(Value model, const Shape& shape) {
  return broadcast(Operand(0).like(model), shape);
}

/// `x` with `step - 1` zeros after each element along `axis`.
Value space_out(Value x, int axis, const Dim& step);

}  // namespace tenon::derivative
