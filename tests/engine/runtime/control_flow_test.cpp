#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/compile.hpp>
#include <tenon/context.hpp>
#include <tenon/machine/object_code.hpp>
#include <tenon/operators.hpp>

namespace tenon::test {
namespace {

Value host_call(Value operand, primitive::HostFunction function, bool has_effects = false) {
  primitive::HostCall call{"custom",
                           std::make_shared<primitive::HostFunction>(std::move(function)),
                           {operand.type()},
                           has_effects};
  return operand.graph().add(std::move(call), {operand}).result();
}

}  // namespace

TEST_CASE("a loop carries values, collects them, and stops on its condition or its limit") {
  Graph graph;
  const Value start = graph.input("start", f32, {"n"});
  const std::vector<Value> results =
      loop(graph.input("limit", i64, {}), {start}, {}, [](const LoopState& state) {
        const Value next = state.carried[0] * 2;
        return LoopStep{{next}, {next + cast(state.iteration, f32)}, max(next, {0}) < 20};
      });
  graph.output("last", results[0]);
  graph.output("steps", results[1] * 10);
  Context context(compile(graph));
  const auto run = [&](Tensor first, std::int64_t limit) {
    return context.run({{"start", std::move(first)}, {"limit", Tensor::scalar(limit)}});
  };
  CHECK(run(floats({1, 3}), 100) ==
        Tensors{{"last", floats({8, 24})}, {"steps", floats({3, 2}, {20, 60, 50, 130, 100, 260})}});
  CHECK(run(floats({1}), 2) == Tensors{{"last", floats({4})}, {"steps", floats({2, 1}, {20, 50})}});
  CHECK(run(floats({1}), 0) == Tensors{{"last", floats({1})}, {"steps", floats({0, 1}, {})}});
}

TEST_CASE("NonZero binds a symbol part-way through the run, without LLVM") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  const Value positive = gather(x, squeeze(nonzero(x > 0), {0}));
  graph.output("shares", positive / sum(positive, {0}));
  Context context(compile(graph));
  const std::int64_t calls = jit::llvm_call_count();
  CHECK(context.run({{"x", floats({1, -5, 0, 3})}}).at("shares") == floats({0.25, 0.75}));
  CHECK(context.run({{"x", floats({-1, -5, 0, -3})}}).at("shares") == floats({}));
  CHECK(context.run({{"x", floats({2, 2, 2, 2})}}).at("shares") ==
        floats({0.25, 0.25, 0.25, 0.25}));
  CHECK(jit::llvm_call_count() == calls);
}

TEST_CASE("a size that arrives as data is checked before it is used") {
  Graph graph;
  const Value x = graph.input("x", f32, {5});
  graph.output("y", narrow(x, 0, 1, measure(graph.input("count", i64, {1}))[0]) * 2);
  Context context(compile(graph));
  const auto run = [&](std::int64_t count) {
    return context.run({{"x", counting({5})}, {"count", longs({count})}}).at("y");
  };
  CHECK(run(2) == floats({2, 4}));
  CHECK_THROWS_AS(run(5), InputError);
  CHECK_THROWS_AS(run(-1), InputError);
  CHECK(run(4) == floats({2, 4, 6, 8}));
}

TEST_CASE("the sides of a branch may give different sizes") {
  Graph graph;
  const auto twice = [](Graph&, std::span<const Value> x) {
    return std::vector{concat({x[0], x[0]}, 0)};
  };
  const auto once = [](Graph&, std::span<const Value> x) { return std::vector{x[0]}; };
  graph.output(
      "y",
      branch(graph.input("flag", boolean, {}), {graph.input("x", f32, {2})}, twice, once)[0] + 1);
  Context context(compile(graph));
  const auto run = [&](bool flag) {
    return context.run({{"flag", Tensor::scalar(flag)}, {"x", floats({1, 2})}}).at("y");
  };
  CHECK(run(true) == floats({2, 3, 2, 3}));
  CHECK(run(false) == floats({2, 3}));
}

TEST_CASE("host calls with effects run once each, in order, and may hand their operand back") {
  std::vector<float> seen;
  const auto spy = [&](std::span<const Tensor> operands) {
    seen.push_back(operands[0].at<float>(0));
    return std::vector{operands[0]};
  };
  Graph graph;
  const Value x = graph.input("x", f32, {1});
  const Value first = host_call(x + 1, spy, true);
  host_call(x + 2, spy, true);
  graph.output("y", first + host_call(x + 3, spy, true));
  CHECK(Context(compile(graph)).run({{"x", floats({10})}}).at("y") == floats({24}));
  CHECK(seen == std::vector<float>{11, 12, 13});
}

TEST_CASE("a host call that breaks its shape rule is an error") {
  Graph graph;
  const auto wrong = [](std::span<const Tensor>) { return std::vector{counting({1})}; };
  graph.output("y", host_call(graph.input("x", f32, {3}), wrong) * 2);
  CHECK_THROWS_WITH(Context(compile(graph)).run({{"x", counting({3})}}),
                    Catch::Matchers::ContainsSubstring("must be f32[3], but is f32[1]"));
}

}  // namespace tenon::test
