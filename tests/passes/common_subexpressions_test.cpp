#include "checks.hpp"

namespace tenon::test {
namespace {

/// Whether the two values that `build` makes from inputs of f32[3, 3] become one.
bool merge(const std::function<std::array<Value, 2>(Graph&, Value, Value)>& build) {
  Graph graph;
  const Value x = graph.input("x", f32, {3, 3});
  const Value y = graph.input("y", f32, {3, 3});
  const auto [first, second] = build(graph, x, y);
  graph.output("first", first);
  graph.output("second", second);
  const Graph merged = run_keeping_values(graph, merge_common_subexpressions);
  return merged.outputs()[0].value == merged.outputs()[1].value;
}

bool constants_merge(const Tensor& first, const Tensor& second) {
  return merge([&](Graph& graph, Value, Value) {
    return std::array{graph.constant(first), graph.constant(second)};
  });
}

TEST_CASE("a repeated chain is kept once, under both names") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const auto chain = [&](const char* name) {
    const Graph::Scope scope(graph, name);
    return exp(x * 2);
  };
  const Value left = chain("left");
  graph.output("y", left - chain("right"));
  CHECK(outline(graph) == "input constant multiply exp constant multiply exp subtract");

  const Graph merged = run_keeping_values(graph, merge_common_subexpressions);
  CHECK(outline(merged) == "input constant multiply exp subtract");
  CHECK(merged.nodes()[3].origins == std::vector<std::string>{"left", "right"});
}

TEST_CASE("constants merge only if every bit agrees") {
  CHECK(constants_merge(floats({1, 2}), floats({1, 2})));
  CHECK(constants_merge(floats({not_a_number}), floats({not_a_number})));
  CHECK(!constants_merge(floats({0.0F}), floats({-0.0F})));
  CHECK(!constants_merge(floats({0}), vector_of({0})));
  CHECK(!constants_merge(counting({2, 3}), counting({3, 2})));

  Tensor differs_at_the_end = counting({5000});
  differs_at_the_end.elements<float>().back() = 0;
  CHECK(!constants_merge(counting({5000}), differs_at_the_end));
}

TEST_CASE("lookalikes stay distinct") {
  CHECK(merge([](Graph&, Value x, Value y) { return std::array{x - y, x - y}; }));
  CHECK(!merge([](Graph&, Value x, Value y) { return std::array{x - y, y - x}; }));
  CHECK(!merge([](Graph&, Value x, Value y) { return std::array{matmul(x, y), matmul(y, x)}; }));
  CHECK(!merge([](Graph&, Value x, Value y) { return std::array{x, y}; }));
  CHECK(!merge([](Graph&, Value x, Value) { return std::array{sum(x, {0}), sum(x, {1})}; }));
  CHECK(!merge([](Graph&, Value x, Value) { return std::array{max(x, {0}), min(x, {0})}; }));
  CHECK(!merge([](Graph&, Value x, Value) { return std::array{cast(x, i32), cast(x, u32)}; }));
  CHECK(!merge(
      [](Graph&, Value x, Value) { return std::array{slice(x, 0, 0, 2), slice(x, 0, 1, 3)}; }));
}

TEST_CASE("host calls merge only if they have no effects") {
  for (const bool has_effects : {false, true}) {
    int calls = 0;
    CHECK(has_effects != merge([&](Graph& graph, Value x, Value) {
            const primitive::HostCall call = counting_call(x.type(), calls, has_effects);
            return std::array{graph.add(call, {x}).result(), graph.add(call, {x}).result()};
          }));
  }
}

TEST_CASE("nodes that bind symbols of their own stay distinct") {
  CHECK(!merge([](Graph&, Value x, Value) { return std::array{nonzero(x), nonzero(x)}; }));
}

}  // namespace
}  // namespace tenon::test
