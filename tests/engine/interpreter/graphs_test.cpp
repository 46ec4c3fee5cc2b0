// Whole graphs: symbols, regions, host calls and the ownership of results.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>

namespace tenon::test {
namespace {

using Catch::Matchers::ContainsSubstring;

Value call_host(Value x, TensorType result, primitive::HostFunction function) {
  const auto shared = std::make_shared<const primitive::HostFunction>(std::move(function));
  return x.graph().add(primitive::HostCall{"probe", shared, {std::move(result)}}, {x}).result();
}

TEST_CASE("outputs share no memory with anything") {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  const Tensor weights = floats({3, 4});
  graph.output("first", x);
  graph.output("second", reshape(x, {1, 2}));
  graph.output("weights", graph.constant(weights));
  const Tensor given = floats({1, 2});
  const Tensors outputs = interpret(graph, {{"x", given}});
  CHECK(outputs.at("first") == given);
  CHECK(std::set{given.data(), weights.data(), outputs.at("first").data(),
                 outputs.at("second").data(), outputs.at("weights").data()}
            .size() == 5);
}

TEST_CASE("a value is released after its last use") {
  // Two host calls count the owners of the input's memory, before and after its last use.
  std::shared_ptr<std::byte> memory = allocate(4);
  const std::weak_ptr<std::byte> watcher = memory;
  Graph graph;
  const Value x = graph.input("x", f32, {});
  long owners_during = 0;
  long owners_after = 0;
  const auto count_into = [&](long& owners) {
    return [&](std::span<const Tensor>) {
      owners = watcher.use_count();
      return std::vector{Tensor::scalar(0.0F)};
    };
  };
  const Value first = call_host(graph.scalar(f32, 0), x.type(), count_into(owners_during));
  graph.output("y", call_host(first + x, x.type(), count_into(owners_after)));
  std::fill_n(memory.get(), 4, std::byte{});
  interpret(graph, {{"x", Tensor(f32, {}, std::move(memory))}});
  CHECK(owners_after == owners_during - 1);
}

TEST_CASE("requirements are checked as soon as their symbols have values") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const Value count = graph.input("count", i64, {1});
  const Graph::Scope scope(graph, "head");
  graph.output("y", narrow(x, 0, 0, measure(count)[0]));
  const auto run = [&](std::int64_t length) {
    return interpret(graph, {{"x", counting({3})}, {"count", longs({length})}}).at("y");
  };
  CHECK(run(2) == floats({0, 1}));
  CHECK(run(0) == counting({0}));
  CHECK_THROWS_WITH(run(4), ContainsSubstring("node 'head'") && ContainsSubstring("n is 3"));
  CHECK_THROWS_WITH(run(-1), ContainsSubstring("gives the size -1"));
}

TEST_CASE("a host call's results are checked") {
  Graph graph;
  std::vector<Tensor> results;
  graph.output("y", call_host(graph.scalar(f32, 0), {f32, {graph.new_symbol("rows"), 2}},
                              [&](std::span<const Tensor>) { return results; }));
  CHECK_THROWS_WITH(interpret(graph, {}), ContainsSubstring("gave 0 results, but must give 1"));
  results = {counting({3, 3})};
  CHECK_THROWS_WITH(interpret(graph, {}), ContainsSubstring("but is f32[3, 3]"));
  results = {counting({3, 2})};
  CHECK(interpret(graph, {}).at("y") == results[0]);
}

TEST_CASE("only the chosen branch runs, and it decides the size") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const std::vector<Value> chosen = branch(
      graph.input("head", boolean, {}), {x},
      [](Graph&, std::span<const Value> in) { return std::vector{narrow(in[0], 0, 0, 2)}; },
      [](Graph&, std::span<const Value> in) { return std::vector{-in[0]}; });
  graph.output("y", concat({chosen[0], x}, 0));
  verify(graph);
  const auto run = [&](bool head, const Tensor& given) {
    return interpret(graph, {{"x", given}, {"head", Tensor::scalar(head)}}).at("y");
  };
  CHECK(run(true, floats({1, 2, 3})) == floats({1, 2, 1, 2, 3}));
  CHECK(run(false, floats({1})) == floats({-1, 1}));
  CHECK_THROWS_AS(run(true, floats({1})), InputError);
}

TEST_CASE("a loop carries, collects and stops") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const std::vector<Value> results =
      loop(graph.input("limit", i64, {}), {x}, {x}, [](const LoopState& state) {
        const Value next = state.carried[0] + state.arguments[0];
        return LoopStep{{next}, {state.iteration, next}, max(next, {0}) < 7};
      });
  graph.output("last", results[0]);
  graph.output("steps", results[1]);
  graph.output("all", results[2]);
  verify(graph);
  const auto run = [&](std::int64_t limit) {
    return interpret(graph, {{"x", floats({1, 2})}, {"limit", Tensor::scalar(limit)}});
  };
  CHECK_CLOSE(run(100), Tensors{{"last", floats({4, 8})},
                                {"steps", longs({0, 1, 2})},
                                {"all", floats({3, 2}, {2, 4, 3, 6, 4, 8})}});
  CHECK(run(1).at("last") == floats({2, 4}));
  CHECK(run(0).at("last") == floats({1, 2}));
  CHECK(run(-1).at("all") == counting({0, 2}));
}

TEST_CASE("a symbol in a loop's body is bound anew in each iteration") {
  Graph graph;
  const auto triangle = [](const LoopState& state) {
    return LoopStep{.collected = {sum(iota(state.graph, measure(state.iteration)[0]), {0})}};
  };
  graph.output("y", loop(dimension(graph, 5), {}, {}, triangle)[0]);
  verify(graph);
  CHECK(interpret(graph, {}).at("y") == longs({0, 0, 1, 3, 6}));
}

TEST_CASE("a loop's carried values may change their sizes, but not those that it collects") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const Value limit = dimension(graph, 3);
  const auto head = [](const LoopState& state) {
    return slice(state.carried[0], 0, 0, measure(state.iteration)[0]);
  };
  CHECK_THROWS_WITH(
      loop(limit, {x}, {},
           [&](const LoopState& state) { return LoopStep{{state.carried[0]}, {head(state)}}; }),
      ContainsSubstring("shape may vary"));
  graph.output("y", loop(limit, {x}, {},
                         [&](const LoopState& state) { return LoopStep{{head(state)}}; })[0]);
  verify(graph);
  CHECK(interpret(graph, {{"x", counting({2})}}).at("y") == counting({0}));
}

}  // namespace
}  // namespace tenon::test
