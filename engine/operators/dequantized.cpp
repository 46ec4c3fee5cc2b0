#include "dequantized.hpp"

#include <algorithm>
#include <optional>

#include <tenon/operators.hpp>

#include "building.hpp"

namespace tenon {
namespace {

/// No more products of two differences of bytes than this are sure to fit in i32.
constexpr std::int64_t longest_exact_sum = std::numeric_limits<std::int32_t>::max() / (255 * 255);

/// The bytes behind `x`, if it is `dequantize` of some, or a transpose of that. All three parts get
/// the rank of `x`.
std::optional<Quantized> bytes_behind(Value x) {
  const Node& node = x.node();
  if (const auto* swap = node.as<primitive::Transpose>()) {
    return bytes_behind(node.operands[0]).transform([&](const Quantized& inner) {
      const auto moved = [&](Value part) { return transpose(part, swap->permutation); };
      return Quantized{moved(inner.integers), moved(inner.scale), moved(inner.zero_point)};
    });
  }
  if (label(node.primitive) != "multiply" || label(node.operands[0].node().primitive) != "cast")
    return std::nullopt;
  const auto records = x.graph().records() | std::views::reverse;
  const auto record = std::ranges::find(records, x, &OperatorRecord::result);
  if (record == records.end() || record->name != "DequantizeLinear" ||
      size_of(record->operands[0].element_type()) != 1 ||
      record->operands[0].shape() != x.shape()) {
    return std::nullopt;
  }
  const auto part = [&](int number) {
    Shape shape = record->operands[number].shape();
    shape.insert(shape.begin(), x.rank() - shape.size(), 1);
    return reshape(record->operands[number], shape);
  };
  return Quantized{part(0), part(1), part(2)};
}

/// Whether one scale and one zero point serve all along these axes.
bool is_uniform(const std::optional<Quantized>& x, const Axes& axes) {
  return x && std::ranges::all_of(axes, [&](int axis) {
           return size_along(x->scale, axis) == 1 && size_along(x->zero_point, axis) == 1;
         });
}

}  // namespace

Value matmul_on_integers(Value left, Value right) {
  const std::optional<Quantized> a = bytes_behind(left);
  const std::optional<Quantized> b = a ? bytes_behind(right) : std::nullopt;
  if (left.rank() < 2 || right.rank() < 2 || !is_uniform(a, {-1}) || !is_uniform(b, {-2}) ||
      !provably_at_most(size_along(left, -1), longest_exact_sum)) {
    return {};
  }
  const Value sums = integer_matmul(a->integers, a->zero_point, b->integers, b->zero_point);
  return cast(sums, left.element_type()) * (a->scale * b->scale);
}

Value conv_on_integers(Value x, Value weights, const ConvOptions& options) {
  const std::optional<Quantized> image = bytes_behind(x);
  const std::optional<Quantized> filters = image ? bytes_behind(weights) : std::nullopt;
  if (weights.rank() < 3 || !is_uniform(image, axes_from(x)) ||
      !is_uniform(filters, axes_from(weights, 1)) ||
      !provably_at_most(product(std::span(weights.shape()).subspan(1)), longest_exact_sum)) {
    return {};
  }
  const Value sums = integer_conv(image->integers, image->zero_point, filters->integers,
                                  filters->zero_point, options);
  return cast(sums, x.element_type()) * (image->scale * swap_axes(filters->scale, 0, 1));
}

}  // namespace tenon
