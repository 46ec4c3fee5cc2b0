#include <algorithm>

#include <tenon/operators.hpp>

#include "rules.hpp"

namespace tenon {
namespace {

using namespace pattern;
using namespace primitive;

Value first_operand(const Match& match) {
  return match.root.node().operands[0];
}

bool keeps_shape(Value value) {
  return value.shape() == value.node().operands[0].shape();
}

bool keeps_axes(Value value) {
  return std::ranges::is_sorted(attributes<Transpose>(value).permutation);
}

bool takes_everything(Value value) {
  const auto& part = attributes<Slice>(value);
  return keeps_shape(value) && part.starts == Shape(value.rank(), 0) &&
         part.steps == Shape(value.rank(), 1);
}

bool scans_one_element(Value value) {
  return value.shape()[attributes<Scan>(value).axis] == 1;
}

bool leaves_only_unit_axes(Value value) {
  return value.shape() == Shape(value.rank(), 1) &&
         std::ssize(attributes<Reduce>(value).axes) < value.rank();
}

bool rearranges(const Node& node) {
  return node.is<Reshape>() || node.is<Transpose>() || node.is<Slice>();
}

Value merge_transposes(const Match& match) {
  Axes permutation = attributes<Transpose>(match.root).permutation;
  for (int& axis : permutation) axis = attributes<Transpose>(match["inner"]).permutation[axis];
  return transpose(match["x"], permutation);
}

Value merge_slices(const Match& match) {
  const auto& inner = attributes<Slice>(match["inner"]);
  Slice part = attributes<Slice>(match.root);
  // Products of symbolic steps would grow with each link of a chain.
  if (!is_static(inner.steps) || !is_static(part.steps)) return {};
  for (int axis = 0; axis < match.root.rank(); ++axis) {
    part.starts[axis] = inner.starts[axis] + part.starts[axis] * inner.steps[axis];
    part.steps[axis] = part.sizes[axis] == 1 ? Dim(1) : part.steps[axis] * inner.steps[axis];
  }
  return match.root.graph().add(part, {match["x"]}).result();
}

Value merge_pads(const Match& match) {
  const Value fill = match["fill"];
  const Value other = match["outer fill"];
  const bool are_equal =
      fill.constant() && other.constant() && *fill.constant() == *other.constant();
  if (fill != other && !are_equal) return {};
  const auto& inner = attributes<Pad>(match["inner"]);
  Pad both = attributes<Pad>(match.root);
  std::ranges::transform(both.before, inner.before, both.before.begin(), std::plus());
  std::ranges::transform(both.after, inner.after, both.after.begin(), std::plus());
  return match.root.graph().add(both, {match["x"], fill}).result();
}

Value merge_reductions(const Match& match) {
  const auto& inner = attributes<Reduce>(match["inner"]);
  const auto& outer = attributes<Reduce>(match.root);
  // In another order, a product of floats could overflow where it did not.
  if (inner.reduction != outer.reduction ||
      (outer.reduction == Reduction::product && holds_floats(match.root))) {
    return {};
  }
  Axes axes;
  std::ranges::set_union(inner.axes, outer.axes, std::back_inserter(axes));
  return reduce(match["x"], outer.reduction, axes, true);
}

Value reduce_fully(const Match& match) {
  const Value x = first_operand(match);
  return reduce(x, attributes<Reduce>(match.root).reduction, axes_from(x), true);
}

}  // namespace

std::vector<Rule> movement_rules() {
  const Pattern x = any("x");
  const auto twice = [&](const char* label) {
    return operation(label, {operation(label, {x}).as("inner")});
  };
  const Replacement skip_inner = [](const Match& match) {
    return repeat(match.root, {match["x"]});
  };
  const Pattern one_element = x.where([](Value value) { return product(value.shape()) == 1; });
  const Pattern padded = operation("pad", {x, any("fill")}).as("inner");
  return {
      {"needless-reshape", operation("reshape").where(keeps_shape), first_operand},
      {"needless-broadcast", operation("broadcast").where(keeps_shape), first_operand},
      {"needless-pad", operation("pad").where(keeps_shape), first_operand},
      {"needless-reduction", operation("reduce").where(keeps_shape), first_operand},
      {"needless-scan", operation("scan").where(scans_one_element), first_operand},
      {"needless-transpose", operation("transpose").where(keeps_axes), first_operand},
      {"needless-slice", operation("slice").where(takes_everything), first_operand},
      {"needless-concat", operation("concat").with_operand_count(1), first_operand},

      {"merge-reshapes", twice("reshape"), skip_inner},
      {"merge-broadcasts", twice("broadcast"), skip_inner},
      {"merge-transposes", twice("transpose"), merge_transposes},
      {"merge-slices", twice("slice"), merge_slices},
      {"merge-pads", operation("pad", {padded, any("outer fill")}), merge_pads},
      {"merge-reductions", operation("reduce", {operation("reduce", {x}).as("inner").used_once()}),
       merge_reductions},

      {"full-reduction", operation("reduce").where(leaves_only_unit_axes), reduce_fully},
      {"rearrange-uniform", node(rearranges).of({operation("broadcast", {one_element})}),
       [](const Match& match) { return reshape(match["x"], {}); }},
  };
}

}  // namespace tenon
