#include <tenon/operators/attention.hpp>

#include <limits>

#include <tenon/operators/contractions.hpp>
#include <tenon/operators/control_flow.hpp>
#include <tenon/operators/indexing.hpp>
#include <tenon/operators/movement.hpp>
#include <tenon/operators/normalization.hpp>
#include <tenon/operators/reductions.hpp>

#include "building.hpp"

namespace tenon {
namespace {

void expect_heads(Value x) {
  expect(x.rank() == 4, "{} must be [batch, heads, positions, features]", x.type());
}

/// How many heads of the queries share each head of `shared`.
Dim sharers(Value queries, Value shared) {
  expect_heads(queries);
  expect_heads(shared);
  const Dim count = queries.shape()[1] / shared.shape()[1];
  require(queries.graph(), count * shared.shape()[1], Requirement::Relation::equal,
          queries.shape()[1], "the queries' heads must be a multiple of the keys' and values'");
  return count;
}

Value scale_for(Value queries, std::optional<double> given) {
  if (given) return Operand(*given).like(queries);
  return cast(1 / sqrt(dimension(queries.graph(), size_along(queries, -1), f64)),
              queries.element_type());
}

}  // namespace

Value split_heads(Value x, const Dim& heads) {
  expect(x.rank() == 3, "{} must be [batch, positions, heads * features]", x.type());
  require(x.graph(), 1, Requirement::Relation::at_most, heads, "there must be at least one head");
  const Shape& shape = x.shape();
  return swap_axes(reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), 1, 2);
}

Value join_heads(Value x) {
  expect_heads(x);
  return flatten(swap_axes(x, 1, 2), 2);
}

Value causal_mask(Graph& graph, const Dim& queries, const Dim& keys, const Dim& first) {
  const Value places = unsqueeze(iota(graph, queries) + dimension(graph, first), {1});
  return iota(graph, keys) <= places;
}

Attended attention(Value queries, Value keys, Value values, const AttentionOptions& options) {
  keys = repeat_each(keys, 1, sharers(queries, keys));
  values = repeat_each(values, 1, sharers(queries, values));
  const Value scores = matmul(queries, swap_axes(keys, 2, 3));
  const Value scaled = scores * scale_for(queries, options.scale);
  const Value capped =
      options.softcap > 0 ? tanh(scaled / options.softcap) * options.softcap : scaled;
  Value masked = options.bias ? capped + options.bias : capped;
  if (options.mask) masked = where(options.mask, masked, -std::numeric_limits<double>::infinity());
  // The bias and the mask may stretch, but the scores may not.
  masked = broadcast(masked, scores.shape());
  const Value shares = softmax(masked);
  return {matmul(shares, cast(values, shares.element_type())), scaled, capped, masked, shares};
}

Value rotate_pairs(Value x, Value cosines, Value sines, bool interleaved) {
  const Dim pairs = size_along(cosines, -1);
  const Dim rest = size_along(x, -1) - 2 * pairs;
  const Value first = narrow(x, -1, 0, pairs, interleaved ? 2 : 1);
  const Value second = narrow(x, -1, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1);
  const Value real = first * cosines - second * sines;
  const Value imaginary = first * sines + second * cosines;
  std::vector parts{real, imaginary};
  if (interleaved) {
    parts = {flatten(concat({unsqueeze(real, {-1}), unsqueeze(imaginary, {-1})}, -1), -2)};
  }
  if (rest != 0) parts.push_back(narrow(x, -1, 2 * pairs, rest));
  return concat(parts, -1);
}

LinearlyAttended linear_attention(Value queries, Value keys, Value values,
                                  const LinearAttentionOptions& options) {
  expect_heads(values);
  const Dim group = sharers(queries, keys);
  const Dim batch = keys.shape()[0];
  const Dim heads = keys.shape()[1];
  const Dim steps = keys.shape()[2];
  const Shape state_shape{batch, heads, keys.shape()[3], values.shape()[3]};
  const Value start = options.state ? assume_shape(options.state, state_shape,
                                                   "the state must suit the keys and the values")
                                    : broadcast(Operand(0).like(keys), state_shape);
  std::vector sequences{queries, keys, values};
  if (options.gates) sequences.push_back(exp(options.gates));
  if (options.rates) sequences.push_back(options.rates);
  for (const Value sequence : sequences) {
    require(keys.graph(), size_along(sequence, 2), Requirement::Relation::equal, steps,
            "all operands must have equally many positions");
  }

  const auto step = [&](const LoopState& now) {
    const auto row = [&](std::size_t number) {
      return unsqueeze(gather(now.arguments[number], now.iteration, 2), {2});
    };
    const Value key = swap_axes(row(1), 2, 3);
    Value state = now.carried[0];
    Value written = row(2);
    if (options.gates) state = state * swap_axes(row(3), 2, 3);
    if (options.rates)
      written = (written - sum(state * key, {2}, true)) * row(sequences.size() - 1);
    state = state + key * written;
    const Value read = matmul(reshape(row(0), {batch, heads, group, state_shape[2]}), state);
    return LoopStep{{state}, {reshape(read, {batch, heads * group, state_shape[3]})}};
  };
  const std::vector<Value> results = loop(dimension(keys.graph(), steps), {start}, sequences, step);
  const Value reads = reshape(results[1], {steps, batch, heads * group, state_shape[3]});
  return {transpose(reads, {1, 2, 0, 3}) * scale_for(queries, options.scale), results[0]};
}

}  // namespace tenon
