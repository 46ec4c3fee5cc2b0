// `tenon bench`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tenon/tools/model.hpp>

namespace tenon::tools {

struct BenchOptions {
  TimingOptions timing;
  std::optional<Sweep> sweep;
  /// Also time each step. The interpreter has none.
  bool profile = false;
};

struct StepProfile {
  StepDescription step;
  Seconds time{};    ///< The median of several runs.
  double share = 0;  ///< Of the sum of all steps' times.
  /// Billions a second. Left out where the amount depends on the data.
  std::optional<double> gigaflops;
  std::optional<double> gigabytes;
};

/// The times for one set of sizes.
struct Measurement {
  Bindings sizes;
  /// Binding the buffers, laying out the arena and running.
  Seconds first_run{};
  Timing steady;
  std::vector<StepProfile> profile;
};

struct Benchmark {
  Engine engine = Engine::jit;
  int threads = 1;
  BenchOptions options;
  Seconds load_time{};
  Seconds compile_time{};
  CacheOutcome cache = CacheOutcome::unused;
  /// One for each size of the sweep, or else just one.
  std::vector<Measurement> measurements;
  /// Of the whole process, loading and compiling included.
  std::int64_t peak_rss_bytes = 0;

  /// From opening the model to the first output, leaving out the making of the inputs.
  Seconds first_result() const { return load_time + compile_time + measurements.front().first_run; }
};

/// Times the model as an application would use it: through the public interface, with the graph
/// released and its own buffers bound.
Benchmark bench_model(const ModelOptions& options, const BenchOptions& bench, Notes& notes);

}  // namespace tenon::tools
