#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <support/random.hpp>
#include <tenon/compile.hpp>
#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>

namespace tenon::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// y = x + shift, where the shift has a default.
Program shifter() {
  Graph graph;
  const Value x = graph.input("x", f32, {"batch", 2});
  graph.output("y", x + graph.input("shift", f32, {2}, floats({10, 20})));
  return compile(graph);
}

}  // namespace

TEST_CASE("the easy call gives results that later runs leave alone") {
  Context context(shifter());
  const Tensors first = context.run({{"x", floats({1, 2}, {1, 2})}});
  const Tensors second = context.run({{"x", floats({1, 2}, {3, 4})}, {"shift", floats({0, 1})}});
  CHECK(first.at("y") == floats({1, 2}, {11, 22}));
  CHECK(second.at("y") == floats({1, 2}, {3, 5}));
}

TEST_CASE("the zero-copy call reads and writes the caller's memory") {
  Context context(shifter());
  std::array<float, 4> in{1, 2, 3, 4};
  std::array<float, 4> out{};
  context.bind("x", view(in, {2, 2}));
  context.bind("y", view(out, {2, 2}));
  context.run();
  CHECK(out == std::array<float, 4>{11, 22, 13, 24});

  SECTION("and sees new contents, also after an easy call") {
    context.run({{"x", counting({7, 2})}});
    in[0] = 5;
    context.run();
    CHECK(out == std::array<float, 4>{15, 22, 13, 24});
  }
  SECTION("and new shapes") {
    context.bind("x", view(in.data() + 2, {1, 2}));
    CHECK_THROWS_WITH(context.run(),
                      ContainsSubstring("output 'y'") && ContainsSubstring("batch is 1"));
    context.bind("y", view(out.data(), {1, 2}));
    context.run();
    CHECK(out == std::array<float, 4>{13, 24, 13, 24});
  }
  SECTION("but not an output on top of an input") {
    context.bind("y", view(in, {2, 2}));
    CHECK_THROWS_WITH(context.run(), ContainsSubstring("output 'y' overlaps 'x'"));
  }
  SECTION("nor one in const memory") {
    CHECK_THROWS_AS(context.bind("y", view(std::as_const(out), {2, 2})), InputError);
  }
}

TEST_CASE("an output that is not bound is kept by the context") {
  Context context(shifter());
  const Tensor x = floats({1, 2}, {1, 2});
  context.bind("x", view(x));
  CHECK_THROWS_AS(context.output("y"), InputError);
  context.run();
  CHECK(Tensor::borrow(context.output("y")) == floats({1, 2}, {11, 22}));
  CHECK(context.profile().size() == 1);
}

TEST_CASE("unfit inputs get errors that name them") {
  Context context(shifter());
  CHECK_THROWS_WITH(context.run(),
                    ContainsSubstring("input 'x'") && ContainsSubstring("not bound"));
  CHECK_THROWS_WITH(context.run({{"z", counting({1, 2})}}), ContainsSubstring("no input 'z'"));
  CHECK_THROWS_WITH(context.run({{"x", counting({1, 3})}}),
                    ContainsSubstring("input 'x' must be f32[batch, 2], but is f32[1, 3]"));
  CHECK_THROWS_WITH(context.run({{"x", longs({1, 2}, {1, 2})}}),
                    ContainsSubstring("but is i64[1, 2]"));
  CHECK_THROWS_WITH(context.bind("z", view(counting({1}))), ContainsSubstring("'z'"));
  CHECK(context.run({{"x", floats({1, 2}, {0, 0})}}).at("y") == floats({1, 2}, {10, 20}));
}

TEST_CASE("an assumption that fails names both inputs") {
  Graph graph;
  const Value left = graph.input("left", f32, {"m"});
  graph.output("y", left + graph.input("right", f32, {"n"}));
  CHECK_THROWS_WITH(
      Context(compile(graph)).run({{"left", counting({3})}, {"right", counting({4})}}),
      ContainsSubstring("input 'left'") && ContainsSubstring("input 'right'"));
}

TEST_CASE("inputs, constants and one value under two names may all be outputs") {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  const Value doubled = x + x;
  graph.output("x", x);
  graph.output("constant", graph.constant(floats({7, 8})));
  graph.output("first", doubled);
  graph.output("second", doubled);
  const Tensors inputs{{"x", floats({1, 2})}};
  CHECK(Context(compile(graph)).run(inputs) == interpret(graph, inputs));
}

TEST_CASE("contexts on one program run at the same time") {
  Graph graph;
  const Value x = graph.input("x", f32, {"rows", 300});
  graph.output("y", softmax(matmul(x, graph.constant(Random(1).tensor(f32, {300, 400})))));
  const Program program = compile(graph, {.threads = 2});
  std::array<int, 4> agreements{};
  {
    std::vector<std::jthread> threads;
    for (int& agreed : agreements) {
      const Tensors inputs = Random(threads.size()).inputs(graph, {{"rows", 90 + threads.size()}});
      threads.emplace_back([&, inputs, expected = Context(program).run(inputs)] {
        Context context(program);
        for (int round = 0; round < 20; ++round) agreed += context.run(inputs) == expected;
      });
    }
  }
  CHECK(agreements == std::array{20, 20, 20, 20});
}

}  // namespace tenon::test
