#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tenon/tools/layout.hpp>
#include <tenon/tools/reports.hpp>

namespace tenon::tools {
namespace {

using std::to_string;

std::string unless_zero(std::int64_t count) {
  return count == 0 ? "" : to_string(count);
}

std::string first_values(const Tensor& tensor) {
  constexpr std::int64_t shown = 4;
  return dispatch(tensor.type(), [&]<class T>(T) {
    const auto first = tensor.elements<T>() | std::views::take(shown);
    const std::string_view rest = tensor.size() > shown ? ", ..." : "";
    if constexpr (!std::integral<T>) {
      return fmt::format("{:.5g}{}", fmt::join(first, ", "), rest);
    } else {
      return fmt::format("{}{}", fmt::join(first, ", "), rest);
    }
  });
}

std::string interface_text(const Inspection& inspection) {
  Table table({"", "", "", ""});
  for (const auto& [name, type, default_value] : inspection.inputs) {
    table.add({"input", name, format_as(type), default_value ? "has a default" : ""});
  }
  for (const auto& [name, type] : inspection.outputs) table.add({"output", name, format_as(type)});
  return section("Model", table);
}

std::string passes_text(const std::vector<PassReport>& passes) {
  if (passes.empty()) return "";
  const auto change = [](std::int64_t amount, auto spell) {
    return amount == 0 ? "" : (amount < 0 ? "-" : "+") + spell(std::abs(amount));
  };
  Table table({"pass", ">nodes", ">", ">operations", ">", ">constants", ">", ">time"});
  const PassReport& first = passes.front();
  table.add({"(as loaded)", to_string(first.nodes_before), "", to_string(first.operations_before),
             "", human_bytes(first.constant_bytes_before)});
  for (const PassReport& pass : passes) {
    table.add({pass.name, to_string(pass.nodes_after),
               change(pass.nodes_after - pass.nodes_before, unless_zero),
               to_string(pass.operations_after),
               change(pass.operations_after - pass.operations_before, unless_zero),
               human_bytes(pass.constant_bytes_after),
               change(pass.constant_bytes_after - pass.constant_bytes_before, human_bytes),
               human_time(pass.time)});
  }
  return section("What each pass left", table);
}

/// The largest few of those that the model itself names.
std::string dead_constants_text(std::vector<DeadConstant> dead) {
  constexpr int most_shown = 8;
  std::erase_if(dead, [](const DeadConstant& each) { return each.name.starts_with('%'); });
  if (dead.empty()) return "";
  std::ranges::stable_sort(dead, std::greater(), &DeadConstant::bytes);
  Table table({"", "", ">"});
  for (const auto& [name, type, bytes] : dead | std::views::take(most_shown)) {
    table.add({name, format_as(type), human_bytes(bytes)});
  }
  return section(fmt::format("Constants that nothing needs ({})", dead.size()), table);
}

std::string rules_text(const std::vector<PassReport>& passes) {
  if (std::ranges::all_of(passes, &RuleCounts::empty, &PassReport::rules)) return "";
  Table table({"pass", "rule", ">times"});
  for (const PassReport& pass : passes) {
    for (const auto& [rule, count] : pass.rules) table.add({pass.name, rule, to_string(count)});
  }
  return section("Rules that fired", table);
}

std::string phases_text(const Inspection& inspection) {
  Table table({"", ">"});
  table.add({"load", human_time(inspection.load_time)});
  Seconds total = inspection.load_time;
  for (const auto& [name, time] : inspection.compilation.phases) {
    table.add({name, human_time(time)});
    total += time;
  }
  table.add({"total", human_time(total)});
  return section("Time to compile", table);
}

std::string steps_text(const Inspection& inspection) {
  Table table({">#", "back end", "computes", "result", ">tasks", "the model's nodes"});
  for (const auto& [number, step] : std::views::enumerate(inspection.steps)) {
    const std::optional<std::int64_t> tasks = step.tasks.try_evaluate(inspection.sizes);
    table.add({to_string(number), step.backend, short_summary(step), format_as(step.result),
               tasks ? to_string(*tasks) : "varies", short_origins(step)});
  }
  return section(
      fmt::format("{}, with {}, on up to {}", counted(std::ssize(inspection.steps), "step"),
                  counted(inspection.compilation.distinct_kernels, "generated kernel"),
                  counted(inspection.threads, "thread")),
      table);
}

std::string memory_text(const Inspection& inspection) {
  const MemoryDescription& memory = inspection.memory;
  Table table({"", ">", ">", ""});
  const auto add_beside_arena = [&](const char* name, std::int64_t bytes, const char* meaning) {
    const double arena = memory.arena_bytes;
    table.add({name, human_bytes(bytes), arena > 0 ? fmt::format("{:.2f}x", bytes / arena) : "",
               meaning});
  };
  add_beside_arena("arena", memory.arena_bytes, "holds all that passes between steps");
  add_beside_arena("lower bound", memory.lower_bound_bytes, "the most that is live at once");
  add_beside_arena("unplanned", memory.unplanned_bytes, "the same buffers with no reuse");
  add_beside_arena("as loaded", inspection.intermediate_bytes,
                   "every intermediate, before passes and fusion");
  table.add({"scratch", human_bytes(memory.scratch_bytes), "", "kernels' tiles, for all threads"});
  table.add({"constants", human_bytes(inspection.constant_bytes), "", "weights, once packed"});
  return section("Memory" + at_sizes(inspection.sizes), table);
}

std::string startup_text(const Benchmark& benchmark) {
  Table table({"", ">"});
  table.add({"load", human_time(benchmark.load_time)});
  if (benchmark.engine == Engine::jit) table.add({"compile", human_time(benchmark.compile_time)});
  table.add({"first run", human_time(benchmark.measurements.front().first_run)});
  table.add({"first result", human_time(benchmark.first_result())});
  table.add({"peak memory", human_bytes(benchmark.peak_rss_bytes)});
  return section(
      fmt::format("Start-up ({}, {})", benchmark.engine, counted(benchmark.threads, "thread")),
      table);
}

std::string steady_text(const Benchmark& benchmark) {
  const std::optional<Sweep>& sweep = benchmark.options.sweep;
  Bindings fixed_sizes = benchmark.measurements.front().sizes;
  if (sweep) fixed_sizes.erase(sweep->symbol);
  Table table({">" + (sweep ? sweep->symbol : ""), ">median", ">fastest", ">p90", ">p99", ">p99.9",
               ">slowest", ">CPU/run", ">allocations/run", ">runs", ">runs/sample"});
  for (const Measurement& measurement : benchmark.measurements) {
    const Timing& timing = measurement.steady;
    const auto quantile = [&](double share) { return human_time(timing.samples.quantile(share)); };
    table.add({sweep ? to_string(measurement.sizes.at(sweep->symbol)) : "", quantile(0.5),
               quantile(0), quantile(0.9), quantile(0.99), quantile(0.999), quantile(1),
               human_time(timing.cpu_per_call), fmt::format("{:.6g}", timing.allocations_per_call),
               to_string(timing.calls()), to_string(timing.calls_per_sample)});
  }
  return section("Steady runs" + at_sizes(fixed_sizes), table);
}

/// What a reader must know to trust the figures.
std::string method_text(const Benchmark& benchmark) {
  const auto timings = benchmark.measurements | std::views::transform(&Measurement::steady);
  std::string text = "The cost of reading the clock is not subtracted. CPU time is all threads'.\n";
  if (std::ranges::any_of(timings, [](const Timing& t) { return t.calls_per_sample > 1; })) {
    text += "Runs of under 1 us are timed in batches, whose means smooth the percentiles.\n";
  }
  if (std::ranges::any_of(timings, [](const Timing& t) { return t.samples.count() < 1000; })) {
    text += "With under 1000 samples, p99.9 is just the slowest: raise --duration.\n";
  }
  if (const Seconds spacing = benchmark.options.timing.spacing; spacing > Seconds::zero()) {
    text += fmt::format("Each run followed a sleep of {}, which only CPU time takes in.\n",
                        human_time(spacing));
  }
  return text;
}

std::string profile_text(const Measurement& measurement) {
  const auto rate = [](std::optional<double> amount) {
    return amount > 0 ? fmt::format("{:.1f}", *amount) : "";
  };
  Table table(
      {">#", ">time", ">share", ">GFLOP/s", ">GB/s", "back end", "computes", "the model's nodes"});
  for (const auto& [number, profile] : std::views::enumerate(measurement.profile)) {
    table.add({to_string(number), human_time(profile.time),
               fmt::format("{:.1f}%", 100 * profile.share), rate(profile.gigaflops),
               rate(profile.gigabytes), profile.step.backend, short_summary(profile.step),
               short_origins(profile.step)});
  }
  return section("Median time of each step" + at_sizes(measurement.sizes), table);
}

}  // namespace

std::string as_text(const Run& run) {
  Table table({"name", "type", ">minimum", ">maximum", ">mean", ">NaN", ">infinite", "first values",
               "saved as"});
  for (const OutputSummary& output : run.outputs) {
    table.add({output.name, format_as(type_of(output.tensor)),
               fmt::format("{:.5g}", output.minimum), fmt::format("{:.5g}", output.maximum),
               fmt::format("{:.5g}", output.mean), unless_zero(output.nan_count),
               unless_zero(output.infinity_count), first_values(output.tensor),
               output.file.string()});
  }
  if (run.cache == CacheOutcome::hit) {
    return section("Outputs", table) + fmt::format("Read from the cache in {}, first run in {}.\n",
                                                   human_time(run.load_time + run.compile_time),
                                                   human_time(run.run_time));
  }
  const std::string verb = run.engine == Engine::jit ? fmt::format("compiled in {}, first run",
                                                                   human_time(run.compile_time))
                                                     : "interpreted";
  return section("Outputs", table) + fmt::format("Loaded in {}, {} in {}.\n",
                                                 human_time(run.load_time), verb,
                                                 human_time(run.run_time));
}

std::string as_text(const Inspection& inspection) {
  if (!inspection.graphviz.empty()) return inspection.graphviz;
  std::string text = interface_text(inspection) + passes_text(inspection.compilation.passes) +
                     rules_text(inspection.compilation.passes) +
                     dead_constants_text(inspection.dead_constants) + phases_text(inspection) +
                     steps_text(inspection) + memory_text(inspection);
  for (const Listing& listing : inspection.listings) {
    text += fmt::format("{}\n{}\n", listing.title, printable_lines(listing.text));
  }
  text.pop_back();  // The blank line after the last section.
  return text;
}

std::string as_text(const Benchmark& benchmark) {
  std::string text = startup_text(benchmark) + steady_text(benchmark);
  for (const Measurement& measurement : benchmark.measurements) {
    if (!measurement.profile.empty()) text += profile_text(measurement);
  }
  return text + method_text(benchmark);
}

std::string as_text(const Optimisation& optimisation) {
  return passes_text(optimisation.passes) + rules_text(optimisation.passes) +
         fmt::format("Wrote '{}'.\n", printable(optimisation.file.string()));
}

std::string as_text(const Export& exported) {
  return fmt::format("Wrote '{}' ({}) and '{}'.\n{} runs on {}{}, in an arena of {}.\n",
                     printable(exported.object_file.string()), human_bytes(exported.object_bytes),
                     printable(exported.header_file.string()), exported.function, exported.cpu,
                     printable(at_sizes(exported.sizes)), human_bytes(exported.arena_bytes));
}

}  // namespace tenon::tools
