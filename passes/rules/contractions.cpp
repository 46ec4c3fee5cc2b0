#include <algorithm>
#include <cmath>

#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>

#include "ranges.hpp"
#include "rules.hpp"

namespace tenon {
namespace {

using namespace pattern;
using namespace primitive;

/// A convolution, or a product with one matrix, whose weights are constant floats.
bool is_layer(const Node& node) {
  if (!node.is<Conv>() && !node.is<MatMul>()) return false;
  const Value weights = node.operands[1];
  return weights.constant() && holds_floats(weights) && weights.constant()->size() > 0 &&
         (node.is<Conv>() || weights.rank() == 2);
}

bool is_conv(Value layer) {
  return layer.node().is<Conv>();
}

Value weights_of(Value layer) {
  return layer.node().operands[1];
}

/// Whether `constant` varies only along the channels of `data`, and leaves its shape alone.
bool is_per_channel(Value constant, Value data, Value layer) {
  const int channels = is_conv(layer) ? 1 : data.rank() - 1;
  const int missing = data.rank() - constant.rank();
  return missing >= 0 && std::ranges::all_of(axes_from(constant), [&](int axis) {
           const Dim& size = constant.shape()[axis];
           return size == 1 || (axis + missing == channels && size == data.shape()[channels]);
         });
}

/// A scalar or a vector, as a vector of `count` elements.
Value channel_vector(Value constant, const Dim& count) {
  return broadcast(flatten(constant), {count});
}

/// Evaluates a short formula over constants, however large they are.
Tensor computed(Value value) {
  if (value.constant()) return *value.constant();
  const auto operands =
      value.node().operands | std::views::transform(computed) | std::ranges::to<std::vector>();
  return interpret(value.node(), operands).front();
}

/// The formula as a constant, unless that holds NaN or infinity.
Value finite_constant(Value formula) {
  const Value constant = formula.graph().constant(computed(formula));
  return is_provably_finite(constant) ? constant : Value();
}

/// The formula, which rescales `weights`, as a constant of their shape. Nothing if a weight
/// overflows, or loses its digits to underflow: NaN would then come out in other places.
Value rescaled(Value weights, Value formula) {
  const Tensor& before = *weights.constant();
  const Tensor after = computed(formula).reshaped(before.extents());
  const bool is_faithful = dispatch(before.type(), [&]<class T>(T) {
    return std::ranges::equal(before.elements<T>(), after.elements<T>(), [](T old, T scaled) {
      return std::isnormal(scaled) ||
             (std::isfinite(scaled) && !std::isnormal(old) && (old == 0) == (scaled == 0));
    });
  });
  return is_faithful ? weights.graph().constant(after) : Value();
}

/// `layer * scale` or `layer / scale`.
Value fold_output_scale(const Match& match) {
  const Value layer = match["layer"];
  if (!is_per_channel(match["scale"], layer, layer)) return {};
  const Value old = weights_of(layer);
  Shape along_features(is_conv(layer) ? old.rank() : 1, 1);
  along_features[0] = -1;
  const Value weights =
      rescaled(old, repeat(match.root, {old, reshape(match["scale"], along_features)}));
  return weights ? repeat(layer, {match["x"], weights}) : Value();
}

/// The same with a bias in between, which is scaled too.
Value fold_scale_past_bias(const Match& match) {
  if (!is_per_channel(match["bias"], match["layer"], match["layer"])) return {};
  const Value layer = fold_output_scale(match);
  const Value bias =
      layer ? finite_constant(repeat(match.root, {match["bias"], match["scale"]})) : Value();
  return bias ? layer + bias : Value();
}

Value merge_biases(const Match& match) {
  const Value layer = match["layer"];
  if (!is_per_channel(match["bias"], layer, layer) ||
      !is_per_channel(match["shift"], layer, layer)) {
    return {};
  }
  const Value bias = finite_constant(match["bias"] + match["shift"]);
  return bias ? layer + bias : Value();
}

Value fold_input_scale(const Match& match) {
  const Value layer = match.root;
  if (!is_per_channel(match["scale"], match["x"], layer)) return {};
  const Value old = weights_of(layer);
  // As [groups, features, channels, rest], which suits both kinds of layer.
  const std::int64_t groups = is_conv(layer) ? attributes<Conv>(layer).groups : 1;
  const Dim channels = old.shape()[is_conv(layer) ? 1 : 0];
  const Dim features = is_conv(layer) ? old.shape()[0] / groups : Dim(1);
  const Value scale =
      reshape(channel_vector(match["scale"], channels * groups), {groups, 1, channels, 1});
  const Value weights = rescaled(
      old, repeat(match["scaled"], {reshape(old, {groups, features, channels, -1}), scale}));
  return weights ? repeat(layer, {match["x"], weights}) : Value();
}

/// The bias is what the layer makes of the shift alone.
Value fold_input_shift(const Match& match) {
  const Value layer = match.root;
  if (!is_per_channel(match["shift"], match["x"], layer)) return {};
  const Value weights = weights_of(layer);
  Value response;
  if (const auto* options = layer.node().as<Conv>()) {
    // Padding is not shifted, so the borders would need biases of their own.
    const Shape none(options->pads_before.size(), 0);
    if (options->pads_before != none || options->pads_after != none) return {};
    Shape window = weights.shape();
    window[0] = 1;
    window[1] = window[1] * options->groups;
    response = conv(broadcast(match["shift"], window), weights, {}, {.groups = options->groups});
  } else {
    response = matmul(channel_vector(match["shift"], weights.shape()[0]), weights);
  }
  const Value bias = finite_constant(response);
  return bias ? repeat(layer, {match["x"], weights}) + bias : Value();
}

Value merge_pad_into_conv(const Match& match) {
  // A product of bytes reads them four at a time, from an image that is padded already.
  if (match["x"].element_type() != match.root.element_type()) return {};
  constexpr int leading_axes = 2;
  const auto& padding = attributes<Pad>(match["padded"]);
  Conv merged = attributes<Conv>(match.root);
  for (int axis = 0; axis < match.root.rank(); ++axis) {
    if (const int spatial = axis - leading_axes; spatial >= 0) {
      merged.pads_before[spatial] = merged.pads_before[spatial] + padding.before[axis];
      merged.pads_after[spatial] = merged.pads_after[spatial] + padding.after[axis];
    } else if (padding.before[axis] != 0 || padding.after[axis] != 0) {
      return {};
    }
  }
  return match.root.graph().add(merged, {match["x"], match["weights"]}).result();
}

/// Whether a softmax along the last axis is still spelled as exponentials times a reciprocal.
bool ends_in_row_reciprocal(Value shares) {
  if (label(shares.node().primitive) != "multiply" || shares.rank() == 0) return false;
  const Value reciprocal = shares.node().operands[1];
  return label(reciprocal.node().primitive) == "divide" && reciprocal.rank() == shares.rank() &&
         size_along(reciprocal, -1) == 1;
}

/// Divides the product's results, when they are fewer than the scores.
Value defer_softmax_division(const Match& match) {
  if (provably_at_most(size_along(match["shares"], -1), size_along(match.root, -1))) return {};
  const std::vector<Value>& factors = match["shares"].node().operands;
  // The sum is at least 1, but for a row with no scores, whose product must stay 0.
  return matmul(factors[0], match["values"]) * minimum(factors[1], 1);
}

}  // namespace

std::vector<Rule> contraction_rules() {
  const Pattern x = any("x");
  const Pattern scale = constant("scale");
  const Pattern shift = constant("shift");
  // Weights with another user would have to be copied.
  const Pattern own_weights = constant().used_once();
  const Pattern any_layer = node(is_layer).as("layer");
  const Pattern layer = any_layer.used_once().of({x, own_weights});
  const auto with_bias = [](const Pattern& inner) {
    return operation("add", {inner, constant("bias")}).used_once();
  };
  const auto after = [&](const char* label, const Pattern& constant, const Pattern& weights) {
    return node(is_layer).of({operation(label, {x, constant}).used_once().as("scaled"), weights});
  };
  const Pattern padded = operation("pad", {x, filled_with(0)}).as("padded");
  const Pattern shares =
      library_operator("Softmax").where(ends_in_row_reciprocal).used_once().as("shares");
  return {
      {"fold-output-scale", operation("multiply", {layer, scale}), fold_output_scale},
      {"fold-output-divisor", operation("divide", {layer, scale}), fold_output_scale},
      {"fold-scale-past-bias", operation("multiply", {with_bias(layer), scale}),
       fold_scale_past_bias},
      {"fold-divisor-past-bias", operation("divide", {with_bias(layer), scale}),
       fold_scale_past_bias},
      {"merge-biases", operation("add", {with_bias(any_layer), shift}), merge_biases},
      {"fold-input-scale", after("multiply", scale, own_weights), fold_input_scale},
      {"fold-input-divisor", after("divide", scale, own_weights), fold_input_scale},
      {"fold-input-shift", after("add", shift, any()), fold_input_shift},
      {"merge-pad-into-conv", operation("conv", {padded, any("weights")}), merge_pad_into_conv},
      {"defer-softmax-division", operation("matmul", {shares, any("values")}),
       defer_softmax_division},
  };
}

}  // namespace tenon
