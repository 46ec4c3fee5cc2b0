#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <tenon/dim.hpp>
#include <tenon/scalar_operation.hpp>
#include <tenon/tensor.hpp>

namespace tenon {

class Graph;

/// What is known of a value before the run: its element type, its rank and its dimensions.
struct TensorType {
  ElementType element = f32;
  Shape shape;

  Dim bytes() const { return product(shape) * size_of(element); }
  bool operator==(const TensorType&) const = default;
};

/// As in "f32[batch, 32]".
std::string format_as(const TensorType& type);
TensorType type_of(const Tensor& tensor);

/// How values combine. `minimum` and `maximum` keep NaN, and are the only ones for booleans.
enum class Reduction : std::uint8_t { sum, product, minimum, maximum };

std::string_view format_as(Reduction reduction);
ScalarOperation combiner(Reduction reduction);
/// The result over no elements: 0, 1, or the type's extreme (infinite for floats).
Tensor identity(Reduction reduction, ElementType type);

/// How many elements lie from a window's first tap to its last.
inline Dim window_span(const Dim& size, const Dim& dilation) {
  return (size - 1) * dilation + 1;
}

/// The operations that a graph is made of. Axes are counted from 0 and never negative.
namespace primitive {

/// A tensor from the caller. Each dimension is a number, a symbol that it binds, or an expression
/// over symbols that others bind.
struct Input {
  static constexpr std::string_view label = "input";
  std::string name;
  TensorType type;
  std::optional<Tensor> default_value;
  bool operator==(const Input&) const = default;
};

struct Constant {
  static constexpr std::string_view label = "constant";
  Tensor tensor;
  bool operator==(const Constant&) const = default;
};

/// The vector 0, 1, ... of `length` elements, as i64.
struct Iota {
  static constexpr std::string_view label = "iota";
  Dim length;
  bool operator==(const Iota&) const = default;
};

/// A small i64 tensor that holds the values of dimension expressions, in row-major order.
struct Dimensions {
  static constexpr std::string_view label = "dimensions";
  std::vector<Dim> values;
  Extents extents;
  bool operator==(const Dimensions&) const = default;
};

/// Operands broadcast as in NumPy. Only a static 1 stretches: other sizes must agree.
struct Elementwise {
  static constexpr std::string_view label = "elementwise";
  ScalarOperation operation;
  ElementType target = f32;  ///< For a cast.
  bool operator==(const Elementwise&) const = default;
};

struct Reshape {
  static constexpr std::string_view label = "reshape";
  Shape shape;
  bool operator==(const Reshape&) const = default;
};

/// Axis k of the result is axis `permutation[k]` of the operand.
struct Transpose {
  static constexpr std::string_view label = "transpose";
  std::vector<int> permutation;
  bool operator==(const Transpose&) const = default;
};

/// Stretches the operand to `shape`, as an elementwise operand is stretched.
struct Broadcast {
  static constexpr std::string_view label = "broadcast";
  Shape shape;
  bool operator==(const Broadcast&) const = default;
};

/// Along each axis, `result[i] = operand[start + i * step]` for i below `size`, all within bounds.
struct Slice {
  static constexpr std::string_view label = "slice";
  Shape starts;
  Shape steps;
  Shape sizes;
  bool operator==(const Slice&) const = default;
};

/// Surrounds the first operand with the second, a scalar. No amount is negative.
struct Pad {
  static constexpr std::string_view label = "pad";
  Shape before;
  Shape after;
  bool operator==(const Pad&) const = default;
};

struct Concat {
  static constexpr std::string_view label = "concat";
  int axis;
  bool operator==(const Concat&) const = default;
};

/// Slides a window along `axis`, which then counts the positions that fit. A new last axis runs
/// through the window: `result[.., i, .., k] = operand[.., i * stride + k * dilation, ..]`.
struct Window {
  static constexpr std::string_view label = "window";
  int axis;
  Dim size;
  Dim stride = 1;
  Dim dilation = 1;
  bool operator==(const Window&) const = default;
};

/// (data, indices): the axes of the integer indices take the place of `axis`, as in numpy.take.
/// A negative index counts from the end. One out of range is an InputError from the run.
struct Gather {
  static constexpr std::string_view label = "gather";
  int axis;
  bool operator==(const Gather&) const = default;
};

/// (data, indices, updates): data with the updates written, in row-major order, where Gather would
/// read them. With a `reduction` they combine with what is there.
struct Scatter {
  static constexpr std::string_view label = "scatter";
  int axis;
  std::optional<Reduction> reduction;
  bool operator==(const Scatter&) const = default;
};

/// The `axes`, in rising order, keep their place with size 1.
struct Reduce {
  static constexpr std::string_view label = "reduce";
  Reduction reduction;
  std::vector<int> axes;
  bool operator==(const Reduce&) const = default;
};

/// The running reduction along `axis`, each element's own value included.
struct Scan {
  static constexpr std::string_view label = "scan";
  Reduction reduction;
  int axis;
  bool operator==(const Scan&) const = default;
};

/// `[..., m, k]` times `[..., k, n]`, each of rank 2 or more. The leading axes broadcast.
/// Here and in a Conv, u8 times i8 gives i32.
struct MatMul {
  static constexpr std::string_view label = "matmul";
  bool operator==(const MatMul&) const = default;
};

/// Correlates `[batch, channels, spatial...]`, padded with zeros, with weights of shape
/// `[features, channels / groups, window...]`. The lists have one entry for each spatial axis.
struct Conv {
  static constexpr std::string_view label = "conv";
  Extents strides;
  Extents dilations;
  Shape pads_before;
  Shape pads_after;
  std::int64_t groups = 1;
  bool operator==(const Conv&) const = default;
};

/// (condition, arguments...): runs one branch, whose inputs are the arguments. The condition is a
/// boolean scalar. A region sees the symbols of the graph around it, and none of its values.
struct If {
  static constexpr std::string_view label = "if";
  std::shared_ptr<const Graph> then_branch;
  std::shared_ptr<const Graph> else_branch;
  /// Where the branches' dimensions differ, these hold new symbols. Graph::add fills them in.
  std::vector<TensorType> results;
  bool operator==(const If&) const = default;
};

/// Runs a body over and over, in one of two ways.
///
/// - (carried..., scanned..., arguments...), if `is_counted`: exactly `iterations` times, which is
///   the length of each scanned operand's first axis.
/// - (limit, condition, carried..., arguments...): while the boolean scalar condition holds, at
///   most `limit` (an i64 scalar) times. The body gives the next condition ahead of its other
///   results, and `iterations` is a new symbol.
///
/// The body takes (iteration, carried..., an item of each scanned..., arguments...) and gives
/// (carried..., collected...). The results are the same, with what was collected stacked along a
/// new first axis. A carried size may change only where the body's input has a new symbol for it.
struct Loop {
  static constexpr std::string_view label = "loop";
  std::shared_ptr<const Graph> body;
  int carried_count = 0;
  Dim iterations;
  bool is_counted = false;
  int scanned_count = 0;
  /// Where a carried size may change, these hold new symbols. Graph::add fills them in.
  std::vector<TensorType> results{};

