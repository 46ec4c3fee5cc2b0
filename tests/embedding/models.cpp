#include "models.hpp"

namespace tenon::test {

Graph encoder(std::uint64_t seed) {
  Graph graph;
  const Value x = graph.input("x", f32, {"n", 64});
  const Value mixed = layer_norm(x + matmul(softmax(matmul(x, transpose(x)) / 8), x), {}, {});
  graph.output("y", gelu(matmul(mixed, graph.constant(Random(seed).tensor(f32, {64, 64}))) / 8));
  return graph;
}

Graph nested_control_flow() {
  const auto fading_sum = [](const LoopState& state) {
    const Value next = state.carried[0] * 0.5 + state.items[0];
    return LoopStep{{next}, {softmax(next)}};
  };
  const auto by_rows = [&](Graph& side, std::span<const Value> x) {
    return std::vector{for_each({x[0]}, {side.constant(counting({8}))}, {}, fading_sum)[1]};
  };
  const auto by_columns = [](Graph&, std::span<const Value> x) {
    return std::vector{x[0] - mean(tanh(x[0]), {0})};
  };
  const auto body = [&](const LoopState& state) {
    const Value is_even = equal(remainder(state.iteration, 2), 0);
    return LoopStep{.carried = branch(is_even, {state.carried[0]}, by_rows, by_columns),
                    .proceed = state.iteration < 4};
  };
  Graph graph;
  const Value x = graph.input("x", f32, {"n", 8});
  graph.output("y", loop(graph.input("limit", i64, {}), {x}, {}, body)[0] * 2);
  return graph;
}

}  // namespace tenon::test
