#include "stretching.hpp"

#include <algorithm>

#include "call.hpp"

namespace tenon::importer {
namespace {

/// The size along an axis that is counted from the end, as broadcasting sees it.
Dim size_from_end(Value x, int axis) {
  return axis <= x.rank() ? x.shape().end()[-axis] : Dim(1);
}

/// False for a size such as that of `x[-1:]`.
bool may_be_long(const Dim& size) {
  return !provably_at_most(size, 1);
}

/// Whether the two are likely to be spellings of one size, as after a strided convolution.
bool are_related(const Dim& left, const Dim& right) {
  return left == right || (!left.is_static() && may_be_long(left) && may_be_long(right) &&
                           std::ranges::is_permutation(left.symbols(), right.symbols()));
}

bool follows_product(Value x, int depth = 4) {
  const Node& node = x.node();
  if (node.is<primitive::MatMul>() || node.is<primitive::Conv>()) return true;
  return depth > 0 && std::ranges::any_of(node.operands, [&](Value operand) {
           return follows_product(operand, depth - 1);
         });
}

/// Whether `minor` has a fixed 1 along some axis where `major` has not.
bool spreads_over(Value minor, Value major) {
  return std::ranges::any_of(std::views::iota(1, major.rank() + 1), [&](int axis) {
    return size_from_end(minor, axis) == 1 && size_from_end(major, axis) != 1;
  });
}

/// Whether `x` keeps its size along the axis, whatever the others have.
bool is_rigid(Value x, int axis, std::span<const Value> all) {
  const Dim size = size_from_end(x, axis);
  const auto gives_way = [&](Value other) {
    const Dim other_size = size_from_end(other, axis);
    return other_size == 1 || other_size == size || spreads_over(other, x);
  };
  return size.is_static() ||
         (may_be_long(size) && follows_product(x) && std::ranges::all_of(all, gives_way));
}

Dim common_size(std::span<const Value> operands, int axis) {
  std::optional<Dim> common;
  for (const Value x : operands) {
    const Dim size = size_from_end(x, axis);
    if (size == 1) continue;
    if (is_rigid(x, axis, operands)) return size;
    if (!common || !are_related(size, *common)) common = max(size, common.value_or(size));
  }
  return common.value_or(1);
}

/// A slice whose step is 0 if the size is 1.
Value stretched(Value x, int axis, const Dim& target) {
  const Dim& size = size_along(x, axis);
  const Dim step = min(max(size - 1, 1 - size), 1);
  Graph& graph = x.graph();
  graph.require({size, Requirement::Relation::equal, 1 + step * (target - 1),
                 fmt::format("node '{}': axis {} of {} must be 1 or agree with the other operands",
                             graph.current_origins().front(), x.rank() + axis, x.type())});
  return narrow(x, axis, 0, target, step);
}

}  // namespace

std::vector<Value> stretch_to_agree(std::vector<Value> operands, int kept_axes) {
  const std::vector<Value> given = operands;
  for (int axis = kept_axes + 1; axis <= max_rank; ++axis) {
    const Dim common = common_size(given, axis);
    for (auto&& [x, original] : std::views::zip(operands, given)) {
      if (are_related(size_from_end(x, axis), common) || is_rigid(original, axis, given)) continue;
      x = stretched(x, -axis, common);
    }
  }
  return operands;
}

}  // namespace tenon::importer
