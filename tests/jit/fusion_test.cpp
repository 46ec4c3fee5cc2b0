#include <catch2/generators/catch_generators.hpp>

#include "compiled.hpp"

namespace tenon::test {
namespace {

/// One step that keeps nothing in the arena.
void check_one_kernel(const Graph& graph, const Bindings& sizes = {}) {
  const Program program = checked(graph, sizes);
  CHECK(program.steps().size() == 1);
  CHECK(count_steps(program, "llvm") == 1);
  CHECK(program.memory(sizes).arena_bytes == 0);
}

const Bindings some_sizes{{"rows", 37}, {"columns", 203}};

}  // namespace

TEST_CASE("a GELU chain is one kernel") {
  Graph graph;
  const Value x = graph.input("x", f32, GENERATE(Shape{500, 1536}, Shape{"rows", "columns"}));
  graph.output("y", x * 0.5 * (erf(x / 1.41421356) + 1));
  check_one_kernel(graph, some_sizes);
}

TEST_CASE("a softmax is one kernel along any axis") {
  Graph graph;
  const Value x =
      graph.input("x", f32, GENERATE(Shape{300, 1000}, Shape{"rows", "columns"}, Shape{1, 10}));
  graph.output("y", softmax(x, GENERATE(0, 1)));
  check_one_kernel(graph, some_sizes);
}

TEST_CASE("a residual layer norm is one kernel") {
  Graph graph;
  const Value sum = graph.input("x", f32, {"rows", 768}) + graph.input("y", f32, {"rows", 768});
  graph.output("z", layer_norm(sum, weights(graph, {768}), weights(graph, {768})));
  check_one_kernel(graph, some_sizes);
}

TEST_CASE("a product takes its bias, activation and residual as an epilogue") {
  Graph graph;
  const Value x = graph.input("x", f32, {"rows", 300});
  graph.output("y", gelu(matmul(x, weights(graph, {300, 300}, 300)) + weights(graph, {300})) + x);
  check_one_kernel(graph, some_sizes);
  CHECK(compile(graph).memory(some_sizes).scratch_bytes == 0);
}

TEST_CASE("movement fuses into the arithmetic around it") {
  Graph graph;
  const Value x = graph.input("x", f32, {200, 300});
  const Value order = graph.constant(Random(1).integers(i64, {150}, -300, 299));
  const Value moved = pad(gather(transpose(x), order), {50, 0}, {0, 2}, 7);
  graph.output("y", exp(concat({slice(moved, 1, 0, past_end, 2), flip(x, 0)}, 1)));
  check_one_kernel(graph);
}

TEST_CASE("one pass gives several outputs and several reductions") {
  Graph graph;
  const Value x = graph.input("x", f32, {400, 500});
  const Value y = tanh(x);
  graph.output("y", y);
  graph.output("sum", sum(y * x, {1}));
  graph.output("largest", max(x, {1}));
  check_one_kernel(graph);
}

TEST_CASE("pairwise terms are not stored only to be reduced") {
  Graph graph;
  const Value points = graph.input("points", f32, {3, 500});
  const Value offsets = unsqueeze(points, {1}) - unsqueeze(points, {2});
  graph.output("forces", sum(offsets / sqrt(sum(offsets * offsets, {0}) + 0.5), {2}));
  check_one_kernel(graph);
}

TEST_CASE("attention never stores its scores, however they are scaled and masked") {
  Graph graph;
  const Dim length = GENERATE(Dim(256), Dim("length"));
  const auto input = [&](const char* name) { return graph.input(name, f32, {4, length, 16}); };
  const Value q = input("q");
  const Value k = swap_axes(input("k"), 1, 2);
  const Value v = input("v");
  Value scores;
  switch (GENERATE(0, 1, 2, 3)) {
    case 0: scores = matmul(q, k) * 0.25; break;
    case 1: scores = matmul(q * 0.5, k * 0.5); break;
    case 2: scores = matmul(q, k) / 4 + graph.input("bias", f32, {1, 1, length}); break;
    default:
      scores = matmul(q / 4, k);
      scores = where(positions_along(scores, 2) <= positions_along(scores, 1), scores, -1e30);
  }
  graph.output("y", matmul(softmax(scores), v));
  const Bindings sizes{{"length", 256}};
  const MemoryDescription memory = checked(graph, sizes, {.threads = 1}).memory(sizes);
  constexpr std::int64_t scores_of_one_head = 256 * 256 * 4;
  CHECK(memory.arena_bytes + memory.scratch_bytes < scores_of_one_head);
}

TEST_CASE("a small graph is one function") {
  Graph graph;
  Value x = graph.input("x", f32, {1, 32});
  for (int layer = 0; layer < 4; ++layer)
    x = tanh(matmul(x, weights(graph, {32, 32}, 32)) + weights(graph, {32}));
  graph.output("y", softmax(x));
  graph.output("best", argmax(x, 1));
  check_one_kernel(graph);
}

TEST_CASE("a concatenation's parts are written in place") {
  Graph graph;
  const Value x = graph.input("x", f32, {100, 600});
  const auto layer = [&] { return relu(matmul(x, weights(graph, {600, 200}, 600))); };
  graph.output("y", concat({layer(), layer()}, 1));
  const Program program = checked(graph);
  CHECK(program.steps().size() == 2);
  CHECK(program.memory().arena_bytes == 0);
}

TEST_CASE("layers that do the same work share one function, and their buffers take turns") {
  Graph graph;
  Value x = graph.input("x", f32, {64, 512});
  for (int layer = 0; layer < 6; ++layer) x = relu(matmul(x, weights(graph, {512, 512}, 256)));
  graph.output("y", x);
  CompileReport report;
  const Program program = compile(graph, {}, &report);
  CHECK(program.steps().size() == 6);
  CHECK(report.distinct_kernels == 1);
  constexpr std::int64_t activation = 64 * 512 * 4;
  CHECK(program.memory().arena_bytes == 2 * activation);
  CHECK(program.memory().unplanned_bytes == 5 * activation);
  CHECK(program.constant_bytes() < 6 * 512 * 512 * 4 * 1.1);
}

TEST_CASE("a long reduction with few results is cut into tasks") {
  Graph graph;
  const Value x = graph.input("x", f32, {GENERATE(Dim(200'000), Dim(200'003), Dim("rows")), 3});
  graph.output("y", GENERATE(true, false) ? max(x, {0, 1}) : mean(x * x, {0}));
  const Bindings sizes{{"rows", 200'003}};
  CHECK(checked(graph, sizes).steps().front().tasks.evaluate(sizes) >= 4);
}

TEST_CASE("a result that is overwritten in place lives in the output's memory") {
  Graph graph;
  graph.output("y", softmax(graph.input("x", f32, {1'000'000})));
  CHECK(checked(graph).memory().arena_bytes < 4096);
}

TEST_CASE("branches are finished one at a time, however the graph orders them") {
  Graph graph;
  const Value x = graph.input("x", f32, {64, 512});
  std::vector<Value> wide;
  wide.reserve(4);
  for (int branch = 0; branch < 4; ++branch)
    wide.push_back(relu(matmul(x, weights(graph, {512, 1024}, 512))));
  for (const Value each : wide) {
    graph.output(std::to_string(each.id()), matmul(each, weights(graph, {1024, 128}, 1024)));
  }
  CHECK(checked(graph).memory().arena_bytes == 64 * 1024 * 4);
}

TEST_CASE("a long chain compiles without deep recursion") {
  Graph graph;
  Value x = graph.input("x", i32, {6, 4});
  for (int link = 0; link < 2000; ++link) x = link % 2 == 0 ? transpose(x) : x * 3 + 1;
  graph.output("y", x);
  checked(graph);
}

}  // namespace tenon::test
