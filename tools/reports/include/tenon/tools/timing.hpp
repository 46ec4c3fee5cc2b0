// Times a call many times over, in constant memory.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <functional>
#include <thread>
#include <vector>

namespace tenon::tools {

using Seconds = std::chrono::duration<double>;

class Stopwatch {
 public:
  Seconds elapsed() const { return Clock::now() - start_; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Times from a nanosecond to two hours, each kept to within 0.05%. Adding one never allocates, so
/// a long measurement disturbs neither the count of allocations nor the peak of memory.
class Histogram {
 public:
  Histogram();

  void add(Seconds time);
  std::int64_t count() const { return count_; }
  /// The least time that this fraction of the samples, and at least one, do not exceed.
  Seconds quantile(double fraction) const;

 private:
  std::vector<std::int64_t> buckets_;
  std::int64_t count_ = 0;
};

struct TimingOptions {
  /// How long to measure, after a tenth of that to warm up. At least one call is measured.
  Seconds duration{1};
  /// A sleep before each call, which is not timed.
  Seconds spacing{};
  /// Gives the number of heap allocations that the process has made so far.
  std::function<std::int64_t()> count_allocations = [] { return 0; };
};

struct Timing {
  /// Of one call. A sample is the mean of `calls_per_sample` calls, with the clock's cost left in.
  Histogram samples;
  std::int64_t calls_per_sample = 1;
  Seconds mean{};
  /// Of all threads, spinning and the timing loop included.
  Seconds cpu_per_call{};
  double allocations_per_call = 0;

  std::int64_t calls() const { return samples.count() * calls_per_sample; }
};

/// The most memory that this process has had resident so far.
std::int64_t peak_resident_bytes();

/// How many calls of about this length make a sample. Reading the clock takes some 30 ns, so calls
/// of under a microsecond are timed in batches.
std::int64_t batch_size(Seconds call);

/// A template, so that nothing stands between the clock and the call.
template <class Call>
Timing time_calls(const Call& call, const TimingOptions& options) {
  const auto time_batch = [&](std::int64_t calls) {
    const Stopwatch stopwatch;
    for (std::int64_t done = 0; done < calls; ++done) call();
    return stopwatch.elapsed() / calls;
  };
  Seconds fastest = Seconds::max();
  const Stopwatch warming;
  do {
    fastest = std::min(fastest, time_batch(1));
  } while (warming.elapsed() < options.duration / 10);

  const bool is_spaced = options.spacing > Seconds::zero();
  Timing timing{.calls_per_sample = is_spaced ? 1 : batch_size(fastest)};
  Seconds total{};
  const std::int64_t allocations_before = options.count_allocations();
  const std::clock_t cpu_before = std::clock();
  const Stopwatch measuring;
  do {
    if (is_spaced) std::this_thread::sleep_for(options.spacing);
    const Seconds sample = time_batch(timing.calls_per_sample);
    timing.samples.add(sample);
    total += sample;
  } while (measuring.elapsed() < options.duration);

  const double calls = timing.calls();
  timing.cpu_per_call = Seconds(std::clock() - cpu_before) / CLOCKS_PER_SEC / calls;
  timing.allocations_per_call = (options.count_allocations() - allocations_before) / calls;
  timing.mean = total / timing.samples.count();
  return timing;
}

}  // namespace tenon::tools
