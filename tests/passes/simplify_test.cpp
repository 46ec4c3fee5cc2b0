// What the default passes make of a graph, and above all what they must leave alone.
#include <support/random.hpp>

#include "checks.hpp"

namespace tenon::test {
namespace {

using Formula = std::function<Value(Value)>;

Value constant(Value neighbour, Tensor tensor) {
  return neighbour.graph().constant(std::move(tensor));
}

/// The operations that the default passes leave of a formula, whose values on `x` must not change.
std::string optimised(const Tensor& x, const Formula& formula, Tolerance tolerance = exactly) {
  Graph graph;
  graph.output("y", formula(graph.input("x", x.type(), to_shape(x.extents()))));
  const Graph result = run_passes(graph, default_passes()).graph;
  CHECK_CLOSE(interpret(result, {{"x", x}}), interpret(graph, {{"x", x}}), tolerance);
  std::string text;
  for (const Node& node : result.nodes()) {
    if (!node.operands.empty())
      text += (text.empty() ? "" : " ") + std::string(label(node.primitive));
  }
  return text;
}

const Tensor special = floats({0, 2, infinity, not_a_number});
const Tensor image = counting({1, 2, 3, 2});

Value convolved(Value x, const ConvOptions& options = {}) {
  return conv(x, constant(x, floats({2, 2, 1, 1}, {1, 2, 3, 4})), {}, options);
}

Value per_channel(Value x, float first, float second) {
  return constant(x, floats({2, 1, 1}, {first, second}));
}

TEST_CASE("neutral operands vanish, but still broadcast") {
  CHECK(optimised(special, [](Value x) { return (1 * (0 + x) - 0) / 1; }).empty());
  CHECK(optimised(special, [](Value x) { return 0 - x; }) == "negate");
  CHECK(optimised(special, [](Value x) { return x * constant(x, floats({2, 1}, {1, 1})); }) ==
        "broadcast");
  CHECK(optimised(special, [](Value x) { return x + broadcast(Operand(0).like(x), {500, 4}); }) ==
        "broadcast");
}

TEST_CASE("x * 0, x - x and x / x keep NaN, and floats are not regrouped") {
  CHECK(optimised(special, [](Value x) { return x * 0; }) == "multiply");
  CHECK(optimised(special, [](Value x) { return x - (x + 0); }) == "subtract");
  CHECK(optimised(special, [](Value x) { return x / (x * 1); }) == "divide");
  CHECK(optimised(special, [](Value x) { return x + 1e30 - 1e30; }) == "add add");
}

TEST_CASE("zeros kill what is provably finite, and nothing else") {
  const auto dies = [](const Formula& factor) {
    return optimised(vector_of<std::int8_t>({-128, -1, 0, 127}),
                     [&](Value x) { return factor(cast(x, f32)) * 0; })
        .empty();
  };
  CHECK(optimised(longs({1, 2}), [](Value x) { return abs(x) * 0; }).empty());
  CHECK(dies([](Value x) { return exp(tanh(x)) / (abs(x) + 1); }));
  CHECK(dies([](Value x) { return log(sqrt(relu(x)) + 1); }));
  CHECK(dies([](Value x) { return where(x < 0, x, matmul(x, x)) + sum(x, {0}) + max(x, {0}); }));
  CHECK_FALSE(dies([](Value x) { return exp(x); }));
  CHECK_FALSE(dies([](Value x) { return 1 / x; }));
  CHECK_FALSE(dies([](Value x) { return sqrt(x); }));
  CHECK_FALSE(dies([](Value x) { return log(abs(x)); }));
  CHECK_FALSE(dies([](Value x) { return log(exp(-abs(x))); }));
  CHECK_FALSE(dies([](Value x) { return x * 1e37; }));
  CHECK_FALSE(dies([](Value x) { return max(slice(x, 0, 0, 0), {0}); }));
  CHECK(optimised(special, [](Value x) { return sigmoid(x) * 0; }) == "sigmoid multiply");
}

TEST_CASE("under fast_math a product with zeros is zeros, and what fed it dies") {
  Graph graph;
  const Value x = graph.input("x", f32, {2, 3});
  graph.output("y", matmul(exp(x), graph.constant(Tensor::zeros(f32, {3, 2}))));
  CHECK_THAT(outline(run_keeping_values(graph, default_passes())), ContainsSubstring("matmul"));
  CHECK(outline(run_keeping_values(graph, default_passes({.fast_math = true}))) ==
        "input constant");
}

TEST_CASE("a branch that only simplification decides is resolved") {
  const auto side = [](Value (*function)(Value)) {
    return [=](Graph&, std::span<const Value> in) { return std::vector{function(in[0] * 1)}; };
  };
  CHECK(optimised(Tensor::scalar(1.0F), [&](Value x) {
          return branch(cast(x, i32) * 0 < 1, {x}, side(sin), side(cos)).front();
        }) == "sin");
}

TEST_CASE("nodes and constants that look alike stay distinct") {
  CHECK(optimised(special, [](Value x) { return concat({x - abs(x), abs(x) - x}, 0); }) ==
        "absolute subtract subtract concat");
  CHECK(optimised(floats({1}), [](Value x) { return concat({x / 0.0, x / -0.0}, 0); }) ==
        "divide divide concat");
  CHECK(optimised(counting({2, 2}), [](Value x) {
          return sum(x, {0}, true) + sum(x, {1}, true);
        }) == "reduce reduce add");
}

TEST_CASE("integer arithmetic stays exact") {
  const Tensor big = longs({9007199254740995, -9});
  CHECK(optimised(big, [&](Value x) { return x - constant(x, big) / 2; }) == "add");
  CHECK(optimised(big, [](Value x) { return x / 4; }) == "divide");
  CHECK(optimised(big, [](Value x) { return (1 / x) * (x + 0); }) == "divide multiply");
  CHECK_THAT(optimised(big, [](Value x) { return modulo(x, -4); }), ContainsSubstring("remainder"));
}

TEST_CASE("casts merge only if the first loses nothing") {
  const Tensor wide = vector_of<std::int32_t>({-300, 16777217});
  CHECK(optimised(wide, [](Value x) { return cast(cast(x, f64), i32); }).empty());
  CHECK(optimised(wide, [](Value x) { return cast(cast(x, f32), i32); }) == "cast cast");
  CHECK(optimised(wide, [](Value x) { return cast(cast(x, f64), i8); }) == "cast cast");
}

TEST_CASE("a clip after a ReLU merges for any type, and with negative bounds") {
  for (const Tensor& x : {floats({-3, 1, 9, not_a_number}), longs({-3, 1, 9})}) {
    CHECK(optimised(x, [](Value v) { return clip(relu(v), -2, 6); }) == "maximum minimum");
    CHECK(optimised(x, [](Value v) { return clip(relu(v), -2, -1); }) == "maximum minimum");
  }
}

TEST_CASE("chains of movement merge") {
  const Tensor table = counting({4, 6});
  CHECK(optimised(table, [](Value x) {
          return reshape(flatten(transpose(transpose(x))), {4, 6});
        }).empty());
  CHECK(optimised(table, [](Value x) { return flip(flip(x, 1), 1); }).empty());
  CHECK(optimised(table, [](Value x) { return slice(slice(x, 1, -2, before_start, -2), 1, 1); }) ==
        "slice");
  CHECK(optimised(table, [](Value x) { return sum(unsqueeze(x, {0}), {0}); }).empty());
  CHECK(optimised(counting({0, 3}), [](Value x) { return reshape(reshape(x, {3, 0}), {0, 7}); }) ==
        "reshape");
}

TEST_CASE("a reduction over no elements stays") {
  for (const Reduction reduction : {Reduction::sum, Reduction::product, Reduction::maximum}) {
    CHECK(optimised(counting({0, 3}), [&](Value x) { return reduce(x, reduction, {0}, true); }) ==
          "reduce");
  }
}

TEST_CASE("a gather keeps its negative indices, and its check") {
  CHECK(optimised(special, [](Value x) { return gather(x, -constant(x, longs({1, 4, 2}))); }) ==
        "gather");
  CHECK(optimised(longs({-1, 2}), [](Value x) { return gather(iota(x.graph(), 1000), x); }) ==
        "gather");
}

TEST_CASE("statistics that broadcast along the columns are no layer norm") {
  CHECK(optimised(counting({3, 3}), [](Value x) { return x - mean(x, {1}); }) ==
        "reduce divide reshape subtract");
}

TEST_CASE("zeros from a pad join a convolution, but not a maximum") {
  const auto padded = [](Value x, float fill) { return pad(x, {0, 0, 1, -1}, {0, 0, 2, 1}, fill); };
  CHECK(optimised(image, [&](Value x) { return convolved(padded(x, 0)); }) == "slice conv");
  CHECK(optimised(image, [&](Value x) { return convolved(padded(x, 1)); }) == "slice pad conv");
  CHECK_THAT(
      optimised(image, [&](Value x) { return max_pool(padded(-1 - x, 0), {.window = {2, 2}}); }),
      ContainsSubstring("pad"));
}

TEST_CASE("a batch norm folds into the convolution before or after it") {
  const auto normalised = [](Value x) {
    const auto pair = [&](float a, float b) { return constant(x, floats({a, b})); };
    return batch_norm(x, pair(1.5, -2), pair(0.3, 7), pair(1, -2), pair(0.7, 3));
  };
  const ConvOptions padded{.pads_before = {1, 1}};
  CHECK(optimised(image, [&](Value x) { return normalised(convolved(x, padded) + 1); }, {}) ==
        "conv add");
  CHECK(optimised(image, [&](Value x) { return convolved(normalised(x)); }, {}) == "conv add");
  CHECK(optimised(image, [&](Value x) { return convolved(normalised(x), padded); }) ==
        "add multiply add conv");
}

TEST_CASE("only a per-channel scale that leaves the shape alone folds into a convolution") {
  const auto scaled = [](const Extents& extents) {
    return optimised(image, [&](Value x) {
      return convolved(x) * constant(x, floats({2, 4}).reshaped(extents));
    });
  };
  CHECK(scaled({2, 1, 1}) == "conv");
  CHECK(scaled({2}) == "conv multiply");
  CHECK(scaled({2, 1, 1, 1}) == "conv multiply");
  CHECK(scaled({1, 1, 2, 1, 1}) == "conv multiply");
}

TEST_CASE("a scale that would spoil the weights stays outside") {
  for (const float scale : {0.0F, 1e-44F, 1e38F, infinity, not_a_number}) {
    CHECK(optimised(image, [&](Value x) { return convolved(x) * per_channel(x, 2, scale); }) ==
          "conv multiply");
  }
}

TEST_CASE("weights and results with other users are not rescaled") {
  CHECK(optimised(counting({2, 2}), [](Value x) {
          const Value weights = constant(x, counting({2, 2}));
          return matmul(matmul(x, weights) * 2, weights);
        }) == "matmul multiply matmul");

  Graph graph;
  const Value inner = convolved(graph.input("x", f32, {"n", 2, 3, 3}));
  graph.output("inner", inner);
  graph.output("y", inner * per_channel(inner, 3, 5));
  CHECK_THAT(outline(run_keeping_values(graph, default_passes())), ContainsSubstring("multiply"));
}

TEST_CASE("weights fold once a later rule has freed them") {
  CHECK(optimised(longs({1, 2}, {3, 4}), [](Value x) {
          const Value layer = matmul(cast(x, f32), constant(x, counting({2, 2})));
          const Value scaled = layer * 2;
          return scaled + layer * 0;
        }) == "cast matmul");
}

TEST_CASE("outputs that simplify to an input or a constant are each filled in") {
  Graph graph;
  const Value x = graph.input("x", i32, {"n"});
  graph.output("x", x);
  graph.output("a", x + 0);
  graph.output("b", -(-x));
  graph.output("c", graph.scalar(i32, 1) * 1);
  CHECK(outline(run_keeping_values(graph, default_passes())) == "input constant");
}

TEST_CASE("a default of ones is no neutral operand") {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  graph.output("y", x * graph.input("gain", f32, {2}, floats({1, 1})));
  CHECK(outline(run_keeping_values(graph, default_passes())) == "input input multiply");
}

TEST_CASE("a softmax's division moves past a product with fewer columns") {
  const auto attention = [](std::int64_t columns, double scale) {
    return optimised(
        Random(1).tensor(f32, {3, 8}),
        [=](Value x) { return matmul(softmax(x * scale), constant(x, counting({8, columns}))); },
        {});
  };
  CHECK(attention(2, 3).ends_with("multiply"));
  CHECK(attention(2, 1e30).starts_with("multiply reduce subtract exp"));
  CHECK(attention(8, 3).ends_with("multiply matmul"));
}

TEST_CASE("a chain of 100,000 nodes needs no deep stack") {
  Graph graph;
  const Value x = graph.input("x", i32, {2, 2});
  Value merging = x;
  Value doomed = x;
  for (int link = 0; link < 25'000; ++link) {
    const Graph::Scope scope(graph, {"link" + std::to_string(link)});
    merging = merging + 1;
    doomed = abs(transpose(doomed));
  }
  graph.output("y", merging + doomed * 0);
  CHECK(outline(run_keeping_values(graph, default_passes())) == "input constant add");
}

}  // namespace
}  // namespace tenon::test
