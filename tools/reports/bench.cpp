#include <tenon/tools/bench.hpp>

#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>

namespace tenon::tools {
namespace {

/// Memory for the outputs, but for those whose sizes depend on the data.
Tensors output_buffers(const Program& program, const Bindings& sizes) {
  const auto is_known = [&](const Dim& dim) { return dim.try_evaluate(sizes).has_value(); };
  Tensors buffers;
  for (const auto& [name, type] : program.outputs()) {
    if (!std::ranges::all_of(type.shape, is_known)) continue;
    buffers[name] = Tensor(type.element, evaluate(type.shape, sizes));
  }
  return buffers;
}

std::vector<StepProfile> profile(const Program& program, Context& context, const Bindings& sizes,
                                 Seconds duration) {
  constexpr int fewest_runs = 5;
  constexpr int most_runs = 1001;
  const std::vector<StepDescription> steps = program.steps();
  std::vector<std::vector<Seconds>> times(steps.size());
  const Stopwatch stopwatch;
  for (int run = 0; run < fewest_runs || (run < most_runs && stopwatch.elapsed() < duration);
       ++run) {
    const std::vector<Seconds> latest = context.profile();
    for (auto&& [all, time] : std::views::zip(times, latest)) all.push_back(time);
  }

  std::vector<StepProfile> profiles;
  Seconds total{};
  for (auto&& [step, all] : std::views::zip(steps, times)) {
    std::ranges::sort(all);
    const Seconds median = all[all.size() / 2];
    const auto rate = [&](std::int64_t amount) { return amount / median.count() / 1e9; };
    profiles.push_back({.step = step,
                        .time = median,
                        .gigaflops = step.operations.try_evaluate(sizes).transform(rate),
                        .gigabytes = step.bytes.try_evaluate(sizes).transform(rate)});
    total += median;
  }
  for (StepProfile& step : profiles) step.share = step.time / total;
  return profiles;
}

Measurement measure(const Program& program, const Tensors& inputs, const Bindings& sizes,
                    const BenchOptions& options) {
  const Stopwatch first;
  Tensors outputs = output_buffers(program, sizes);
  Context context(program);
  for (const auto& [name, tensor] : inputs) context.bind(name, view(tensor));
  for (auto& [name, tensor] : outputs) context.bind_output(name, view(tensor));
  context.run();
  Measurement result{sizes, first.elapsed(), time_calls([&] { context.run(); }, options.timing)};
  if (options.profile) result.profile = profile(program, context, sizes, options.timing.duration);
  return result;
}

Measurement measure(const Graph& graph, const Tensors& inputs, const Bindings& sizes,
                    const BenchOptions& options) {
  const auto run = [&] { interpret(graph, inputs); };
  const Stopwatch first;
  run();
  return {sizes, first.elapsed(), time_calls(run, options.timing)};
}

}  // namespace

Benchmark bench_model(const ModelOptions& options, const BenchOptions& bench, Notes& notes) {
  Benchmark benchmark{.engine = options.engine, .options = bench};
  const auto measure_all = [&](const auto& runnable, const Inputs& inputs) {
    for (const Bindings& sizes : inputs.sizes(options.sizes, bench.sweep)) {
      benchmark.measurements.push_back(
          measure(runnable, inputs.tensors(sizes, options.seed), sizes, bench));
    }
  };

  if (options.engine == Engine::jit) {
    const CompiledModel model = compile_model(options, notes);
    benchmark.load_time = model.load_time;
    benchmark.compile_time = model.compile_time;
    benchmark.cache = model.cache;
    benchmark.threads = model.program.threads();
    measure_all(model.program, model.inputs);
  } else {
    const Model model = load_model(options, notes);
    benchmark.load_time = model.load_time;
    measure_all(model.graph, model.inputs);
  }
  benchmark.peak_rss_bytes = peak_resident_bytes();
  return benchmark;
}

}  // namespace tenon::tools
