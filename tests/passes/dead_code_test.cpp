#include "checks.hpp"

namespace tenon::test {
namespace {

TEST_CASE("a dead chain goes, and then its constant, but inputs stay") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  sin(graph.input("unused", f32, {"n"}) * 3);
  graph.output("y", x + 1);
  CHECK(outline(graph) == "input input constant multiply sin constant add");

  const Graph alive = run_keeping_values(graph, remove_dead_nodes);
  CHECK(outline(alive) == "input input constant constant add");
  CHECK(outline(run_keeping_values(alive, remove_unused_constants)) == "input input constant add");
}

TEST_CASE("a constant that is an output, or that a dead node reads, is used") {
  Graph graph;
  sin(graph.scalar(f32, 1));
  graph.output("y", graph.scalar(f32, 2));
  CHECK(outline(run_keeping_values(graph, remove_unused_constants)) == "constant sin constant");
}

TEST_CASE("a host call whose result is unused stays only for its effects") {
  for (const bool has_effects : {false, true}) {
    int calls = 0;
    Graph graph;
    const Value x = graph.input("x", f32, {2});
    graph.add(counting_call(x.type(), calls, has_effects), {exp(x)});
    graph.output("y", x);
    CHECK(outline(run_keeping_values(graph, default_passes())) ==
          (has_effects ? "input exp host_call" : "input"));
  }
}

TEST_CASE("an effect deep in a loop keeps the loop") {
  int calls = 0;
  Graph graph;
  const Value x = graph.input("x", f32, {1});
  loop(graph.scalar(i64, 3), {x}, {}, [&](const LoopState& state) {
    state.graph.add(counting_call(x.type(), calls, true), {state.carried[0]});
    return LoopStep{{state.carried[0]}};
  });
  graph.output("y", x);
  interpret(run_passes(graph, default_passes()).graph, {{"x", floats({1})}});
  CHECK(calls == 3);
}

TEST_CASE("the node that binds a symbol lives as long as the symbol is used") {
  const auto outline_after = [](const std::function<Value(Graph&, Value, const Dim&)>& result) {
    Graph graph;
    const Value x = graph.input("x", i64, {});
    const Dim length = measure(abs(x)).front();
    graph.output("y", result(graph, x, length));
    return outline(run_keeping_values(graph, remove_dead_nodes));
  };
  SECTION("by nothing") {
    CHECK(outline_after([](Graph&, Value x, const Dim&) { return x; }) == "input");
  }
  SECTION("by a node") {
    CHECK(outline_after([](Graph& graph, Value, const Dim& length) {
            return iota(graph, length);
          }) == "input absolute measure iota");
  }
  SECTION("by a requirement") {
    CHECK(outline_after([](Graph& graph, Value x, const Dim& length) {
            graph.require({length, Requirement::Relation::at_most, 100, "the test says so"});
            return x;
          }) == "input absolute measure");
  }
  SECTION("only inside a region") {
    const auto in_branch = [](Graph&, Value x, const Dim& length) {
      const auto side = [&](Graph& region, std::span<const Value>) {
        return std::vector{dimension(region, length)};
      };
      return branch(x > 0, {}, side, side).front();
    };
    CHECK_THAT(outline_after(in_branch), ContainsSubstring("measure"));
  }
}

}  // namespace
}  // namespace tenon::test
