// The work before the first run: passes, code generation and the memory plan.
#include <random>

#include <tenon/alloc/plan.hpp>

#include "support.hpp"

namespace tenon::bench {
namespace {

using benchmark::State;

/// Each default pass is timed on what the passes before it made of an encoder.
void one_pass(State& state) {
  const std::vector<Pass> passes = default_passes();
  const Graph graph = run_passes(encoder(12), std::span(passes).first(state.range())).graph;
  const Pass& pass = passes[state.range()];
  for (auto _ : state) benchmark::DoNotOptimize(pass.run(graph));
  state.SetLabel(pass.name);
  state.SetItemsProcessed(state.iterations() * std::ssize(graph.nodes()));
}
BENCHMARK(one_pass)->DenseRange(0, std::ssize(default_passes()) - 1)->Unit(benchmark::kMicrosecond);

/// The default passes on a chain, which repeats `link` until it has enough nodes.
void optimising(State& state, Value (*link)(Value)) {
  Graph graph;
  Value x = graph.input("x", f32, {"batch", 8});
  while (std::ssize(graph.nodes()) < state.range()) x = link(x);
  // With one rule to fire, the simplifier must sweep twice.
  graph.output("y", x + 0);
  for (auto _ : state) benchmark::DoNotOptimize(run_passes(graph, default_passes()));
}

Value plain(Value x) {
  return sin(x) + x;
}
Value cluttered(Value x) {
  return tanh(transpose(transpose(x * 1)) + 0);
}
/// Each link asks for a proof that `x` is finite, and there is none.
Value unprovable(Value x) {
  return sin(x * 0);
}

void by_length(benchmark::Benchmark* family) {
  family->ArgName("nodes")->Arg(1000)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(optimising, plain_chain, plain)->Apply(by_length);
BENCHMARK_CAPTURE(optimising, cluttered_chain, cluttered)->Apply(by_length);
BENCHMARK_CAPTURE(optimising, unprovable_chain, unprovable)->Apply(by_length);

void compiling(State& state, const Graph& graph) {
  for (auto _ : state) benchmark::DoNotOptimize(compile(graph, {.threads = 1}));
}

// Compiling may use other threads, whose time only the wall clock sees.
void by_the_wall_clock(benchmark::Benchmark* family) {
  family->UseRealTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(compiling, tiny_perceptron, tiny_perceptron())->Apply(by_the_wall_clock);
BENCHMARK_CAPTURE(compiling, encoder_of_1_block, encoder(1))->Apply(by_the_wall_clock);
BENCHMARK_CAPTURE(compiling, encoder_of_12_blocks, encoder(12))->Apply(by_the_wall_clock);

/// As in a network: one buffer a step, most of which are soon dead.
std::vector<alloc::Request> random_requests(int count) {
  std::mt19937 random;
  std::geometric_distribution<int> further_steps(0.2);
  std::lognormal_distribution<double> bytes(11, 1.5);
  std::vector<alloc::Request> requests;
  requests.reserve(count);
  for (int step = 0; step < count; ++step) {
    requests.push_back({{step, step + 2 + further_steps(random)}, std::lround(bytes(random))});
  }
  return requests;
}

void planning(State& state) {
  const std::vector<alloc::Request> requests = random_requests(state.range());
  for (auto _ : state) benchmark::DoNotOptimize(alloc::plan(requests));
  state.counters["over_lower_bound"] =
      1.0 * alloc::plan(requests).bytes / alloc::lower_bound(requests);
}
BENCHMARK(planning)->ArgName("buffers")->Arg(100)->Arg(1000)->Arg(10000)->Unit(
    benchmark::kMicrosecond);

}  // namespace
}  // namespace tenon::bench
