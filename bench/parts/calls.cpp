// What a call costs, in each of the ways to make one. The times include the run of the program.
#include <tenon/tools/timing.hpp>

#include "support.hpp"

namespace tenon::bench {
namespace {

using benchmark::State;

/// The program adds two numbers, so this is nearly all overhead.
void emptiest_call(State& state) {
  BoundProgram bound(graph_of({1}, [](Value x) { return x + 1.0f; }), {1});
  for (auto _ : state) bound.context.run();
}
BENCHMARK(emptiest_call);

void bound_call(State& state) {
  BoundProgram bound(tiny_perceptron(), {1, 32});
  for (auto _ : state) bound.context.run();
}
BENCHMARK(bound_call);

/// Each call has other buffers of the same shapes than the last.
void rebinding_call(State& state) {
  BoundProgram bound(tiny_perceptron(), {1, 32});
  std::array inputs{bound.input, bound.input.clone()};
  std::array outputs{bound.output, bound.output.clone()};
  int turn = 0;
  for (auto _ : state) {
    turn = 1 - turn;
    bound.context.bind("x", view(inputs[turn]));
    bound.context.bind("y", view(outputs[turn]));
    bound.context.run();
  }
}
BENCHMARK(rebinding_call);

void easy_call(State& state) {
  BoundProgram bound(tiny_perceptron(), {1, 32});
  for (auto _ : state) benchmark::DoNotOptimize(bound.context.run({{"x", bound.input}}));
}
BENCHMARK(easy_call);

/// Calls on lengths of 1 and 2 in turn. With a context for each length no shape ever changes, so
/// the difference that one context makes is the cost of binding a new shape.
void alternating_lengths(State& state) {
  const Program program = compile(encoder(2), {.threads = 1});
  std::array contexts{Context(program), Context(program)};
  const std::array inputs{random_floats({1, 128}), random_floats({2, 128})};
  int turn = 0;
  for (auto _ : state) {
    turn = 1 - turn;
    Context& context = contexts[turn % state.range()];
    context.bind("x", view(inputs[turn]));
    context.run();
  }
}
BENCHMARK(alternating_lengths)->ArgName("contexts")->Arg(2)->Arg(1)->Unit(benchmark::kMicrosecond);

/// How much longer the published MiniLM takes on a length that its context has not seen than on
/// the same length again. The lengths rise, so the arena must grow too.
void unseen_length(State& state) {
  if (!std::filesystem::exists(TENON_MINILM)) return state.SkipWithMessage("run ./dev models");
  const Program program = compile(load_onnx(TENON_MINILM), {.threads = 1});
  const auto seconds_for = [&](Context& context, std::int64_t length) {
    Tensors inputs;
    for (const auto& input : program.inputs()) {
      inputs[input.name] = Tensor::of({1, length}, std::vector<std::int64_t>(length, 1));
    }
    const tools::Stopwatch stopwatch;
    context.run(inputs);
    return stopwatch.elapsed().count();
  };
  std::vector<double> extra;
  for (auto _ : state) {
    Context context(program);
    seconds_for(context, state.range() - 1);
    const double first = seconds_for(context, state.range());
    extra.push_back(first - seconds_for(context, state.range()));
  }
  std::ranges::sort(extra);
  state.counters["median_extra_us"] = extra[extra.size() / 2] * 1e6;
}
BENCHMARK(unseen_length)->Arg(5)->Arg(64)->Arg(256)->Iterations(31)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tenon::bench
