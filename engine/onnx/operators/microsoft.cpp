// The fused operators that ONNX Runtime's optimisers write into transformers.
#include "call.hpp"

namespace tenon::importer {
namespace {

Operator biased(Value (*activation)(Value)) {
  return [=](Call& call) { return activation(with_bias(call.input(0), call.optional_input(1))); };
}

Value import_quick_gelu(Call& call) {
  const Value x = call.input(0);
  return x * sigmoid(x * call.real("alpha", 1.702));
}

Value import_fused_matmul(Call& call) {
  const auto operand = [&](int index, const std::string& letter) {
    Value x = call.input(index);
    if (call.flag("transBatch" + letter) && x.rank() > 2) {
      // The rows come first, ahead of the batch.
      Axes order = axes_from(x);
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
      x = transpose(x, order);
    }
    return call.flag("trans" + letter) && x.rank() > 1 ? swap_axes(x, -1, -2) : x;
  };
  const Value left = operand(0, "A");
  return matmul(left, operand(1, "B")) * call.real("alpha", 1);
}

double epsilon(Call& call) {
  return call.real("epsilon", 1e-12);
}

/// The input with its bias, which is input `bias`, plus the skip connection.
Value skip_sum(Call& call, int bias) {
  const Value x = with_bias(call.input(0), call.optional_input(bias));
  return x + call.input(1);
}

Results import_skip_layer_normalization(Call& call) {
  const Value total = skip_sum(call, 4);
  const Value result = layer_norm(total, call.input(2), call.optional_input(3), -1, epsilon(call));
  const Standardized statistics = standardize(total, {-1}, epsilon(call));
  return {result, statistics.mean, statistics.inverse_deviation, total};
}

Results import_skip_rms_normalization(Call& call) {
  expect(!call.wants_output(1) && !call.wants_output(2), "its statistics are not supported");
  const Value total = skip_sum(call, 3);
  return {rms_norm(total, call.input(2), -1, epsilon(call)), Value(), Value(), total};
}

Results import_embed_layer_normalization(Call& call) {
  call.ignore({"mask_index_type"});  // It says only whether the second output is used.
  const Value tokens = call.input(0);
  expect(tokens.rank() == 2, "its tokens {} must be [batch, positions]", tokens.type());
  const Value positions = call.optional_input(8);
  Value total = gather(call.input(2), tokens);
  total = total + (positions ? gather(call.input(3), positions)
                             : narrow(call.input(3), 0, 0, tokens.shape()[1]));
  if (const Value segments = call.optional_input(1))
    total = total + gather(call.input(4), segments);
  const Value mask = call.optional_input(7);
  const Value lengths = mask ? sum(cast(equal(mask, 1), i32), {1})
                             : broadcast(call.graph().scalar(i32, 0), {tokens.shape()[0]});
  return {layer_norm(total, call.input(5), call.input(6), -1, epsilon(call)), lengths, total};
}

/// Which keys count, from any form of padding mask: lengths, ends and then starts, or flags for
/// each key or for each query and key.
Value visible_keys(Value mask, const Dim& batch, const Dim& keys) {
  expect(mask.rank() >= 1 && mask.rank() <= 3, "its mask {} must have 1 to 3 axes", mask.type());
  if (mask.rank() > 1) return unsqueeze(mask > 0, mask.rank() == 2 ? Axes{1, 2} : Axes{1});
  const Value places = iota(mask.graph(), keys);
  const Value bounds = unsqueeze(cast(mask, i64), {1, 2, 3});
  if (mask.shape()[0] != 2 * batch) return places < bounds;
  const Value before_end = places < narrow(bounds, 0, 0, batch);
  return before_end & (places >= narrow(bounds, 0, batch, batch));
}

/// What the two kinds of attention share. `cached` keys come before the first query.
Value attend(Call& call, Value queries, Value keys, Value values, const Dim& cached, Value mask,
             Value bias) {
  AttentionOptions options{.bias = bias};
  if (const double scale = call.real("scale", 0); scale != 0) options.scale = scale;
  // Padding only lowers a score, so a row that is all padding gives no NaN.
  const Value penalty = Operand(call.real("mask_filter_value", -10000)).like(queries);
  const Dim length = size_along(keys, 2);
  if (mask)
    options.bias =
        with_bias(where(visible_keys(mask, queries.shape()[0], length), 0, penalty), bias);
  if (call.flag("unidirectional")) {
    options.mask = causal_mask(call.graph(), size_along(queries, 2), length, cached);
  }
  return join_heads(attention(queries, keys, values, options).result);
}

Results import_attention(Call& call) {
  expect(!call.flag("do_rotary") && !call.flag("past_present_share_buffer"),
         "do_rotary and past_present_share_buffer are not supported");
  const auto heads = call.required<std::int64_t>("num_heads");
  const Value projected = with_bias(matmul(call.input(0), call.input(1)), call.optional_input(2));
  Shape widths = to_shape(call.integers("qkv_hidden_sizes"));
  if (widths.empty()) widths.assign(3, size_along(projected, -1) / 3);
  expect(widths.size() == 3, "its qkv_hidden_sizes need 3 entries");
  std::vector<Value> parts = split(projected, -1, widths);
  for (Value& part : parts) part = split_heads(part, heads);
  const Value past = call.optional_input(4);
  for (int k = 1; past && k <= 2; ++k) {
    parts[k] = concat({squeeze(narrow(past, 0, k - 1, 1), {0}), parts[k]}, 2);
  }
  const Value result = attend(call, parts[0], parts[1], parts[2], past ? size_along(past, 3) : 0,
                              call.optional_input(3), call.optional_input(5));
  if (!call.wants_output(1)) return result;
  return {result, concat({unsqueeze(parts[1], {0}), unsqueeze(parts[2], {0})}, 0)};
}

Results import_multi_head_attention(Call& call) {
  const auto heads = call.required<std::int64_t>("num_heads");
  const Value bias = call.optional_input(3);
  std::vector<Value> parts;
  Dim start = 0;
  for (int k = 0; k < 3; ++k) {
    const Value x = call.input(k);
    // Keys and values may come with their heads apart, and their bias already added.
    if (k > 0 && x.rank() == 4) {
      parts.push_back(x);
      continue;
    }
    const Dim width = size_along(x, -1);
    parts.push_back(split_heads(bias ? x + narrow(bias, 0, start, width) : x, heads));
    start = start + width;
  }
  const Value past = call.optional_input(6);
  for (int k = 1; past && k <= 2; ++k) parts[k] = concat({call.input(5 + k), parts[k]}, 2);
  return {attend(call, parts[0], parts[1], parts[2], past ? size_along(past, 2) : 0,
                 call.optional_input(4), call.optional_input(5)),
          parts[1], parts[2]};
}

}  // namespace

OperatorTable microsoft_operators() {
  return {
      {"com.microsoft.Attention", import_attention},
      {"com.microsoft.BiasGelu", biased(gelu)},
      {"com.microsoft.EmbedLayerNormalization", import_embed_layer_normalization},
      {"com.microsoft.FastGelu", biased(gelu_tanh)},
      {"com.microsoft.FusedMatMul", import_fused_matmul},
      {"com.microsoft.Gelu", unary(gelu)},
      {"com.microsoft.MultiHeadAttention", import_multi_head_attention},
      {"com.microsoft.QuickGelu", import_quick_gelu},
      {"com.microsoft.SkipLayerNormalization", import_skip_layer_normalization},
      {"com.microsoft.SkipSimplifiedLayerNormalization", import_skip_rms_normalization},
  };
}

}  // namespace tenon::importer
