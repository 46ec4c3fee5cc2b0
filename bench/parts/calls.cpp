// What a call costs, in each of the ways to make one. The times include the run of the program.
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

}  // namespace
}  // namespace tenon::bench
