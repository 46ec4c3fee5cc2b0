// Attention and its relatives, over `[batch, heads, positions, features]`.
#pragma once

#include <optional>

#include <tenon/operators/shapes.hpp>

namespace tenon {

/// From `[batch, positions, heads * features]`, and back to it.
Value split_heads(Value x, const Dim& heads);
Value join_heads(Value x);

/// `[queries, keys]`, true where a key comes no later than the query. The first query stands at
/// key `first`.
Value causal_mask(Graph& graph, const Dim& queries, const Dim& keys, const Dim& first = 0);

/// The bias and the mask broadcast against `[batch, heads, queries, keys]`, and may be left out.
struct AttentionOptions {
  /// Left out, it is `1 / sqrt(features)`.
  std::optional<double> scale{};
  /// If positive, tanh squeezes the scaled scores to within this of zero.
  double softcap = 0;
  Value bias{};
  /// False hides a key from a query.
  Value mask{};
};

/// The result, and the scores at each stage on the way. Stages that go unused cost nothing.
struct Attended {
  Value result;
  Value scaled;
  Value capped;
  Value masked;
  Value shares;
};

/// Scaled dot-product attention. Keys and values may have fewer heads than the queries: each then
/// serves a run of neighbouring query heads.
Attended attention(Value queries, Value keys, Value values, const AttentionOptions& options = {});

/// Turns pairs of the leading features by angles whose cosines and sines are given, along a last
/// axis that counts the pairs. A pair is two neighbours if `interleaved`, and else lies half the
/// turned features apart.
Value rotate_pairs(Value x, Value cosines, Value sines, bool interleaved = false);

/// Each may be left out. The gates broadcast against the keys, and the rates against the values.
struct LinearAttentionOptions {
  std::optional<double> scale{};
  /// `[batch, heads, key features, value features]`, at the start. Left out, it is zero.
  Value state{};
  /// The logarithms of the factors by which the state fades before each step.
  Value gates{};
  /// With these, a step writes only this share of what the state does not yet recall for its key.
  Value rates{};
};

struct LinearlyAttended {
  Value result;
  Value state;
};

/// Adds the outer product of each key and value to a state, which the query then multiplies.
LinearlyAttended linear_attention(Value queries, Value keys, Value values,
                                  const LinearAttentionOptions& options = {});

}  // namespace tenon
