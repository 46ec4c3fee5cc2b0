// What `save_onnx` writes for the operators that random graphs do not reach.
#include <support/random.hpp>
#include <tenon/tenon.hpp>

#include "process.hpp"

namespace tenon::test {
namespace {

Graph reloaded(const Graph& graph) {
  const Folder folder;
  save_onnx(folder / "model.onnx", graph);
  return load_onnx(folder / "model.onnx");
}

TEST_CASE("the library's host calls are saved as standard operators") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n", 2, 4, 4});
  const Value boxes = graph.constant(floats({2, 4}, {0, 0, 2, 3, 0.5, 1, 3, 2}));
  const Value images = graph.constant(longs({1, 0}));
  const auto scalar = [&](double number) { return graph.scalar(f32, number); };
  graph.output("determinant", determinant(x));
  graph.output("spectrum", dft(reshape(x, {-1, 2}), 0, size_along(x, 0) * 16, true));
  graph.output("aligned", roi_align(x, boxes, images, {2, 3, 2}));
  graph.output("pooled", roi_max_pool(x, boxes, images, {2, 2}));
  graph.output("bits", bit_cast(x, i32));
  graph.output("counts", unique(round(flatten(x)), 0, false).counts);
  graph.output("kept", non_max_suppression(reshape(x, {1, -1, 4}), reshape(max(x, {3}), {1, 1, -1}),
                                           scalar(5), scalar(0.3), scalar(0)));
  const Tensors inputs = Random(1).inputs(graph, {{"n", 3}});
  CHECK_CLOSE(interpret(reloaded(graph), inputs), interpret(graph, inputs));
}

TEST_CASE("expm1 and log1p stay accurate when saved") {
  Graph graph;
  const Value x = graph.input("x", f32, {9});
  graph.output("expm1", expm1(x));
  graph.output("log1p", log1p(x));
  const Tensors inputs{
      {"x", floats({-infinity, -1, -1e-20F, 0, 1e-5F, 0.9F, 100, infinity, not_a_number})}};
  CHECK_CLOSE(interpret(reloaded(graph), inputs), interpret(graph, inputs), {1e-6, 0});
}

TEST_CASE("a saved graph keeps its defaults, and its names whatever they are") {
  Graph graph;
  const Value x = graph.input("t0", f32, {2}, floats({1, 2}));
  graph.output("t_1", x + 1);
  graph.output("t0", x);
  CHECK(interpret(reloaded(graph), {}) == Tensors{{"t_1", floats({2, 3})}, {"t0", floats({1, 2})}});

  Graph clashing;
  clashing.output("x", -clashing.input("x", f32, {}));
  CHECK_THROWS_WITH(reloaded(clashing), ContainsSubstring("cannot both be named 'x'"));
  CHECK_THROWS_WITH(save_onnx(Folder() / "missing/model.onnx", graph),
                    ContainsSubstring("cannot be written"));
}

TEST_CASE("a custom operator is never taken for the library's of the same name") {
  Graph graph;
  const CustomOperator own{"nonzero",
                           [](std::span<const Value> x) { return std::vector{x[0].type()}; },
                           [](std::span<const Tensor> x) { return std::vector{x[0]}; }};
  graph.output("y", call(graph, own, {graph.input("x", f32, {2})})[0]);
  CHECK_THROWS_WITH(reloaded(graph), ContainsSubstring("tenon.host.nonzero"));
}

}  // namespace
}  // namespace tenon::test
