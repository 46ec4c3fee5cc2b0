// One kernel at a time, on data that stays in cache. Items are elements of the input.
#include "support.hpp"

namespace tenon::bench {
namespace {

using benchmark::State;

BoundProgram time_kernel(State& state, const Extents& extents,
                         const std::function<Value(Value)>& function,
                         const CompileOptions& options = {}) {
  BoundProgram bound(graph_of({extents.begin(), extents.end()}, function), extents, options);
  for (auto _ : state) bound.context.run();
  return bound;
}

void time_by_element(State& state, const Extents& extents,
                     const std::function<Value(Value)>& function) {
  time_kernel(state, extents, function);
  state.SetItemsProcessed(state.iterations() * element_count(extents));
}

/// Each element of the output is a sum of `depth` products.
void time_contraction(State& state, const Extents& extents, std::int64_t depth,
                      const CompileOptions& options, const std::function<Value(Value)>& function) {
  const BoundProgram bound = time_kernel(state, extents, function, options);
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

CompileOptions backend(Kernels kernels, InstructionSet cap = InstructionSet::native) {
  return {.kernels = kernels, .instruction_set = cap};
}

void matrix_product(State& state, const CompileOptions& options) {
  const std::int64_t rows = state.range(0), depth = state.range(1), columns = state.range(2);
  time_contraction(state, {rows, depth}, depth, options, [&](Value x) {
    return matmul(x, x.graph().constant(random_floats({depth, columns})));
  });
}

void products(benchmark::Benchmark* family) {
  family->ArgNames({"rows", "depth", "columns"})->Unit(benchmark::kMicrosecond);
  family->Args({1, 256, 256})->Args({16, 384, 384})->Args({128, 384, 1536})->Args({97, 211, 131});
  family->Args({197, 3072, 768})->Args({256, 8192, 512});
}
BENCHMARK_CAPTURE(matrix_product, llvm, backend(Kernels::llvm))->Apply(products);
BENCHMARK_CAPTURE(matrix_product, avx2, backend(Kernels::llvm, InstructionSet::avx2))
    ->Apply(products);
BENCHMARK_CAPTURE(matrix_product, onednn, backend(Kernels::onednn))->Apply(products);

/// Channels last, as inside a network.
void convolution(State& state, const CompileOptions& options) {
  const std::int64_t side = state.range(0), channels = state.range(1), window = state.range(2);
  const std::int64_t stride = state.range(3), dilation = state.range(4), groups = state.range(5);
  const Tensor weights = random_floats({channels, channels / groups, window, window});
  const Shape pads(2, window / 2 * dilation);
  const ConvOptions layer{{stride, stride}, {dilation, dilation}, pads, pads, groups};
  time_contraction(
      state, {1, side, side, channels}, weights.size() / channels, options, [&](Value x) {
        return move_axis(conv(move_axis(x, 3, 1), x.graph().constant(weights), {}, layer), 1, 3);
      });
}

void layers(benchmark::Benchmark* family) {
  family->ArgNames({"side", "channels", "window", "stride", "dilation", "groups"});
  family->Unit(benchmark::kMicrosecond);
  family->Args({56, 64, 3, 1, 1, 1})->Args({14, 256, 3, 1, 1, 1})->Args({28, 128, 1, 1, 1, 1});
  family->Args({56, 96, 3, 1, 1, 96})->Args({28, 256, 3, 1, 1, 32})->Args({56, 128, 3, 2, 1, 1});
  family->Args({28, 64, 7, 1, 1, 1})->Args({33, 256, 3, 1, 2, 1})->Args({65, 512, 3, 1, 6, 1});
}
BENCHMARK_CAPTURE(convolution, llvm, backend(Kernels::llvm))->Apply(layers);
BENCHMARK_CAPTURE(convolution, avx2, backend(Kernels::llvm, InstructionSet::avx2))->Apply(layers);
BENCHMARK_CAPTURE(convolution, onednn, backend(Kernels::onednn))->Apply(layers);

}  // namespace
}  // namespace tenon::bench
