#include <tenon/rewriter.hpp>

#include "checks.hpp"

namespace tenon::test {
namespace {

/// One dead node, which alone reads a constant of 8 bytes.
Graph cluttered() {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  x + graph.constant(floats({1, 2}));
  graph.output("y", exp(x));
  return graph;
}

const std::vector<Pass> cleaning{{"nodes", remove_dead_nodes},
                                 {"constants", remove_unused_constants}};

TEST_CASE("the runner reports on each pass in order") {
  const auto [graph, reports] = run_passes(cluttered(), cleaning);
  CHECK(outline(graph) == "input exp");
  const auto figures = [](const PassReport& report) {
    return std::vector{report.nodes_before,          report.nodes_after,
                       report.operations_before,     report.operations_after,
                       report.constant_bytes_before, report.constant_bytes_after};
  };
  REQUIRE(reports.size() == 2);
  CHECK(reports[0].name == "nodes");
  CHECK(figures(reports[0]) == Extents{4, 3, 2, 1, 8, 8});
  CHECK(reports[1].name == "constants");
  CHECK(figures(reports[1]) == Extents{3, 2, 1, 1, 8, 0});
}

TEST_CASE("the runner dumps the graph after each pass") {
  std::vector<std::string> dumps;
  const auto dump = [&](const std::string& name, const Graph& graph) {
    dumps.push_back(name + ": " + outline(graph));
  };
  run_passes(cluttered(), cleaning, {.dump = dump});
  CHECK(dumps == std::vector<std::string>{"nodes: input constant exp", "constants: input exp"});
}

TEST_CASE("passes can be disabled by name") {
  const PassResult some = run_passes(cluttered(), cleaning, {.disabled = {"constants"}});
  CHECK(outline(some.graph) == "input constant exp");
  CHECK(some.reports.size() == 1);

  const PassResult none = run_passes(cluttered(), cleaning, {.disabled = {"nodes", "constants"}});
  CHECK(format_as(none.graph) == format_as(cluttered()));
  CHECK(none.reports.empty());
}

TEST_CASE("an unknown name is refused with the right ones") {
  const auto run = [] { run_passes(cluttered(), cleaning, {.disabled = {"typo"}}); };
  CHECK_THROWS_AS(run(), InputError);
  CHECK_THROWS_WITH(run(), ContainsSubstring("'typo'") && ContainsSubstring("nodes, constants"));
}

TEST_CASE("a broken pass is named") {
  const auto check_blamed = [](Graph (*broken)(const Graph&), const std::string& complaint) {
    const std::vector<Pass> passes{cleaning[0], {"culprit", broken}, cleaning[1]};
    CHECK_THROWS_WITH(run_passes(cluttered(), passes),
                      ContainsSubstring("pass 'culprit'") && ContainsSubstring(complaint));
  };
  SECTION("one that drops what is used") {
    check_blamed([](const Graph& graph) { return Rewriter::rewrite(graph, [](auto&, auto&) {}); },
                 "was dropped, but is used");
  }
  SECTION("one that changes the outputs") {
    check_blamed(
        [](const Graph& graph) {
          Graph result = clone(graph);
          result.output("extra", result.inputs().front());
          return result;
        },
        "outputs have changed");
  }
  SECTION("one whose result fails to verify") {
    check_blamed(
        [](const Graph& graph) {
          Graph result = clone(graph);
          iota(result, "unbound");
          return result;
        },
        "'unbound'");
  }
}

TEST_CASE("no pass is blamed for a graph that came in broken") {
  Graph graph;
  graph.output("y", iota(graph, "unbound"));
  CHECK_THROWS_WITH(run_passes(graph, cleaning),
                    ContainsSubstring("'unbound'") && !ContainsSubstring("pass"));
}

TEST_CASE("passes and their counts reach into nested regions") {
  const auto wasteful = [](Graph&, std::span<const Value> arguments) {
    sin(arguments[0]);
    return std::vector{-arguments[0]};
  };
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const Value flag = graph.input("flag", boolean, {});
  const auto body = [&](const LoopState& state) {
    return LoopStep{branch(state.arguments[0], {state.carried[0]}, wasteful, wasteful)};
  };
  graph.output("y", loop(graph.scalar(i64, 3), {x}, {flag}, body).front());

  CHECK_THAT(outline(graph), ContainsSubstring("if {input sin negate} {input sin negate}"));
  CHECK_THAT(outline(run_keeping_values(graph, remove_dead_nodes)),
             ContainsSubstring("if {input negate} {input negate}"));
  const PassReport report = run_passes(graph, cleaning).reports.front();
  CHECK(report.nodes_before - report.nodes_after == 2);
}

TEST_CASE("the default passes leave only the work that depends on data") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n", 4});
  const auto scale = [&] { return sqrt(cast(gather(shape_of(x), graph.scalar(i64, 1)), f32)); };
  tanh(x * graph.constant(floats({1, 2, 3, 4})));
  const Value first = x / scale();
  const Value second = x / 2;
  graph.output("y", first + second);

  CHECK(format_as(run_keeping_values(graph, default_passes())) ==
        "%0 = input \"x\" : f32[n, 4]\n"
        "%1 = constant {2} : f32[]\n"
        "%2 = divide(%0, %1) : f32[n, 4]\n"
        "%3 = add(%2, %2) : f32[n, 4]\n"
        "output \"y\" = %3\n");
}

}  // namespace
}  // namespace tenon::test