  /// Where the carried values start, among the operands and among the body's outputs.
  int first_operand() const { return is_counted ? 0 : 2; }
  int first_output() const { return is_counted ? 0 : 1; }
  bool operator==(const Loop&) const = default;
};

using HostFunction = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

/// Calls C++ code, which must neither write to its operands nor keep them.
struct HostCall {
  static constexpr std::string_view label = "host_call";
  std::string name;
  std::shared_ptr<const HostFunction> function;
  /// A dimension that is a new symbol takes its value from the tensor returned.
  std::vector<TensorType> results;
  /// Calls with effects are never folded, merged, dropped or reordered among themselves.
  bool has_effects = false;
  bool operator==(const HostCall&) const = default;
};

/// Binds new symbols to the elements of an i64 operand, so that data can decide shapes. A value
/// outside its symbol's range is an InputError from the run. It has no results.
struct Measure {
  static constexpr std::string_view label = "measure";
  std::vector<Dim> symbols;
  bool operator==(const Measure&) const = default;
};

}  // namespace primitive

using Primitive =
    std::variant<primitive::Input, primitive::Constant, primitive::Iota, primitive::Dimensions,
                 primitive::Elementwise, primitive::Reshape, primitive::Transpose,
                 primitive::Broadcast, primitive::Slice, primitive::Pad, primitive::Concat,
                 primitive::Window, primitive::Gather, primitive::Scatter, primitive::Reduce,
                 primitive::Scan, primitive::MatMul, primitive::Conv, primitive::If,
                 primitive::Loop, primitive::HostCall, primitive::Measure>;

/// "matmul", or for an elementwise node its operation, such as "add".
std::string_view label(const Primitive& primitive);

/// The graphs nested in `primitive`, as places where others may be put.
std::vector<std::shared_ptr<const Graph>*> regions(Primitive& primitive);
std::vector<const Graph*> regions(const Primitive& primitive);

/// The dimension expressions among the attributes, outside any region.
std::vector<Dim*> attribute_dims(Primitive& primitive);
std::vector<Dim> attribute_dims(const Primitive& primitive);

/// Joins lambdas into one visitor for std::visit.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

}  // namespace tenon
