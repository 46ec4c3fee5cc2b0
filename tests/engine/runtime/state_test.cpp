#include <array>

#include <tenon/operators.hpp>

#include "both_engines.hpp"

namespace tenon::test {
namespace {

/// total = old + table[index], and y = 2 * total.
Program accumulator(const Dim& size = 2, const CompileOptions& options = {}) {
  Graph graph;
  const Value index = graph.input("index", i64, {});
  const Value total =
      graph.input("old", f32, {size}) + gather(graph.constant(floats({1, 10})), index);
  graph.output("total", total);
  graph.output("y", total * 2);
  return compile(graph, options);
}

Tensor copy_of(const TensorView& tensor) {
  return Tensor::borrow(tensor).clone();
}

TEST_CASE("a tied output is the next run's input, in each Context by itself") {
  for (const bool realtime : {false, true}) {
    const Program program = accumulator(2, {.realtime = realtime});
    Context first(program);
    Context second(program);
    first.tie("total", "old");
    second.tie("total", "old", floats({100, 200}));
    std::int64_t index = 0;
    std::array<float, 2> y{};
    for (Context* context : {&first, &second}) {
      context->bind("index", view(&index, {}));
      context->bind("y", view(y, {2}));
    }
    const auto step = [&](Context& context) {
      context.run();
      return y;
    };
    using Pair = std::array<float, 2>;
    CHECK(step(first) == Pair{2, 2});
    const std::byte* place = first.output("total").data();
    CHECK(step(second) == Pair{202, 402});
    CHECK(step(first) == Pair{4, 4});
    CHECK(step(first) == Pair{6, 6});
    CHECK(copy_of(first.output("total")) == floats({3, 3}));
    CHECK(first.output("total").data() == place);  // Two buffers take turns.

    index = 2;
    CHECK_THROWS_AS(first.run(), InputError);
    index = 1;
    CHECK(step(first) == Pair{26, 26});
    CHECK(first.run({{"index", Tensor::scalar<std::int64_t>(0)}}).at("total") == floats({14, 14}));
    CHECK(step(first) == Pair{48, 48});

    first.reset();
    second.reset();
    CHECK(step(first) == Pair{20, 20});
    CHECK(step(second) == Pair{220, 420});
  }
}

TEST_CASE("state may grow, but not in real time") {
  Graph graph;
  graph.output("present", concat({graph.input("past", f32, {"n"}), graph.input("x", f32, {1})}, 0));
  float x = 0;
  const auto make = [&](bool realtime) {
    Context context(compile(graph, {.realtime = realtime}));
    context.tie("present", "past", Tensor(f32, {0}));
    context.bind("x", view(&x, {1}));
    return context;
  };
  Context context = make(false);
  for (const float next : {1, 2, 3}) {
    x = next;
    context.run();
  }
  CHECK(copy_of(context.output("present")) == floats({1, 2, 3}));
  context.reset();
  context.run();
  CHECK(copy_of(context.output("present")) == floats({3}));
  CHECK_THROWS_WITH(make(true).run(), ContainsSubstring("'past' goes from f32[0] to f32[1]"));
}

TEST_CASE("an output that the Context keeps cannot be fed back but by a tie") {
  Context context(accumulator());
  const std::int64_t index = 0;
  const Tensor start = floats({1, 2});
  context.bind("index", view(&index, {}));
  context.bind("old", view(start));
  context.run();
  const TensorView total = context.output("total");
  context.bind("old", total);
  CHECK_THROWS_WITH(context.run(), ContainsSubstring("use `tie`"));
  CHECK_THROWS_WITH(context.run({{"index", Tensor::scalar(index)}, {"old", Tensor::borrow(total)}}),
                    ContainsSubstring("use `tie`"));
}

TEST_CASE("a tie that cannot work is refused") {
  Context context(accumulator("n"));
  CHECK_THROWS_WITH(context.tie("total", "old"), ContainsSubstring("initial value"));
  CHECK_THROWS_WITH(context.tie("total", "index"), ContainsSubstring("f32[n] is not i64[]"));
  CHECK_THROWS_WITH(context.tie("total", "old", longs({1})),
                    ContainsSubstring("the initial i64[1]"));
  CHECK_THROWS_WITH(context.tie("old", "total"), ContainsSubstring("no input or output 'old'"));
  Tensor start = floats({1});
  context.tie("total", "old", start);
  CHECK_THROWS_WITH(context.tie("y", "old", start), ContainsSubstring("tied to another"));
  CHECK_THROWS_WITH(context.bind("old", view(start)), ContainsSubstring("'old' is tied"));
  CHECK_THROWS_WITH(context.bind("total", view(start)), ContainsSubstring("'total' is tied"));
  CHECK_THROWS_WITH(context.run({{"old", start}}), ContainsSubstring("'old' is tied"));
}

}  // namespace
}  // namespace tenon::test
