// Measures the limits of the cores that the process may use, with a thread pinned to each.
//
//   tenon-probe arithmetic         f32 operations a second, a multiply-add counting as two
//   tenon-probe bandwidth BYTES    bytes read a second, from a working set of this size in all
//   tenon-probe round-trip         seconds for a cache line to go between two cores and back
#include <fmt/format.h>
#include <sched.h>

#include <atomic>
#include <barrier>
#include <cstring>
#include <thread>

#include <tenon/tensor.hpp>
#include <tenon/tools/timing.hpp>

namespace tenon::bench {
namespace {

using tools::Seconds;
using tools::Stopwatch;

/// The widest vector that this CPU has.
using Vector [[gnu::vector_size(__BIGGEST_ALIGNMENT__)]] = float;

/// Makes the compiler compute the vectors, and forget what it knows of them and of memory.
void keep(std::span<Vector> vectors) {
  for (Vector& vector : vectors) asm volatile("" : "+x"(vector) : : "memory");
}

std::vector<int> allowed_cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

void pin_this_thread(int core) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  sched_setaffinity(0, sizeof only, &only);
}

/// The shortest of some trials, in each of which all the cores do `work(index of the core)`.
/// A limit is the best that the machine can do, so this is no median.
template <class Work>
Seconds best_time(std::span<const int> cores, int trials, const Work& work) {
  Seconds best = Seconds::max();
  Stopwatch stopwatch;
  const auto count = std::ssize(cores);
  std::barrier start(count, [&]() noexcept { stopwatch = {}; });
  std::barrier finish(count, [&]() noexcept { best = std::min(best, stopwatch.elapsed()); });
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      pin_this_thread(cores[index]);
      for (int trial = 0; trial < trials; ++trial) {
        start.arrive_and_wait();
        work(index);
        finish.arrive_and_wait();
      }
    });
  }
  threads.clear();
  return best;
}

double arithmetic(std::span<const int> cores) {
  // Enough independent chains to hide the latency, and few enough for sixteen registers.
  constexpr int chains = 12;
  constexpr int steps = 2'000'000;
  const Seconds time = best_time(cores, 40, [](int) {
    Vector sums[chains]{};
    keep(sums);
    for (int step = 0; step < steps; ++step) {
      for (Vector& sum : sums) sum = sum * 0.5f + 1.0f;
    }
    keep(sums);
  });
  constexpr int lanes = sizeof(Vector) / sizeof(float);
  return 2.0 * lanes * chains * steps * cores.size() / time.count();
}

double bandwidth(std::span<const int> cores, std::int64_t bytes) {
  constexpr int chains = 8;
  constexpr std::int64_t least_read_in_trial = 256 << 20;
  const std::int64_t vectors_each = bytes / sizeof(Vector) / cores.size() / chains * chains;
  if (vectors_each <= 0) throw std::invalid_argument("the working set is too small");
  const std::int64_t bytes_each = vectors_each * sizeof(Vector);
  const std::int64_t passes = std::max<std::int64_t>(1, least_read_in_trial / bytes_each);
  const std::shared_ptr<std::byte> memory = allocate(bytes);
  std::memset(memory.get(), 0, bytes);

  const Seconds time = best_time(cores, 10, [&](int index) {
    const auto* share = reinterpret_cast<const Vector*>(memory.get()) + index * vectors_each;
    Vector sums[chains]{};
    for (std::int64_t pass = 0; pass < passes; ++pass) {
      for (std::int64_t next = 0; next < vectors_each; next += chains) {
        for (int chain = 0; chain < chains; ++chain) sums[chain] += share[next + chain];
      }
    }
    keep(sums);
  });
  return 1.0 * bytes_each * passes * cores.size() / time.count();
}

double round_trip(std::span<const int> cores) {
  if (cores.size() < 2) throw std::invalid_argument("a round trip needs two cores");
  constexpr int trips = 1000;
  alignas(64) std::atomic<int> turn = 0;
  Seconds best = Seconds::max();
  // Trials this short are timed from within, to leave out the waking of the threads.
  best_time(cores.first(2), 3, [&](int index) {
    const Stopwatch stopwatch;
    for (int trip = 0; trip < trips; ++trip) {
      while (turn.load(std::memory_order_acquire) != index) continue;
      turn.store(1 - index, std::memory_order_release);
    }
    if (index == 0) best = std::min(best, stopwatch.elapsed());
  });
  return best.count() / trips;
}

double measure(const std::vector<std::string>& words) {
  const std::vector<int> cores = allowed_cores();
  if (words.size() == 1 && words[0] == "arithmetic") return arithmetic(cores);
  if (words.size() == 2 && words[0] == "bandwidth") return bandwidth(cores, std::stoll(words[1]));
  if (words.size() == 1 && words[0] == "round-trip") return round_trip(cores);
  throw std::invalid_argument("usage: tenon-probe arithmetic | bandwidth BYTES | round-trip");
}

}  // namespace
}  // namespace tenon::bench

int main(int count, char** arguments) try {
  fmt::println("{}", tenon::bench::measure({arguments + 1, arguments + count}));
} catch (const std::exception& error) {
  fmt::println(stderr, "{}", error.what());
  return 2;
}
