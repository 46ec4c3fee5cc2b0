// Loops and branches, from ONNX text to compiled code.
#include <tenon/operators.hpp>

#include "both_engines.hpp"

namespace tenon::test {
namespace {

Tensor count(std::int64_t number) {
  return Tensor::scalar(number);
}

TEST_CASE("a counted loop binds no symbol, and ends on either of its two buffers") {
  Graph graph;
  const Value x = graph.input("x", f32, {"time", 2});
  const auto body = [](const LoopState& state) {
    const Value sum = state.carried[0] + state.items[0];
    // The two trade places, so neither may be written over the other.
    return LoopStep{{state.carried[1], sum}, {sum * cast(state.iteration, f32)}};
  };
  const std::vector<Value> results =
      for_each({x}, {graph.constant(floats({10, 20})), graph.constant(floats({0, 0}))}, {}, body);
  CHECK(results[0].node().binds.empty());
  graph.output("second", results[1]);
  graph.output("items", results[2]);
  BothEngines run(std::move(graph));
  CHECK(run({{"x", counting({3, 2})}}) ==
        Tensors{{"second", floats({14, 26})}, {"items", floats({3, 2}, {0, 0, 2, 3, 28, 52})}});
  CHECK(run({{"x", counting({2, 2})}}).at("second") == floats({2, 3}));
  CHECK(run({{"x", counting({0, 2})}}).at("second") == floats({0, 0}));
  CHECK(run({{"x", counting({1, 2})}}).at("second") == floats({10, 21}));
}

TEST_CASE("for_each refuses what it cannot do") {
  Graph graph;
  const Value x = graph.input("x", f32, {3});
  const auto stops = [](const LoopState& state) { return LoopStep{.proceed = state.items[0] > 0}; };
  const auto reranks = [](const LoopState& state) { return LoopStep{{state.items[0]}}; };
  CHECK_THROWS_WITH(for_each({x}, {}, {}, stops), ContainsSubstring("cannot stop early"));
  CHECK_THROWS_WITH(for_each({x}, {x}, {}, reranks), ContainsSubstring("f32[3] becomes f32[]"));
  CHECK_THROWS_WITH(for_each({x, graph.input("y", f32, {4})}, {}, {}, reranks),
                    ContainsSubstring("equally long"));
}

TEST_CASE("a carried value may grow, beside one that does not") {
  BothEngines run(R"((int64 n, float[1] x) => (y, z) {
    all, z = Loop(n, , x, x) <body = b (i, go, grown, last) => (go, longer, next) {
      next = Add(last, last)
      longer = Concat<axis = 0>(grown, next)
    }>
    y = Neg(all)
  })");
  const auto with = [&](std::int64_t n) { return run({{"n", count(n)}, {"x", floats({1})}}); };
  CHECK(with(3) == Tensors{{"y", floats({-1, -2, -4, -8})}, {"z", floats({8})}});
  CHECK(with(0) == Tensors{{"y", floats({-1})}, {"z", floats({1})}});
  CHECK(with(2) == Tensors{{"y", floats({-1, -2, -4})}, {"z", floats({4})}});
}

TEST_CASE("a carried value may shrink by what the data says") {
  BothEngines run(R"((float[n] x) => (y) <bool yes = {1}, int64 two = {2}, int64[1] first = {0}> {
    y = Loop(, yes, x) <body = b (i, go, all) => (more, kept) {
      mean = ReduceMean(all)
      above = Greater(all, mean)
      at = NonZero(above)
      places = Squeeze(at, first)
      kept = Gather(all, places)
      left = Size(kept)
      more = Greater(left, two)
    }>
  })");
  CHECK(run({{"x", counting({16})}}).at("y") == floats({14, 15}));
  CHECK(run({{"x", floats({1, 9, 2})}}).at("y") == floats({9}));
}

