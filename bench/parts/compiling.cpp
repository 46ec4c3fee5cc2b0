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

/// A chain of this many nodes. In a cluttered one, most links are there for a rule to remove.
Graph chain(std::int64_t length, bool cluttered) {
  Graph graph;
  Value x = graph.input("x", f32, {"batch", 8});
  while (std::ssize(graph.nodes()) < length) {
    x = cluttered ? tanh(transpose(transpose(x * 1)) + 0) : sin(x) + x;
  }
  graph.output("y", x);
  return graph;
}

void optimising(State& state, bool cluttered) {
  const Graph graph = chain(state.range(), cluttered);
  for (auto _ : state) benchmark::DoNotOptimize(run_passes(graph, default_passes()));
}

void by_length(benchmark::Benchmark* family) {
  family->ArgName("nodes")->Arg(1000)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(optimising, plain_chain, false)->Apply(by_length);
BENCHMARK_CAPTURE(optimising, cluttered_chain, true)->Apply(by_length);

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
