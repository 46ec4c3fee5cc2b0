#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <xmmintrin.h>

#include <catch2/generators/catch_generators.hpp>
#include <cfenv>
#include <thread>

#include <support/random.hpp>
#include <tenon/memory_limit.hpp>
#include <tenon/operators.hpp>

#include "both_engines.hpp"

namespace tenon::test {
namespace {

/// Large enough for several threads.
Graph layers() {
  Graph graph;
  Value x = graph.input("x", f32, {"batch", 256});
  for (int layer = 0; layer < 2; ++layer)
    x = tanh(matmul(x, graph.constant(Random(layer).tensor(f32, {256, 256}))) / 16);
  graph.output("y", x);
  return graph;
}

/// An operator that calls `watch`, and hands its operand on.
Value watched(Value x, const std::function<void()>& watch) {
  const CustomOperator custom{
      .name = "watch",
      .shape_rule = [](std::span<const Value> operands) { return std::vector{operands[0].type()}; },
      .compute =
          [watch](std::span<const Tensor> operands) {
            watch();
            return std::vector{operands[0]};
          },
      .has_effects = true};
  return call(x.graph(), custom, {x})[0];
}

TEST_CASE("threads compile one graph, and run one program, at the same time") {
  const CompileOptions options{.threads = GENERATE(1, 2),
                               .kernels = GENERATE(Kernels::llvm, Kernels::onednn)};
  const Graph graph = layers();
  const Program shared = compile(graph, options);
  std::vector<Tensors> inputs;
  std::vector<Tensors> expected;
  for (const int batch : {1, 40, 97}) {
    inputs.push_back(Random(batch).inputs(graph, {{"batch", batch}}));
    expected.push_back(interpret(graph, inputs.back()));
  }
  std::vector<std::string> faults(4);
  std::vector<std::jthread> threads;
  threads.reserve(faults.size());
  for (std::string& fault : faults) {
    threads.emplace_back([&, first = threads.size()] {
      std::array contexts{Context(shared), Context(compile(graph, options))};
      for (std::size_t turn = first; turn < first + 30; ++turn)
        fault += difference(contexts.at(turn % 2).run(inputs[turn % 3]), expected[turn % 3],
                            {1e-4, 1e-4});
    });
  }
  threads.clear();
  CHECK(faults == std::vector<std::string>(4));
}

TEST_CASE("contexts share their program's weights") {
  const Program program = compile(layers(), {.threads = 1});
  const std::int64_t before = memory_in_use();
  std::vector<Context> contexts;
  for (int count = 0; count < 4; ++count)
    contexts.emplace_back(program).run({{"x", counting({1, 256})}});
  CHECK(memory_in_use() - before < program.constant_bytes() / 4);
}

TEST_CASE("work happens in the host's arena, and survives the host's cancellations") {
  const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, 5);
  tbb::task_arena arena(5);
  int concurrency = 0;
  Graph graph = layers();
  graph.output("z", watched(graph.find("y"),
                            [&] { concurrency = tbb::this_task_arena::max_concurrency(); }));
  CHECK(compile(graph, {.arena = arena}).threads() == 5);
  CHECK(compile(graph, {.threads = 9, .arena = arena}).threads() == 5);

  const Tensors inputs = Random(1).inputs(graph, {{"batch", 200}});
  Tensors outputs;
  tbb::task_group group;
  group.run_and_wait([&] {
    group.cancel();
    outputs = Context(compile(graph, {.threads = 3, .arena = arena})).run(inputs);
  });
  CHECK(concurrency == 5);
  CHECK_CLOSE(outputs, interpret(graph, inputs), {1e-4, 1e-4});
}

TEST_CASE("the caller's floating-point mode neither matters nor changes") {
  const int threads = GENERATE(1, 2);
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  graph.output("y", x / 3 + graph.scalar(f32, 1e-39) / 3);
  Tensor values = Random(1).awkward_tensor(f32, {1 << 20});
  values.elements<float>().back() = 3e-40F;
  const Tensors inputs{{"x", values}};
  const Tensors expected = Context(compile(graph, {.threads = threads})).run(inputs);
  CHECK(std::fpclassify(expected.at("y").elements<float>().back()) == FP_SUBNORMAL);

  std::fenv_t usual;
  std::fegetenv(&usual);
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_OVERFLOW);
  _mm_setcsr(_mm_getcsr() | 0x8040);
  const auto mode = [] { return _mm_getcsr() & ~_MM_EXCEPT_MASK; };
  const unsigned before = mode();
  const Tensors compiled = Context(compile(graph, {.threads = threads})).run(inputs);
  const Tensors interpreted = interpret(graph, inputs);
  const unsigned after = mode();
  std::fesetenv(&usual);
  CHECK(after == before);
  CHECK(compiled == expected);
  CHECK_CLOSE(interpreted, interpret(graph, inputs), exactly);

  const unsigned plain = mode();
  const Tensors flushed =
      Context(compile(graph, {.threads = threads, .flush_denormals = true})).run(inputs);
  CHECK(mode() == plain);
  CHECK(std::ranges::none_of(flushed.at("y").elements<float>(),
                             [](float y) { return std::fpclassify(y) == FP_SUBNORMAL; }));
}

/// Stops a run from another thread, some time after it has begun.
void check_cancelled(Context& context, const Tensors& inputs) {
  std::stop_source source;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    source.request_stop();
  });
  CHECK_THROWS_AS(context.run(inputs, source.get_token()), Cancelled);
}

TEST_CASE("a stop token ends an endless loop, and the Context still works") {
  Graph graph;
  const auto body = [](const LoopState& state) { return LoopStep{{state.carried[0] + 1}}; };
  graph.output("y", loop(graph.input("limit", i64, {}), {graph.scalar(f64, 0)}, {}, body)[0]);
  Context context(compile(graph, {.threads = 2, .realtime = GENERATE(false, true)}));
  check_cancelled(context, {{"limit", Tensor::scalar(std::numeric_limits<std::int64_t>::max())}});

  const std::int64_t limit = 7;
  context.bind("limit", view(&limit, {}));
  std::stop_source source;
  context.run(source.get_token());
  CHECK(Tensor::borrow(context.output("y")) == Tensor::scalar(7.0));
  source.request_stop();
  CHECK_THROWS_AS(context.run(source.get_token()), Cancelled);
  CHECK_THROWS_AS(context.output("y"), InputError);
  context.run();
  CHECK(Tensor::borrow(context.output("y")) == Tensor::scalar(7.0));
}

TEST_CASE("a stop token ends one kernel that would take hours") {
  Graph graph;
  const Value x = graph.input("x", f32, {"n"});
  graph.output("y", sum(sin(unsqueeze(x, {0}) * unsqueeze(x, {1})), {1}));
  Context context(compile(graph, {.threads = GENERATE(1, 2)}));
  check_cancelled(context, {{"x", Tensor::zeros(f32, {4'000'000})}});

  // In pieces, a kernel gives what it gives whole.
  const Tensors inputs = Random(1).inputs(graph, {{"n", 3000}});
  const std::stop_source source;
  CHECK(context.run(inputs, source.get_token()) == context.run(inputs));
}

}  // namespace
}  // namespace tenon::test
