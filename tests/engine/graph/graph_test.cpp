// Building, verifying, printing and rewriting graphs, and binding their symbols.
#include <tenon/rewriter.hpp>
#include <tenon/shape_binder.hpp>

#include "printing.hpp"

namespace tenon {
namespace {

using namespace primitive;
using Catch::Matchers::ContainsSubstring;

/// y = -(a + b), where the two lengths are assumed to agree.
Graph negated_sum() {
  Graph graph;
  const Value a = graph.input("a", f32, {"n"});
  const Value b = graph.input("b", f32, {"m"}, Tensor::zeros(f32, {2}));
  const Graph::Scope scope(graph, "sum");
  const Value sum = graph.add(Elementwise{ScalarOperation::add}, {a, b}).result();
  const Value y = graph.add(Elementwise{ScalarOperation::negate}, {sum}).result();
  graph.record({"NegatedSum", {}, {a, b}, y});
  graph.output("y", y);
  return graph;
}

TEST_CASE("a graph prints a node to a line") {
  CHECK(format_as(negated_sum()) == R"(%0 = input "a" : f32[n]
%1 = input "b" optional : f32[m]
%2 = add(%0, %1) : f32[n]  # "sum"
%3 = negate(%2) : f32[n]  # "sum"
require n = m
output "y" = %3
)");
}

TEST_CASE("values survive a move of their graph") {
  Graph first;
  const Value x = first.input("x", f32, {2});
  const Graph second = std::move(first);
  CHECK(&x.graph() == &second);
}

TEST_CASE("a graph refuses repeated names, foreign values and unfit numbers") {
  Graph graph = negated_sum();
  Graph other;
  const Value foreign = other.scalar(f32, 1);
  CHECK_THROWS_WITH(graph.input("a", f32, {}), "two inputs are named 'a'");
  CHECK_THROWS_WITH(graph.output("y", graph.inputs()[0]), "two outputs are named 'y'");
  CHECK_THROWS_WITH(graph.output("z", foreign), ContainsSubstring("another graph"));
  CHECK_THROWS_WITH(graph.add(Reshape{{1}}, {foreign}), ContainsSubstring("another graph"));
  CHECK_THROWS_AS(graph.add(Reshape{{1}}, {Value()}), GraphError);
  CHECK_THROWS_WITH(graph.scalar(u8, 256), ContainsSubstring("not a value of u8"));
  CHECK_THROWS_WITH(graph.scalar(i32, 0.5), ContainsSubstring("not a value of i32"));
  CHECK_THROWS_WITH(graph.input("c", f32, {3}, Tensor::zeros(f32, {2})),
                    ContainsSubstring("its default is f32[2]"));
}

TEST_CASE("the verifier wants each symbol bound before it is used") {
  Graph graph;
  const Value count = graph.input("count", i64, {});
  const Dim length = graph.new_symbol("length");
  SECTION("in order") {
    graph.add(Measure{{length}}, {count});
    graph.add(Iota{length}, {});
    CHECK_NOTHROW(verify(graph));
  }
  SECTION("too late") {
    graph.add(Iota{length}, {});
    graph.add(Measure{{length}}, {count});
    CHECK_THROWS_WITH(verify(graph), "iota: no input or earlier node gives 'length#1' a value");
  }
}

TEST_CASE("branches whose sizes differ give a new symbol") {
  Graph graph;
  const Value condition = graph.input("condition", boolean, {});
  graph.input("x", f32, {"n"});
  const auto region = [&](const Dim& second) {
    const auto body = std::make_shared<Graph>(graph.region());
    body->output("same", body->add(Iota{"n"}, {}).result());
    body->output("other", body->add(Iota{second}, {}).result());
    return body;
  };
  const Node& node = graph.add(If{region(2), region(3)}, {condition});
  CHECK(node.result(0).shape() == Shape{"n"});
  CHECK(node.binds == node.result(1).shape()[0].symbols());
  CHECK(symbols_used(node).contains("n"));
  CHECK_NOTHROW(verify(graph));
}

TEST_CASE("a clone keeps origins, requirements and records") {
  const Graph graph = negated_sum();
  const Graph copy = clone(graph);
  CHECK(format_as(copy) == format_as(graph));
  REQUIRE(copy.records().size() == 1);
  CHECK(copy.records()[0].result == copy.outputs()[0].value);
}

TEST_CASE("a rewriter replaces values, and catches a rule's mistakes") {
  const Graph graph = negated_sum();
  const auto rewrite_sum = [&](const Rewriter::Rule& rule) {
    return Rewriter::rewrite(graph, [&](Rewriter& rewriter, const Node& node) {
      if (label(node.primitive) == "add") return rule(rewriter, node);
      rewriter.copy(node);
    });
  };
  const Graph shorter = rewrite_sum([](Rewriter& rewriter, const Node& node) {
    rewriter.replace(node.result(), rewriter[node.operands[0]]);
  });
  CHECK(shorter.outputs()[0].value.node().operands[0] == shorter.inputs()[0]);
  CHECK_THROWS_WITH(rewrite_sum([](Rewriter&, const Node&) {}),
                    "node 'sum' was dropped, but is used");
  const auto wrong_type = [](Rewriter& rewriter, const Node& node) {
    rewriter.replace(node.result(), rewriter.graph().scalar(f32, 0));
  };
  CHECK_THROWS_WITH(rewrite_sum(wrong_type), ContainsSubstring("replaced by a value of f32[]"));
}

Bindings bind(const Graph& graph, const Tensors& given) {
  const std::vector<Input> inputs = input_declarations(graph);
  const std::vector<Tensor> tensors = arrange_inputs(inputs, given);
  ShapeBinder binder;
  binder.bind_inputs(inputs, std::array{view(tensors[0]), view(tensors[1])});
  binder.check(graph.requirements());
  return binder.values();
}

TEST_CASE("inputs and defaults bind their symbols") {
  CHECK(bind(negated_sum(), {{"a", Tensor::zeros(f32, {2})}}) == Bindings{{"n", 2}, {"m", 2}});
}

TEST_CASE("the binder's errors name the inputs") {
  const Graph graph = negated_sum();
  CHECK_THROWS_WITH(bind(graph, {}), "input 'a' (f32[n]) was not given");
  CHECK_THROWS_WITH(bind(graph, {{"c", {}}}),
                    R"(there is no input 'c'; the inputs are ["a", "b"])");
  CHECK_THROWS_WITH(bind(graph, {{"a", Tensor::zeros(i32, {2})}}),
                    "input 'a' must be f32[n], but is i32[2]");
  CHECK_THROWS_WITH(bind(graph, {{"a", Tensor::zeros(f32, {2, 1})}}),
                    "input 'a' must be f32[n], but is f32[2, 1]");
  CHECK_THROWS_WITH(bind(graph, {{"a", Tensor::zeros(f32, {3})}}),
                    ContainsSubstring("node 'sum'") &&
                        ContainsSubstring("n is 3, from axis 0 of input 'a'") &&
                        ContainsSubstring("m is 2, from axis 0 of input 'b'"));
}

TEST_CASE("two inputs that share a symbol must agree") {
  Graph graph;
  graph.input("a", f32, {"n"});
  graph.input("b", f32, {"n"});
  CHECK_THROWS_WITH(bind(graph, {{"a", Tensor::zeros(f32, {3})}, {"b", Tensor::zeros(f32, {4})}}),
                    "input 'b' must be f32[n], but is f32[4] (n is 3, from axis 0 of input 'a')");
}

}  // namespace
}  // namespace tenon
