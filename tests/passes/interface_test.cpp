#include <catch2/catch_test_macros.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/interface.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>
#include <tenon/passes.hpp>

namespace tenon::test {
namespace {

/// y = (x + 0) * exp(w - w), and z = sin(x).
Graph example() {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const Value w = graph.input("w", f32, {"n"}, floats({1, 2}));
  const Value same = x + 0;
  graph.label({"same", same});
  graph.output("y", same * exp(w - w));
  graph.output("z", sin(x));
  return graph;
}

Graph optimised(const Graph& graph) {
  return run_passes(graph, default_passes()).graph;
}

bool uses(const Graph& graph, const std::string& operation) {
  return format_as(graph).contains(operation + "(");
}

const Tensors given{{"x", floats({3, 4})}};

}  // namespace

TEST_CASE("a kept value survives the passes under its name") {
  Graph graph = example();
  graph.keep("same");
  graph.keep("y");
  const Tensors results = interpret(optimised(graph), given);
  CHECK(results.size() == 3);
  CHECK(results.at("same") == floats({3, 4}));
  CHECK_THROWS_AS(graph.keep("other"), InputError);
}

TEST_CASE("keep_all keeps what has a label, or else everything") {
  Graph labelled = example();
  keep_all(labelled);
  CHECK(labelled.outputs().back().name == "same");

  Graph graph;
  graph.output("y", -(graph.input("x", f32, {2}) * 2));
  keep_all(graph);
  CHECK(interpret(optimised(graph), given).at("%2") == floats({6, 8}));
}

TEST_CASE("asking for some outputs prunes the rest") {
  const Graph graph = with_outputs(example(), {"z", "same"});
  CHECK(graph.outputs().size() == 2);
  CHECK(uses(graph, "sin"));
  CHECK_FALSE(uses(graph, "exp"));
}

TEST_CASE("an input with a default is folded only once it is frozen") {
  CHECK(uses(optimised(example()), "exp"));
  const Graph frozen = optimised(freeze(example(), "w"));
  CHECK_FALSE(uses(frozen, "exp"));
  REQUIRE(frozen.inputs().size() == 1);
  CHECK(frozen.inputs()[0].shape() == Shape{2});
  CHECK(interpret(frozen, given) == interpret(example(), given));

  CHECK_THROWS_AS(freeze(example(), "x"), InputError);
  CHECK_THROWS_AS(freeze(example(), "w", longs({1})), InputError);
  CHECK_THROWS_AS(freeze(example(), "same", floats({1})), InputError);
}

TEST_CASE("fixing a size reaches into regions") {
  Graph graph;
  const auto body = [](const LoopState& state) {
    return LoopStep{{flip(state.carried[0], 0) + 1}};
  };
  graph.output("y", loop(graph.scalar(i64, 3), {graph.input("x", f32, {"n"})}, {}, body)[0]);
  const Graph fixed = with_sizes(graph, {{"n", 2}});
  verify(fixed);
  CHECK(interpret(fixed, given).at("y") == floats({7, 6}));
  CHECK_THROWS_AS(with_sizes(graph, {{"m", 2}}), InputError);
}

TEST_CASE("a custom operator is folded unless it has effects") {
  int calls = 0;
  CustomOperator counted{
      .name = "counted",
      .shape_rule = [](std::span<const Value> x) { return std::vector{x[0].type()}; },
      .compute = [&](std::span<const Tensor>) { return std::vector{floats({1.0F * ++calls})}; }};
  const auto twice = [&] {
    Graph graph;
    const Value one = graph.constant(floats({1}));
    const Value first = call(graph, counted, {one})[0];
    call(graph, counted, {one});
    graph.output("y", first * 10 + call(graph, counted, {one})[0]);
    return optimised(graph);
  };
  CHECK_FALSE(uses(twice(), "host_call"));
  counted.has_effects = true;
  calls = 0;
  const Graph graph = twice();
  CHECK(calls == 0);
  CHECK(interpret(graph, {}).at("y") == floats({13}));
}

TEST_CASE("an input whose size others decide is frozen only once that is fixed") {
  Graph graph;
  graph.input("x", f32, {"n"});
  graph.output("y", graph.input("pairs", f32, {Dim("n") * 2}));
  CHECK_THROWS_AS(freeze(graph, "pairs", counting({4})), InputError);
  CHECK(freeze(with_sizes(graph, {{"n", 2}}), "pairs", counting({4})).inputs().size() == 1);
}

}  // namespace tenon::test
