#include <fmt/format.h>

#include <utility>

#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/rewriter.hpp>

#include "diagnosis.hpp"

namespace tenon {
namespace diagnosis {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Gives the first call's outputs. Calls again, for a short while, to find the time when warm.
Tensors run_timed(const std::function<Tensors()>& run, int fewest_calls, Seconds& fastest) {
  constexpr int most_calls = 20;
  const auto deadline = Clock::now() + std::chrono::milliseconds(50);
  Tensors first;
  fastest = Seconds::max();
  for (int call = 0; call < fewest_calls || (call < most_calls && Clock::now() < deadline);
       ++call) {
    const auto start = Clock::now();
    Tensors outputs = run();
    fastest = std::min<Seconds>(fastest, Clock::now() - start);
    if (call == 0) first = std::move(outputs);
  }
  return first;
}

std::optional<Fault> first_beyond_tolerance(std::span<const StepComparison> steps) {
  for (const auto& [number, each] : std::views::enumerate(steps)) {
    if (each.total && !each.total->agrees())
      return Fault{.kind = Fault::Kind::rounding, .step = number, .nodes = each.step.origins};
  }
  return std::nullopt;
}

class Comparer {
 public:
  Comparer(const Graph& graph, const CompareOptions& options)
      : graph_(graph), options_(options), optimised_(clone(graph)), program_(compiled()) {}

  Comparison operator()(const Tensors& inputs) {
    Comparison comparison{.compile_time = compile_time_};
    // A program's first call also lays out its arena, so one call would not do.
    const Tensors actual = run_timed([&] { return context_.run(inputs); }, 2, comparison.jit_time);
    const Tensors expected =
        run_timed([&] { return interpret(graph_, inputs); }, 1, comparison.interpreter_time);
    for (const auto& [name, value] : graph_.outputs()) {
      const Tensor& wanted = expected.at(name);
      comparison.outputs.push_back(
          {compare(actual.at(name), wanted, options_.tolerance), name, type_of(wanted)});
      if (const auto found = options_.recorded.find(name); found != options_.recorded.end())
        comparison.outputs.back().recorded =
            compare(actual.at(name), found->second, options_.tolerance);
    }

    StepChecks checks = check_steps(optimised_, program_, inputs, options_.tolerance);
    comparison.fault = checks.fault;
    if (!comparison.fault && !std::ranges::all_of(comparison.outputs, &Difference::agrees)) {
      comparison.fault = all_agree(checks.outputs, expected, options_.tolerance)
                             ? first_beyond_tolerance(checks.steps)
                             : find_wrong_rewrite(graph_, inputs, expected, options_);
    }
    if (std::ranges::any_of(std::views::values(expected), has_nan)) {
      comparison.nan_source = trace_nan(graph_, inputs);
    } else if (std::ranges::any_of(std::views::values(actual), has_nan)) {
      comparison.nan_source = source_in_program(checks, inputs);
    }
    comparison.steps = std::move(checks.steps);
    return comparison;
  }

 private:
  /// Keeps the graph that the last pass leaves.
  Program compiled() {
    CompareOptions options = options_;
    options.compile.passes.dump = [&](const std::string& pass, const Graph& graph) {
      if (options_.compile.passes.dump) options_.compile.passes.dump(pass, graph);
      optimised_ = clone(graph);
    };
    const auto start = Clock::now();
    Program program = compile_to_check(graph_, options);
    compile_time_ = Clock::now() - start;
    return program;
  }

  std::optional<NanSource> source_in_program(const StepChecks& checks,
                                             const Tensors& inputs) const {
    std::optional<NanSource> source = trace_nan(optimised_, inputs);
    if (!source && checks.first_with_nan) {
      const std::vector<std::string>& nodes = checks.steps[*checks.first_with_nan].step.origins;
      source = {fmt::format("step {}", *checks.first_with_nan) +
                (nodes.empty() ? "" : fmt::format(", of node '{}'", nodes.front()))};
    }
    if (source) source->is_in_interpreter = false;
    return source;
  }

  const Graph& graph_;
  const CompareOptions& options_;
  Graph optimised_;
  Seconds compile_time_{};
  Program program_;
  Context context_{program_};
};

}  // namespace

Program compile_to_check(const Graph& graph, const CompareOptions& options) {
  const Program program = compile(graph, options.compile);
  return options.tamper ? options.tamper(program) : program;
}

bool all_agree(const Tensors& actual, const Tensors& expected, const Tolerance& tolerance) {
  return std::ranges::all_of(expected, [&](const auto& output) {
    return compare(actual.at(output.first), output.second, tolerance).agrees();
  });
}

}  // namespace diagnosis

bool Comparison::agrees() const {
  return std::ranges::all_of(outputs, [](const OutputComparison& output) {
    return output.agrees() && (!output.recorded || output.recorded->agrees());
  });
}

Comparison compare(const Graph& graph, const Tensors& inputs, const CompareOptions& options) {
  std::optional<Tensors> only = inputs;
  return compare_each(graph, [&] { return std::exchange(only, std::nullopt); }, options).front();
}

std::vector<Comparison> compare_each(const Graph& graph,
                                     const std::function<std::optional<Tensors>()>& next,
                                     const CompareOptions& options) {
  for (const std::string& name : std::views::keys(options.recorded)) {
    if (!std::ranges::contains(graph.outputs(), name, &Graph::Output::name))
      throw InputError(fmt::format("there is no output '{}' to compare a recording with", name));
  }
  diagnosis::Comparer comparer(graph, options);
  std::vector<Comparison> comparisons;
  while (const std::optional<Tensors> inputs = next()) comparisons.push_back(comparer(*inputs));
  return comparisons;
}

}  // namespace tenon