TEST_CASE("a carried value of one element may broadcast to many") {
  BothEngines run(R"((int64 n, float[m] x) => (y) <float[1] zero = {0}> {
    y = Loop(n, , zero) <body = b (i, go, sum) => (go, next) { next = Add(sum, x) }>
  })");
  CHECK(run({{"n", count(3)}, {"x", floats({1, 2})}}).at("y") == floats({3, 6}));
}

TEST_CASE("a branch in a loop follows its data, and a bad index stops the run") {
  BothEngines run(R"((int64 n, float[m] x) => (y) <float zero = {0}> {
    y = Loop(n, , zero) <body = b (i, go, sum) => (go, next) {
      item = Gather(x, i)
      positive = Greater(item, zero)
      next = If(positive) <then_branch = t () => (r) { r = Add(sum, item) },
                           else_branch = e () => (r) { r = Mul(sum, item) }>
    }>
  })");
  const Tensor x = floats({1, 2, -3, 4});
  CHECK_THROWS_WITH(run({{"n", count(5)}, {"x", x}}), ContainsSubstring("out of range"));
  CHECK(run({{"n", count(4)}, {"x", x}}).at("y") == Tensor::scalar(-5.0F));
}

TEST_CASE("a branch that is not taken may assume anything of the sizes") {
  BothEngines run(R"((bool c, float[n] x) => (y) <int64[1] four = {4}> {
    y = If(c) <then_branch = t () => (r) { s = Reshape(x, four) r = ReduceSum(s) },
               else_branch = e () => (r) { r = ReduceMax(x) }>
  })");
  const auto with = [&](bool condition, std::int64_t size) {
    return run({{"c", Tensor::scalar(condition)}, {"x", counting({size})}}).at("y");
  };
  CHECK(with(true, 4) == floats({6}));
  CHECK(with(false, 3) == floats({2}));
  CHECK_THROWS_WITH(with(true, 3), ContainsSubstring("as many elements"));
  CHECK(with(false, 3) == floats({2}));
}

TEST_CASE("a condition that decides a rank is frozen at what the examples make it") {
  const std::string text = R"((float[2,n] x) => (y) <int64[1] one = {1}> {
    width = Shape<start = 1>(x)
    narrow = Equal(width, one)
    y = If(narrow) <then_branch = t () => (r) { r = Squeeze(x, one) }, else_branch = e () => (x) {}>
  })";
  CHECK_THROWS_WITH(BothEngines(text), ContainsSubstring("ranks"));
  BothEngines run(text, 18, {{"x", counting({2, 3})}});
  CHECK(run({{"x", counting({2, 5})}}).at("y") == counting({2, 5}));
  CHECK_THROWS_WITH(run({{"x", counting({2, 1})}}), ContainsSubstring("frozen"));
}

constexpr std::string_view running_sum =
    "body = b (sum, item) => (next, out) { next = Add(sum, item) out = Identity(next) }>}";

TEST_CASE("Scan follows its axes and directions") {
  BothEngines run(R"((float[2] start, float[2,n] x) => (last, y) {
    last, y = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [-1],
        scan_input_directions = [1], scan_output_axes = [1], scan_output_directions = [1], )" +
                  std::string(running_sum));
  CHECK(run({{"start", floats({0, 10})}, {"x", counting({2, 3})}}) ==
        Tensors{{"last", floats({3, 22})}, {"y", floats({2, 3}, {3, 3, 2, 22, 19, 15})}});
}

TEST_CASE("the Scan of opset 8 stops each member of a batch at its own length") {
  BothEngines run(R"((int64[2] lengths, float[2] start, float[2,3] x) => (last, y) {
    last, y = Scan(lengths, start, x) <num_scan_inputs = 1, directions = [1], )" +
                      std::string(running_sum),
                  8);
  CHECK(run({{"lengths", longs({3, 2})}, {"start", floats({0, 10})}, {"x", counting({2, 3})}}) ==
        Tensors{{"last", floats({3, 17})}, {"y", floats({2, 3}, {2, 3, 3, 14, 17, 0})}});
}

}  // namespace
}  // namespace tenon::test
