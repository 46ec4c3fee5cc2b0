#include <catch2/generators/catch_generators.hpp>

#include <support/literals.hpp>
#include <tenon/machine/object_code.hpp>

#include "compiled.hpp"

namespace tenon::test {
namespace {

Graph residual_block(const Dim& batch, const Dim& size) {
  Graph graph;
  const Value x = graph.input("x", f32, {batch, 24, size, size});
  const ConvOptions same{.pads_before = {1, 1}, .pads_after = {1, 1}};
  const auto layer = [&](Value image) {
    return conv(image, weights(graph, {24, 24, 3, 3}, 216), weights(graph, {24}), same);
  };
  const Value features =
      mean(max_pool(relu(layer(relu(layer(x))) + x), {.window = {2, 2}}), {2, 3});
  graph.output("y", matmul(features, weights(graph, {24, 10}, 24)));
  return graph;
}

}  // namespace

TEST_CASE("each back end runs the contractions when asked to") {
  const Graph graph = residual_block(2, 14);
  const int threads = GENERATE(1, 2);
  CHECK(count_steps(checked(graph, {}, {threads, Kernels::llvm}), "onednn") == 0);
  CHECK(count_steps(checked(graph, {}, {threads, Kernels::onednn}), "onednn") == 3);
}

TEST_CASE("a long window over a symbolic length compiles on either back end") {
  Graph graph;
  const Value x = graph.input("x", f32, {"batch", 2, "length"});
  graph.output("y", conv(x, weights(graph, {16, 2, 400}, 800), {}, {.strides = {5}}));
  const Bindings sizes{{"batch", 2}, {"length", 1000}};
  CHECK(count_steps(checked(graph, sizes, {.kernels = Kernels::llvm}), "onednn") == 0);
  CHECK(count_steps(checked(graph, sizes, {.kernels = Kernels::onednn}), "onednn") == 1);
}

TEST_CASE("LLVM is never called after compile, whatever the shapes") {
  const Graph graph = residual_block("batch", "size");
  const std::int64_t before = jit::llvm_call_count();
  Context context(compile(graph, {.kernels = GENERATE(Kernels::automatic, Kernels::onednn)}));
  const std::int64_t after = jit::llvm_call_count();
  CHECK(after > before);
  for (const auto& [batch, size] : {std::pair{1, 2}, {3, 17}, {0, 5}, {2, 9}, {1, 2}}) {
    const Tensors inputs = Random(size).inputs(graph, {{"batch", batch}, {"size", size}});
    CHECK_CLOSE(context.run(inputs), interpret(graph, inputs), rounding);
  }
  CHECK(jit::llvm_call_count() == after);
}

TEST_CASE("NaN passes through a convolution, its ReLU and a pool on either back end") {
  const Graph graph = residual_block(2, 8);
  Tensors inputs = Random(1).inputs(graph);
  inputs.at("x").elements<float>()[5] = not_a_number;
  const Tensors outputs =
      Context(compile(graph, {.kernels = GENERATE(Kernels::llvm, Kernels::onednn)})).run(inputs);
  CHECK(std::isnan(outputs.at("y").at<float>(0)));
  CHECK_CLOSE(outputs, interpret(graph, inputs), rounding);
}

TEST_CASE("generated code gives the same bits on any number of threads") {
  Graph graph;
  const Value x = graph.input("x", f32, {333, 700});
  const Value y = softmax(matmul(x, weights(graph, {700, 450}, 700)));
  graph.output("rows", y);
  graph.output("columns", sum(x * x, {0}));
  graph.output("all", sum(exp(x), {0, 1}));
  const Tensors inputs = Random(1).inputs(graph);
  const auto run = [&](int threads) {
    return Context(compile(graph, {threads, Kernels::llvm})).run(inputs);
  };
  CHECK(run(GENERATE(2, 3, 8, 64)) == run(1));
}

TEST_CASE("an unknown pass or a negative thread count is refused") {
  const Graph graph = residual_block(1, 4);
  CHECK_THROWS_AS(compile(graph, {.threads = -1}), InputError);
  CHECK_THROWS_AS(compile(graph, {.passes = {.disabled = {"no-such-pass"}}}), InputError);
}

}  // namespace tenon::test
