// What the function for an ONNX operator works with, and the table of those functions.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <tenon/internal/expect.hpp>
#include <tenon/operators.hpp>

#include "model.hpp"

namespace tenon::importer {

class Scope;

/// One node being imported. It notes what is read: an input or an attribute that is not is an
/// error, since the result would ignore it. Its functions throw GraphError for what is missing or
/// unfit, and leave naming the node to their caller.
class Call {
 public:
  Call(const ModelNode& node, Scope& scope) : node_(node), scope_(scope) {}

  const ModelNode& node() const { return node_; }
  Scope& scope() const { return scope_; }
  Graph& graph() const;
  std::int64_t opset() const;
  bool wants_output(std::size_t index) const;

  Value input(int index);
  /// An empty Value if the input is left out.
  Value optional_input(int index);
  std::vector<Value> inputs(int first = 0);

  template <class T>
  std::optional<T> find(std::string_view name) {
    const Attribute* attribute = read(name);
    if (!attribute) return std::nullopt;
    expect(std::holds_alternative<T>(*attribute), "the attribute '{}' has the wrong type", name);
    return std::get<T>(*attribute);
  }
  template <class T>
  T required(std::string_view name) {
    std::optional<T> found = find<T>(name);
    expect(found.has_value(), "the attribute '{}' is missing", name);
    return *std::move(found);
  }
  std::int64_t integer(std::string_view name, std::int64_t fallback);
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback) != 0; }
  double real(std::string_view name, double fallback);
  /// Empty if it is left out.
  Extents integers(std::string_view name);
  /// A string that must be one of `options`. Left out, it is the first.
  std::string choice(std::string_view name, std::initializer_list<std::string_view> options);
  /// What the chosen option stands for.
  template <class T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> options) {
    const auto names = options | std::views::keys | std::ranges::to<std::vector>();
    return options.begin()[chosen(name, names)].second;
  }
  /// An attribute that names an element type.
  ElementType type(std::string_view name, ElementType fallback);
  /// The attribute "axis", counted from the start of a tensor of `rank`.
  int axis(std::int64_t fallback, int rank);
  /// The attribute "axes", likewise. Left out, it names all those of `x`.
  Axes named_axes(Value x);
  /// For attributes that cannot change the result.
  void ignore(std::initializer_list<std::string_view> names);

  /// An operand that was an attribute, and is an input from opset `since`. Empty if left out.
  Value operand(std::string_view attribute, int since, int index);

  /// The elements of a tensor of sizes, as far as they are known before the run.
  std::vector<std::optional<Dim>> known_sizes(Value sizes);
  /// The same, with the gaps measured at run time, where they must be `low` or more.
  Shape sizes(Value sizes, std::int64_t low = 0);
  /// As `sizes`, for a tensor of one element.
  Dim size(Value size);
  /// As `sizes`, for signed positions that may lie any distance beyond an axis.
  Shape bounds(Value bounds);
  /// Integers that decide an axis or a rank. The inputs that they come from, if any, are frozen.
  Extents fixed(Value value);
  /// `fixed`, as axes of a tensor of `rank`, counted from the start. None for an empty Value.
  Axes axes(Value value, int rank);

  void check_all_read() const;

 private:
  const Attribute* read(std::string_view name);
  std::size_t chosen(std::string_view name, std::span<const std::string_view> options);

  const ModelNode& node_;
  Scope& scope_;
  std::set<int> inputs_read_;
  std::set<std::string_view> attributes_read_;
};

/// A node's outputs, in order. Trailing ones that it does not want may be missing.
struct Results : std::vector<Value> {
  using vector::vector;
  Results(Value only) : vector{only} {}
  Results(std::vector<Value> all) : vector(std::move(all)) {}
};

using Operator = std::function<Results(Call&)>;
using OperatorTable = std::map<std::string, Operator, std::less<>>;

/// Every supported operator, by name: the union of the families below, each in a file of its own.
const OperatorTable& operator_table();

OperatorTable activation_operators();
OperatorTable arithmetic_operators();
OperatorTable attention_operators();
OperatorTable contraction_operators();
OperatorTable control_flow_operators();
OperatorTable detection_operators();
OperatorTable indexing_operators();
OperatorTable loss_operators();
OperatorTable microsoft_operators();
OperatorTable movement_operators();
OperatorTable normalization_operators();
OperatorTable quantization_operators();
OperatorTable random_operators();
OperatorTable recurrent_operators();
OperatorTable reduction_operators();
OperatorTable sampling_operators();
OperatorTable scan_operators();
OperatorTable sequence_operators();
OperatorTable signal_operators();
OperatorTable source_operators();
OperatorTable text_operators();

/// `x + bias`, or `x` if the bias is left out.
inline Value with_bias(Value x, Value bias) {
  return bias ? x + bias : x;
}

/// The operator that only applies a library function to its input.
Operator unary(Value (*function)(Value));

}  // namespace tenon::importer
