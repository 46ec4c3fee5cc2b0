// Keeps one engine and one model alive in a process, and times them on request.
//
// The argument is a JSON object: "model", "threads", "dimensions", "inputs" (a .npy file for each
// name) and "folder". The runner runs the model, saves the outputs in that folder, and writes one
// line of JSON: "outputs" (the files), "first_call_seconds", "version" and perhaps "work".
//
// Each line of input, "WARM_UP DURATION" in seconds, is then a round. The answer is a line with the
// median seconds of a call. On failure the runner writes the reason to standard error, and exits.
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

Seconds time_batch(Engine& engine, std::int64_t calls) {
  const Stopwatch stopwatch;
  for (std::int64_t done = 0; done < calls; ++done) engine.run();
  return stopwatch.elapsed();
}

/// The warm-up refills the caches, wakes the engine's threads, and finds the size of a batch.
Seconds time_round(Engine& engine, Seconds warm_up, Seconds duration) {
  tools::Histogram samples;
  std::int64_t calls = 1;
  const Stopwatch warming;
  do {
    if (time_batch(engine, calls) < shortest_sample) calls *= 2;
  } while (warming.elapsed() < warm_up);

  const Stopwatch measuring;
  do {
    samples.add(time_batch(engine, calls));
  } while (measuring.elapsed() < duration);
  return samples.quantile(0.5) / calls;
}

Job read_job(const json& request) {
  Job job{.model = request.at("model"),
          .threads = request.at("threads"),
          .dimensions = request.at("dimensions")};
  for (const auto& [name, file] : request.at("inputs").items()) job.inputs[name] = load_npy(file);
  return job;
}

json first_call(Engine& engine, const std::filesystem::path& folder) {
  json answer{{"first_call_seconds", time_batch(engine, 1).count()},
              {"version", engine.version()},
              {"outputs", json::array()}};
  for (const Tensor& output : engine.outputs()) {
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
  const std::unique_ptr<Engine> engine = load(job);
  std::cout << first_call(*engine, request.at("folder")) << '\n' << std::flush;
  for (double warm_up = 0, duration = 0; std::cin >> warm_up >> duration;) {
    const Seconds median = time_round(*engine, Seconds(warm_up), Seconds(duration));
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
