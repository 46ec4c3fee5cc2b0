// Attention, and its position encoding.
#include <limits>

#include "call.hpp"

namespace tenon::importer {
namespace {

/// An input with its heads apart. If they come packed into three axes, `attribute` counts them.
Value with_heads(Call& call, int index, std::string_view attribute) {
  const Value x = call.input(index);
  if (x.rank() != 4) return split_heads(x, call.required<std::int64_t>(attribute));
  call.ignore({attribute});
  return x;
}

Value after(Value past, Value present) {
  return past ? concat({past, present}, 2) : present;
}

/// Hides the keys beyond the end of a mask or a bias.
Value reaching(Value mask, const Dim& keys) {
  if (mask.rank() == 0 || size_along(mask, -1) == 1) return mask;
  Shape shape = mask.shape();
  Shape missing(mask.rank(), 0);
  missing.back() = keys - std::exchange(shape.back(), keys);
  mask.graph().require({0, Requirement::Relation::at_most, missing.back(),
                        "Attention's mask must be no longer than its keys"});
  const double hidden =
      is_float(mask.element_type()) ? -std::numeric_limits<double>::infinity() : 0;
  return reshape(pad(mask, Shape(mask.rank(), 0), missing, hidden), shape);
}

Results import_attention(Call& call) {
  const Value queries = with_heads(call, 0, "q_num_heads");
  const Value new_keys = with_heads(call, 1, "kv_num_heads");
  const Value keys = after(call.optional_input(4), new_keys);
  const Value values = after(call.optional_input(5), with_heads(call, 2, "kv_num_heads"));
  const Dim length = keys.shape()[2];
  call.ignore({"softmax_precision"});  // It is never less than f32.

  AttentionOptions options{.softcap = call.real("softcap", 0)};
  if (call.node().attributes.contains("scale")) options.scale = call.real("scale", 1);
  const auto allow = [&](Value mask) { options.mask = options.mask ? options.mask & mask : mask; };
  if (const Value mask = call.optional_input(3); mask && mask.element_type() == boolean) {
    allow(reaching(mask, length));
  } else if (mask) {
    options.bias = reaching(cast(mask, queries.element_type()), length);
  }
  if (call.flag("is_causal")) {
    allow(causal_mask(call.graph(), queries.shape()[2], length, length - new_keys.shape()[2]));
  }
  if (const Value used = call.optional_input(6)) {
    allow(iota(call.graph(), length) < unsqueeze(used, {1, 2, 3}));
  }
  const auto [result, scaled, capped, masked, shares] = attention(queries, keys, values, options);
  const std::array stages{scaled, capped, masked, shares};
  const std::int64_t stage = call.integer("qk_matmul_output_mode", 0);
  expect(stage >= 0 && stage < std::ssize(stages), "its qk_matmul_output_mode must be 0 to 3");
  return {call.input(0).rank() == 4 ? result : join_heads(result), keys, values, stages[stage]};
}

Value import_rotary_embedding(Call& call) {
  const Value x = with_heads(call, 0, "num_heads");
  const std::int64_t turned = call.integer("rotary_embedding_dim", 0);
  const Value positions = call.optional_input(3);
  const auto table = [&](int index) {
    const Value rows = positions ? gather(call.input(index), positions) : call.input(index);
    expect(rows.rank() == 3, "its angles {} must be [batch, positions, pairs]", rows.type());
    Shape shape = rows.shape();
    shape[2] = (turned == 0 ? x.shape()[3] : turned) / 2;
    return unsqueeze(assume_shape(rows, shape, "each pair of features needs an angle"), {1});
  };
  const Value cosines = table(1);
  const Value result = rotate_pairs(x, cosines, table(2), call.flag("interleaved"));
  return call.input(0).rank() == 4 ? result : join_heads(result);
}

Results import_linear_attention(Call& call) {
  call.ignore({"chunk_size"});  // A hint for tuning.
  const Value queries = with_heads(call, 0, "q_num_heads");
  const Value keys = with_heads(call, 1, "kv_num_heads");
  const Value values = with_heads(call, 2, "kv_num_heads");
  const std::string rule = call.choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  LinearAttentionOptions options;
  const Value past = call.optional_input(3);
  if (past) options.state = cast(past, keys.element_type());
  if (const double scale = call.real("scale", 0); scale != 0) options.scale = scale;
  if (rule.contains("gated")) options.gates = with_heads(call, 4, "kv_num_heads");
  if (rule.contains("delta"))
    options.rates = split_heads(call.input(5), size_along(call.input(5), -1));
  const auto [result, state] = linear_attention(queries, keys, values, options);
  return {join_heads(result), past ? cast(state, past.element_type()) : state};
}

}  // namespace

OperatorTable attention_operators() {
  return {
      {"Attention", import_attention},
      {"LinearAttention", import_linear_attention},
      {"RotaryEmbedding", import_rotary_embedding},
  };
}

}  // namespace tenon::importer
