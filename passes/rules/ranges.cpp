#include "ranges.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tenon {
namespace {

using namespace primitive;

/// Finite bounds on every element. A value that may be NaN or infinite has none.
struct Range {
  double low;
  double high;

  double magnitude() const { return std::max(-low, high); }
};

Range spanning(std::initializer_list<double> numbers) {
  return {std::min(numbers), std::max(numbers)};
}

Range hull(std::span<const Range> ranges) {
  Range all = ranges.front();
  for (const Range& range : ranges) all = spanning({all.low, all.high, range.low, range.high});
  return all;
}

Range limits_of(ElementType type) {
  return dispatch(type, []<class T>(T) {
    return Range{static_cast<double>(std::numeric_limits<T>::lowest()),
                 static_cast<double>(std::numeric_limits<T>::max())};
  });
}

std::optional<Range> range_of(const Tensor& tensor) {
  return dispatch(tensor.type(), [&]<class T>(T) -> std::optional<Range> {
    if (tensor.size() == 0) return Range{0, 0};
    Range range{tensor.at<double>(0), tensor.at<double>(0)};
    for (const T element : tensor.elements<T>()) {
      const auto number = static_cast<double>(element);
      if (!std::isfinite(number)) return std::nullopt;
      range = {std::min(range.low, number), std::max(range.high, number)};
    }
    return range;
  });
}

/// Makes room for rounding and underflow in `type`, and gives up if it may overflow.
std::optional<Range> rounded(Range range, ElementType type) {
  if (is_half(type)) return std::nullopt;
  const auto raised = [](double bound) {
    constexpr double tiny = std::numeric_limits<float>::min();
    if (std::abs(bound) < tiny) return bound > 0 ? tiny : 0.0;
    return bound + std::abs(bound) * 1e-5;
  };
  range = {-raised(-range.low), raised(range.high)};
  const double largest = limits_of(type).high;
  return -range.low <= largest && range.high <= largest ? std::optional(range) : std::nullopt;
}

/// A sum of `count` terms, with room for the rounding of its partial sums.
Range sum_of(const Dim& count, double magnitude) {
  const double bound = 4 * static_cast<double>(count.range().high) * magnitude;
  return {-bound, bound};
}

std::optional<Range> range_of(ScalarOperation operation, std::span<const Range> operands) {
  using enum ScalarOperation;
  const Range a = operands.front();
  const Range b = operands.back();
  switch (operation) {
    case cast: return a;
    case select: return hull(operands.subspan(1));
    case negate: return Range{-a.high, -a.low};
    case absolute: return Range{0, a.magnitude()};
    case add: return Range{a.low + b.low, a.high + b.high};
    case subtract: return Range{a.low - b.high, a.high - b.low};
    case multiply:
      return spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case divide:
      if (b.low <= 0 && b.high >= 0) return std::nullopt;
      return spanning({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
    case minimum: return Range{std::min(a.low, b.low), std::min(a.high, b.high)};
    case maximum: return Range{std::max(a.low, b.low), std::max(a.high, b.high)};
    case floor:
    case ceil:
    case round: return Range{std::floor(a.low), std::ceil(a.high)};
    case sqrt:
      if (a.low < 0) return std::nullopt;
      return Range{std::sqrt(a.low), std::sqrt(a.high)};
    case log:
      if (a.low <= 0) return std::nullopt;
      return Range{std::log(a.low), std::log(a.high)};
    case exp: return Range{std::exp(a.low), std::exp(a.high)};
    case sigmoid: return Range{0, 1};
    case sin:
    case cos:
    case tanh:
    case erf: return Range{-1, 1};
    default: return std::nullopt;
  }
}

/// The range of a node's result before rounding, given those of all its operands.
std::optional<Range> range_of(const Node& node, std::span<const Range> operands) {
  if (const auto* map = node.as<Elementwise>()) return range_of(map->operation, operands);
  if (node.is<Pad>() || node.is<Concat>()) return hull(operands);
  if (node.is<Reshape>() || node.is<Transpose>() || node.is<Broadcast>() || node.is<Slice>() ||
      node.is<Window>() || node.is<Gather>()) {
    return operands[0];
  }
  if (node.is<MatMul>() || node.is<Conv>()) {
    const Dim count = node.is<MatMul>() ? node.operands[0].shape().back()
                                        : product(std::span(node.operands[1].shape()).subspan(1));
    return sum_of(count, operands[0].magnitude() * operands[1].magnitude());
  }
  const auto* reduce = node.as<Reduce>();
  if (!reduce || reduce->reduction == Reduction::product) return std::nullopt;
  Dim count = 1;
  for (const int axis : reduce->axes) count = count * node.operands[0].shape()[axis];
  if (reduce->reduction == Reduction::sum) return sum_of(count, operands[0].magnitude());
  // The extreme of no elements is infinite.
  return provably_at_most(1, count) ? std::optional(operands[0]) : std::nullopt;
}

std::optional<Range> range_of(Value value, int& budget) {
  if (value.constant()) return range_of(*value.constant());
  if (!is_float(value.element_type())) return limits_of(value.element_type());
  if (value.node().operands.empty() || --budget < 0) return std::nullopt;
  std::vector<Range> operands;
  for (const Value operand : value.node().operands) {
    const std::optional<Range> range = range_of(operand, budget);
    if (!range) return std::nullopt;
    operands.push_back(*range);
  }
  const std::optional<Range> exact = range_of(value.node(), operands);
  return exact ? rounded(*exact, value.element_type()) : std::nullopt;
}

}  // namespace

bool is_provably_finite(Value value) {
  // The budget keeps the simplifier linear, and the stack shallow.
  int budget = 128;
  return !is_float(value.element_type()) || range_of(value, budget);
}

}  // namespace tenon
