// One kernel at a time, on data that stays in cache. Items are elements of the input.
#include "support.hpp"

namespace tenon::bench {
namespace {

using benchmark::State;

BoundProgram time_kernel(State& state, const Extents& extents,
                         const std::function<Value(Value)>& function,
                         Kernels kernels = Kernels::automatic) {
  BoundProgram bound(graph_of({extents.begin(), extents.end()}, function), extents, kernels);
  for (auto _ : state) bound.context.run();
  return bound;
}

void time_by_element(State& state, const Extents& extents,
                     const std::function<Value(Value)>& function) {
  time_kernel(state, extents, function);
  state.SetItemsProcessed(state.iterations() * element_count(extents));
}

/// Each element of the output is a sum of `depth` products.
void time_contraction(State& state, const Extents& extents, std::int64_t depth, Kernels kernels,
                      const std::function<Value(Value)>& function) {
  const BoundProgram bound = time_kernel(state, extents, function, kernels);
  state.counters["FLOP"] = {2.0 * depth * bound.output.size(),
                            benchmark::Counter::kIsIterationInvariantRate};
}

void elementwise(State& state) {
  time_by_element(state, {state.range()}, [](Value x) { return relu(x * 1.5f + 0.5f) - x; });
}
BENCHMARK(elementwise)->ArgName("elements")->Arg(1 << 12)->Arg(1 << 20);

void transcendental(State& state, Value (*function)(Value)) {
  time_by_element(state, {1 << 12}, function);
}
BENCHMARK_CAPTURE(transcendental, exp, exp);
BENCHMARK_CAPTURE(transcendental, log, [](Value x) { return log(abs(x)); });
BENCHMARK_CAPTURE(transcendental, sin, sin);
BENCHMARK_CAPTURE(transcendental, tanh, tanh);
BENCHMARK_CAPTURE(transcendental, erf, erf);
BENCHMARK_CAPTURE(transcendental, sigmoid, sigmoid);

void along_an_axis(State& state, Value (*function)(Value, int)) {
  time_by_element(state, {state.range(0), state.range(1)},
                  [&](Value x) { return function(x, state.range(2)); });
}

/// Along rows, down columns, along rows that are shorter than a vector, and along one long row.
void matrices(benchmark::Benchmark* family) {
  family->ArgNames({"rows", "columns", "axis"});
  family->Args({256, 256, 1})->Args({256, 256, 0})->Args({5000, 12, 1})->Args({1, 1 << 16, 1});
}

Value sum_along(Value x, int axis) {
  return sum(x, {axis});
}
Value max_along(Value x, int axis) {
  return max(x, {axis});
}
BENCHMARK_CAPTURE(along_an_axis, sum, sum_along)->Apply(matrices);
BENCHMARK_CAPTURE(along_an_axis, max, max_along)->Apply(matrices);
BENCHMARK_CAPTURE(along_an_axis, softmax, softmax)->Apply(matrices);

void matrix_product(State& state, Kernels kernels) {
  const std::int64_t rows = state.range(0), depth = state.range(1), columns = state.range(2);
  time_contraction(state, {rows, depth}, depth, kernels, [&](Value x) {
    return matmul(x, x.graph().constant(random_floats({depth, columns})));
  });
}

void products(benchmark::Benchmark* family) {
  family->ArgNames({"rows", "depth", "columns"})->Unit(benchmark::kMicrosecond);
  family->Args({1, 256, 256})->Args({16, 384, 384})->Args({128, 384, 1536})->Args({97, 211, 131});
}
BENCHMARK_CAPTURE(matrix_product, llvm, Kernels::llvm)->Apply(products);
BENCHMARK_CAPTURE(matrix_product, onednn, Kernels::onednn)->Apply(products);

/// The time includes any change of layout from and to channels first.
void convolution(State& state, Kernels kernels) {
  const std::int64_t side = state.range(0), channels = state.range(1);
  const std::int64_t window = state.range(2), groups = state.range(3);
  const Tensor weights = random_floats({channels, channels / groups, window, window});
  const Shape pads{window / 2, window / 2};
  const ConvOptions options{.pads_before = pads, .pads_after = pads, .groups = groups};
  time_contraction(state, {1, channels, side, side}, weights.size() / channels, kernels,
                   [&](Value x) { return conv(x, x.graph().constant(weights), {}, options); });
}

void layers(benchmark::Benchmark* family) {
  family->ArgNames({"side", "channels", "window", "groups"})->Unit(benchmark::kMicrosecond);
  family->Args({56, 64, 3, 1})->Args({14, 256, 3, 1})->Args({28, 128, 1, 1})->Args({56, 96, 3, 96});
}
BENCHMARK_CAPTURE(convolution, llvm, Kernels::llvm)->Apply(layers);
BENCHMARK_CAPTURE(convolution, onednn, Kernels::onednn)->Apply(layers);

}  // namespace
}  // namespace tenon::bench
