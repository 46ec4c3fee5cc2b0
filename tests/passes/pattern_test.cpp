#include <numbers>

#include "checks.hpp"

namespace tenon::test {
namespace {

using namespace pattern;
using Values = std::vector<Value>;

std::string labels(const Match& match) {
  std::string text;
  for (const Node* node : match.nodes)
    text += (text.empty() ? "" : " ") + std::string(label(node->primitive));
  return text;
}

TEST_CASE("an input that only has to match stays outside, and a sub-pattern joins") {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  const Value inner = exp(-x);
  const Value y = sin(inner);
  const Pattern exponential = operation("exp", {operation("negate", {any("x")})});

  const auto joined = match(operation("sin", {exponential}), y);
  REQUIRE(joined);
  CHECK(labels(*joined) == "negate exp sin");
  CHECK(joined->inputs == Values{x});

  const Pattern only_tested = operation("sin", {outside(exponential)});
  const auto apart = match(only_tested, y);
  REQUIRE(apart);
  CHECK(labels(*apart) == "sin");
  CHECK(apart->inputs == Values{inner});
  CHECK((*apart)["x"] == x);
  CHECK_FALSE(match(only_tested, sin(exp(x))));
}

TEST_CASE("a root is chosen by operation, name, regular expression or predicate") {
  Graph graph;
  Value x = graph.input("x", f32, {2});
  for (const char* name : {"block1/act", "block2/act", "head"}) {
    const Graph::Scope scope(graph, name);
    x = tanh(x);
  }
  const auto count = [&](const Pattern& wanted) { return find_matches(graph, wanted).size(); };
  CHECK(count(operation("tanh")) == 3);
  CHECK(count(named("head")) == 1);
  CHECK(count(named("block1")) == 0);
  CHECK(count(named_like("block[0-9]/.*")) == 2);
  CHECK(count(named_like("block")) == 0);
  CHECK(count(named_like("block.*").of({operation("input")})) == 1);
  CHECK(count(node([](const Node& candidate) { return candidate.operands.empty(); })) == 1);
  CHECK_THROWS_AS(named_like("("), InputError);
}

TEST_CASE("a pattern can count operands and results") {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  const Value three = concat({x, x, x}, 0);
  CHECK(match(operation("concat").with_operand_count(3).with_result_count(1), three));
  CHECK_FALSE(match(operation("concat").with_operand_count(2), three));
  CHECK_FALSE(match(operation("concat").with_result_count(2), three));
  CHECK_FALSE(match(operation("concat", {any(), any()}), three));
}

TEST_CASE("commutative operands match in the order that suits the whole pattern") {
  Graph graph;
  const Value a = graph.input("a", f32, {2});
  const Value b = graph.input("b", f32, {2});
  const Pattern wanted = operation("subtract", {operation("add", {any("p"), any("q")}), any("p")});
  const auto found = match(wanted, (a + b) - b);
  REQUIRE(found);
  CHECK((*found)["p"] == b);
  CHECK((*found)["q"] == a);
  CHECK_THROWS_AS((*found)["r"], InputError);
  CHECK_FALSE(match(wanted, b - (a + b)));
  CHECK_FALSE(match(wanted, (a + a) - b));
}

TEST_CASE("numbers match exactly, once rounded to the tensor's type") {
  Graph graph;
  CHECK(match(filled_with(0.1), graph.scalar(f32, 0.1)));
  CHECK(match(filled_with(2), broadcast(graph.scalar(i8, 2), {1000})));
  CHECK_FALSE(match(filled_with(0.1), graph.scalar(f64, 0.1F)));
  CHECK_FALSE(match(filled_with(1), graph.scalar(f32, 1.0000001)));
  CHECK_FALSE(match(filled_with(1), graph.constant(floats({1, 1, 2}))));
  CHECK_FALSE(match(filled_with(0.5), graph.scalar(i32, 0)));
  CHECK_FALSE(match(filled_with(256), graph.scalar(u8, 0)));
}

TEST_CASE("a formula finds a GELU, whichever way round its factors are") {
  const Pattern wanted = formula({"x"}, [](std::span<const Value> in) {
    return in[0] * (erf(in[0] / std::numbers::sqrt2) + 1) * 0.5;
  });
  Graph graph;
  const Value x = graph.input("x", f32, {"n", 3, 4});
  const auto found = match(wanted, 0.5 * ((1 + erf(x / std::numbers::sqrt2)) * x));
  REQUIRE(found);
  CHECK((*found)["x"] == x);
  CHECK(found->inputs == Values{x});
  CHECK_FALSE(match(wanted, x * (erf(x / 1.4142) + 1) * 0.5));
  CHECK_FALSE(match(wanted, -x * (erf(x / std::numbers::sqrt2) + 1) * 0.5));
}

TEST_CASE("a formula finds a softmax of any rank, along its own axis only") {
  const Pattern wanted = formula({"x"}, [](std::span<const Value> in) { return softmax(in[0]); });
  Graph graph;
  const Value x = graph.input("x", f32, {2, 3, 4});
  CHECK(match(wanted, softmax(x)));
  CHECK_FALSE(match(wanted, softmax(x, 1)));
}

TEST_CASE("an example graph gives a formula its sizes") {
  Graph example;
  example.output("y", mean(example.input("x", f64, {4}), {0}, true));
  Graph graph;
  CHECK(match(formula(example), mean(graph.input("a", f32, {2, 4}), {1}, true)));
  CHECK_FALSE(match(formula(example), mean(graph.input("b", f32, {2, 5}), {1}, true)));
  CHECK_THROWS_AS(formula(graph), InputError);
}

TEST_CASE("a library operator matches as a whole, and can be replaced") {
  Graph graph;
  const Value scores = sin(graph.input("x", f32, {2, 3}));
  graph.output("y", softmax(scores, 0));
  const Pattern wanted = library_operator("Softmax", {any("x")});
  const std::vector<Match> matches = find_matches(graph, wanted);
  REQUIRE(matches.size() == 1);
  CHECK(matches[0].inputs == Values{scores});
  CHECK(matches[0].nodes.size() == 7);
  CHECK(matches[0].records[0].attributes.at("axis").at<int>(0) == 0);

  const std::vector<Rule> rules{{"harden", wanted, [](const Match& m) { return round(m["x"]); }}};
  for (const Graph& result :
       {apply_rules(graph, rules), replace_matches(graph, wanted, rules[0].replacement)}) {
    CHECK(outline(remove_unused_constants(result)) == "input sin round");
    CHECK(find_matches(result, wanted).empty());
  }
}

TEST_CASE("a replacement never breaks another user of an inner value") {
  Graph graph;
  const Value x = graph.input("x", f32, {4});
  const Value inner = -x;
  const Value y = abs(inner);
  graph.output("y", y);
  graph.output("z", exp(inner));
  const Pattern negation = operation("negate", {any("x")});
  const Pattern wanted = operation("absolute", {negation});
  CHECK(match(wanted, y)->outputs == Values{inner, y});
  CHECK_FALSE(match(operation("absolute", {negation.used_once()}), y));

  const auto pass = [&](const Graph& source) {
    return replace_matches(source, wanted, [](const Match& m) { return abs(m["x"]); });
  };
  const Graph result = run_keeping_values(graph, {{"tested", pass}});
  CHECK(outline(result) == "input negate absolute exp");
  CHECK(result.find("y").node().operands == result.inputs());
}

TEST_CASE("a replacement may wrap its root once, but a rule may not do so for ever") {
  Graph graph;
  graph.output("y", exp(exp(graph.input("x", f32, {2}))));
  const Replacement wrap = [](const Match& m) { return abs(m.root); };
  CHECK(outline(replace_matches(graph, operation("exp"), wrap)) ==
        "input exp absolute exp absolute");

  const Replacement again = [](const Match& m) { return exp(m["x"]); };
  for (const Replacement& endless : {wrap, again}) {
    const std::vector<Rule> rules{{"circle", operation("exp", {any("x")}), endless}};
    CHECK_THROWS_WITH(apply_rules(graph, rules), ContainsSubstring("'circle' never stops"));
  }
}

TEST_CASE("a replacement of the wrong type is blamed on its rule") {
  Graph graph;
  graph.output("y", exp(graph.input("x", f32, {2})));
  const std::vector<Rule> rules{
      {"careless", operation("exp", {any("x")}), [](const Match& m) { return cast(m["x"], i32); }}};
  CHECK_THROWS_WITH(apply_rules(graph, rules),
                    ContainsSubstring("'careless'") && ContainsSubstring("i32"));
}

TEST_CASE("a call with effects is never replaced") {
  int calls = 0;
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  graph.output("y", graph.add(counting_call(x.type(), calls, true), {x}).result());
  const Graph result = replace_matches(graph, operation("host_call", {any("x")}),
                                       [](const Match& m) { return m["x"]; });
  CHECK(result.find("y").node().is<primitive::HostCall>());
}

TEST_CASE("users' rules and passes join the default ones, and are counted") {
  Graph graph;
  graph.output("y", log(exp(graph.input("x", f32, {2}))) * 1);
  std::string seen;
  const auto look = [&](const Graph& current) {
    seen = outline(remove_unused_constants(current));
    return remove_dead_nodes(current);
  };
  const PassOptions options{
      .rules = {{"log-of-exp", operation("log", {operation("exp", {any("x")})}),
                 [](const Match& m) { return m["x"]; }}},
      .extra_passes = {{"look", look}}};
  RuleCounts counts;
  for (const PassReport& report : run_passes(graph, default_passes(options)).reports) {
    counts.insert_range(report.rules);
  }
  CHECK(counts == RuleCounts{{"log-of-exp", 1}, {"multiply-by-one", 1}});
  CHECK(seen == "input");
}

}  // namespace
}  // namespace tenon::test
