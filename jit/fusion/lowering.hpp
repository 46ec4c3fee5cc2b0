#pragma once

#include <functional>

#include "fusion/stage_builder.hpp"
#include "fusion/winograd.hpp"
#include "loops/work.hpp"

namespace tenon::jit {

/// How a MatMul or Conv node is computed.
struct Method {
  bool by_library = false;
  std::optional<WinogradForm> winograd{};
  /// Several narrow groups of a convolution fit in one vector.
  bool groups_share_vectors = false;
};
using MethodChoice = std::function<Method(const Node&)>;

/// The index into a MatMul's operand at a point of the result.
Index matmul_source(Value operand, const Index& result, const Dim& row, const Dim& column);
/// The index into a Conv's padded image, for a point of the result and one of the weights.
Index conv_source(const Node& node, const Index& result, const Index& tap);

/// Turns a graph into one stage, or call, for each stored value. The first arrays are the inputs,
/// and then come the outputs.
class Lowering {
 public:
  static LoweredGraph lower(const Graph& graph, const MethodChoice& choose);

 private:
  using Fill = std::function<int(StageBuilder&, const Index&)>;

  explicit Lowering(const Graph& graph);

  void place_parts();
  void lower(const Node& node, const MethodChoice& choose);
  void join_rows(const Node& gather);
  void lower_concat(const Node& node);
  void lower_reduce(const Node& node);
  void lower_scan(const Node& node);
  void lower_scatter(const Node& node);
  void lower_call(const Node& node);

  // In contractions.cpp.
  void lower_matmul(const Node& node);
  void lower_conv(const Node& node, const Method& method);
  void lower_to_library(const Node& node);
  void lower_by_winograd(const Node& node, WinogradForm form, Value result);

  // In byte_products.cpp.
  static bool can_multiply_words(const Node& node);
  void lower_byte_product(const Node& node);
  /// An array of i32, each of four neighbours along `axis`.
  ArrayId as_words(Value bytes, int axis);
  /// An array of bytes whose innermost axis is filled up to whole words.
  ArrayId in_whole_words(Value bytes, const AxisOrder& order);

  /// A new array that will hold `value`.
  ArrayId add_array(Value value, Home home = Home::arena, std::optional<AxisOrder> order = {});
  /// The array that `value` is to be stored in.
  ArrayId destination(Value value);
  /// The same, if a call can fill that densely in `order`, and otherwise a new array.
  ArrayId dense_destination(Value value, const AxisOrder& order);
  /// Adds a stage that gives each element of `array` the expression that `element` makes.
  void fill(ArrayId array, const Fill& element);
  void copy(Value value, ArrayId array);
  /// An array that holds exactly `value`'s elements in `order`: a copy only if it must be.
  ArrayId densely(Value value, const AxisOrder& order);
  /// How far apart `value`'s elements lie along an axis, or 0 if it is no plain load.
  double stride(Value value, int axis);
  void add(StageBuilder&& builder);

  const Graph* graph_;

  Placement placement_;
  std::vector<ArrayId> destinations_;             ///< By value; -1 until one is chosen.
  std::map<std::pair<int, int>, ArrayId> parts_;  ///< By a Concat's position and operand.
  /// By value: the convolution that waits to compute it as its epilogue, and its form.
  std::map<int, std::pair<const Node*, WinogradForm>> waiting_;
  std::map<std::pair<int, int>, ArrayId> constant_words_;  ///< By value and axis.
  std::vector<Work> work_;
};

}  // namespace tenon::jit
