#include "checks.hpp"

namespace tenon::test {
namespace {

Value result_of(const Graph& graph) {
  return graph.outputs().front().value;
}

std::vector<Value> sine(Graph&, std::span<const Value> arguments) {
  return {sin(arguments[0])};
}
std::vector<Value> cosine(Graph&, std::span<const Value> arguments) {
  return {cos(arguments[0])};
}

TEST_CASE("a chain over constants folds, and stops at an input") {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  graph.output("y", x * sqrt(graph.constant(floats({3, 8})) + 1));
  CHECK(outline(graph) == "input constant constant add sqrt multiply");

  const Graph folded = run_keeping_values(graph, fold_constants);
  CHECK(outline(folded) == "input constant constant constant constant multiply");
  CHECK(*result_of(folded).node().operands[1].constant() == floats({2, 3}));
}

TEST_CASE("an input's default is not folded") {
  Graph graph;
  graph.output("y", graph.input("x", i64, {2}, longs({1, 2})) * 2);
  const Graph folded = run_keeping_values(graph, default_passes());
  CHECK(interpret(folded, {}).at("y") == longs({2, 4}));
  CHECK(interpret(folded, {{"x", longs({5, 6})}}).at("y") == longs({10, 12}));
}

TEST_CASE("a small constant is not blown up") {
  const auto folded_outline = [](std::int64_t size) {
    Graph graph;
    graph.output("y", broadcast(graph.scalar(f32, 1), {size}));
    return outline(run_keeping_values(graph, fold_constants));
  };
  CHECK(folded_outline(16) == "constant constant");
  CHECK(folded_outline(10'000) == "constant broadcast");
}

TEST_CASE("a large constant folds if it does not grow") {
  Graph graph;
  graph.output("y", transpose(graph.constant(counting({100, 200}))));
  CHECK(outline(run_keeping_values(graph, fold_constants)) == "constant constant");
}

TEST_CASE("a constant stretched to a symbolic size is left for the run") {
  Graph graph;
  graph.input("x", f32, {"n"});
  graph.output("y", broadcast(graph.scalar(f32, 1), {"n"}));
  CHECK(outline(run_keeping_values(graph, fold_constants)) == "input constant broadcast");
}

TEST_CASE("a host call on constants folds only if it has no effects") {
  for (const bool has_effects : {false, true}) {
    int calls = 0;
    Graph graph;
    const Value one = graph.scalar(f32, 1);
    graph.output("y", graph.add(counting_call(one.type(), calls, has_effects), {one}).result());
    CHECK(outline(fold_constants(graph)) ==
          (has_effects ? "constant host_call" : "constant constant"));
    CHECK(calls == (has_effects ? 0 : 1));
  }
}

TEST_CASE("a node that binds a symbol is not folded") {
  Graph graph;
  graph.output("y", nonzero(graph.constant(floats({0, 1, 2}))));
  CHECK_THAT(outline(run_keeping_values(graph, default_passes())), ContainsSubstring("host_call"));
}

TEST_CASE("a constant index out of range is left for the run to report") {
  Graph graph;
  graph.output("y", gather(graph.constant(floats({1, 2})), graph.constant(longs({5}))));
  const Graph folded = run_passes(graph, default_passes()).graph;
  CHECK_THROWS_AS(interpret(folded, {}), InputError);
}

TEST_CASE("arithmetic on shapes becomes its result") {
  const auto doubled_size = [](int axis) {
    Graph graph;
    const Value x = graph.input("x", f32, {"n", 4});
    const Value sizes = shape_of(x);
    graph.output("y", gather(sizes, graph.scalar(i64, axis)) * 2);
    CHECK(outline(graph) == "input dimensions constant slice reshape constant multiply");
    return run_keeping_values(graph, fold_shapes);
  };
  const Graph fixed = doubled_size(1);
  REQUIRE(result_of(fixed).constant());
  CHECK(*result_of(fixed).constant() == Tensor::scalar<std::int64_t>(8));

  const Graph symbolic = doubled_size(0);
  const auto* dimensions = result_of(symbolic).node().as<primitive::Dimensions>();
  REQUIRE(dimensions);
  CHECK(dimensions->values == Shape{Dim("n") * 2});
}

TEST_CASE("a branch on a known size becomes the side that it takes") {
  const auto folded_outline = [](const Dim& size) {
    Graph graph;
    const Value x = graph.input("x", f32, {size});
    graph.output("y", branch(dimension(graph, size) > 2, {x}, sine, cosine).front());
    return outline(run_keeping_values(graph, default_passes()));
  };
  CHECK(folded_outline(3) == "input sin");
  CHECK(folded_outline(2) == "input cos");
  CHECK_THAT(folded_outline("n"), ContainsSubstring("if {input sin} {input cos}"));
}

TEST_CASE("a known branch keeps the effects of its own side only") {
  int taken = 0;
  int skipped = 0;
  const auto side = [](int& calls) {
    return [&calls](Graph& region, std::span<const Value> arguments) {
      region.add(counting_call(arguments[0].type(), calls, true), {arguments[0]});
      return std::vector{arguments[0]};
    };
  };
  Graph graph;
  const Value x = graph.input("x", f32, {1});
  graph.output("y", branch(graph.scalar(boolean, 1), {x}, side(taken), side(skipped)).front());

  const Graph folded = run_passes(graph, default_passes()).graph;
  CHECK(outline(folded) == "input host_call");
  interpret(folded, {{"x", floats({1})}});
  CHECK(taken == 1);
  CHECK(skipped == 0);
}

}  // namespace
}  // namespace tenon::test
