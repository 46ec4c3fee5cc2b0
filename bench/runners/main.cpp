// Keeps one engine and one model alive in a process, and times them on request.
//
// The argument is a JSON object: "model", "threads", "dimensions", "inputs" (a .npy file for each
// name), "folder", and perhaps "further_inputs" (a list of the same, for a mix), "fixes_sizes"
// and "feedback" (for some inputs, the number of the output of the call before that they take).
// The runner runs the model, saves the outputs in that folder, and writes one line of JSON:
// "outputs" (the files), "first_result_seconds" (from before the model is opened), "peak_bytes"
// (resident, after two runs), "first_call_seconds", "version" and perhaps "work".
//
// Each line of input, "WARM_UP DURATION" in seconds, is then a round. The answer is a line with the
// median seconds of a call, or of the whole mix. On failure the runner writes the reason to
// standard error, and exits.
#include <fmt/format.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include <tenon/npy.hpp>
#include <tenon/tools/timing.hpp>

#include "engine.hpp"

namespace tenon::bench {
namespace {

using nlohmann::json;
using tools::Seconds;
using tools::Stopwatch;

/// Long enough that reading the clock adds about 0.1% to a sample, whichever engine it times.
constexpr Seconds shortest_sample{25e-6};

/// A lone call must be bound already. A mix pays for binding each of its calls.
Seconds time_batch(Engine& engine, std::span<Call> mix, std::int64_t repeats) {
  const Stopwatch stopwatch;
  if (mix.size() == 1) {
    for (std::int64_t done = 0; done < repeats; ++done) engine.run();
    return stopwatch.elapsed();
  }
  for (std::int64_t done = 0; done < repeats; ++done) {
    for (Call& call : mix) {
      engine.bind(call);
      engine.run();
    }
  }
  return stopwatch.elapsed();
}

/// The warm-up refills the caches, wakes the engine's threads, and finds the size of a batch.
Seconds time_round(Engine& engine, std::span<Call> mix, Seconds warm_up, Seconds duration) {
  tools::Histogram samples;
  std::int64_t repeats = 1;
  const Stopwatch warming;
  do {
    if (time_batch(engine, mix, repeats) < shortest_sample) repeats *= 2;
  } while (warming.elapsed() < warm_up);

  const Stopwatch measuring;
  do {
    samples.add(time_batch(engine, mix, repeats));
  } while (measuring.elapsed() < duration);
  return samples.quantile(0.5) / repeats;
}

Call read_call(const json& files) {
  Call call;
  for (const auto& [name, file] : files.items()) call.inputs[name] = load_npy(file);
  return call;
}

Job read_job(const json& request) {
  Job job{.model = request.at("model"),
          .threads = request.at("threads"),
          .dimensions = request.at("dimensions"),
          .fixes_sizes = request.value("fixes_sizes", false),
          .cache_folder = request.value("cache", ""),
          .calls = {read_call(request.at("inputs"))}};
  for (const json& files : request.value("further_inputs", json::array())) {
    job.calls.push_back(read_call(files));
  }
  return job;
}

json first_call(Engine& engine, std::span<Call> mix, const std::filesystem::path& folder) {
  engine.bind(mix.front());
  json answer{{"first_call_seconds", time_batch(engine, mix, 1).count()},
              {"peak_bytes", tools::peak_resident_bytes()},
              {"version", engine.version()},
              {"outputs", json::array()}};
  for (const Tensor& output : mix | std::views::transform(&Call::outputs) | std::views::join) {
    const auto file = folder / fmt::format("output_{}.npy", answer["outputs"].size());
    save_npy(file, output);
    answer["outputs"].push_back(file);
  }
  if (const std::optional<Work> work = engine.work()) {
    answer["work"] = {{"operations", work->operations},
                      {"f64_operations", work->f64_operations},
                      {"bytes", work->bytes}};
  }
  return answer;
}

void serve(const json& request) {
  Job job = read_job(request);
  const Stopwatch starting;
  const std::unique_ptr<Engine> engine = load(job);
  engine->allocate_outputs(job.calls.front());
  const Seconds first_result = starting.elapsed();
  const std::map<std::string, int> feedback = request.value("feedback", json::object());
  for (auto&& [previous, call] : job.calls | std::views::pairwise) {
    for (const auto& [name, output] : feedback) call.inputs.at(name) = previous.outputs.at(output);
    engine->allocate_outputs(call);
  }

  json answer = first_call(*engine, job.calls, request.at("folder"));
  answer["first_result_seconds"] = first_result.count();
  std::cout << answer << '\n' << std::flush;
  for (double warm_up = 0, duration = 0; std::cin >> warm_up >> duration;) {
    const Seconds median = time_round(*engine, job.calls, Seconds(warm_up), Seconds(duration));
    std::cout << median.count() << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace tenon::bench

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("a runner takes one job, from ./dev bench");
  tenon::bench::serve(nlohmann::json::parse(arguments[1]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
