// What Tenon does to its process. Each of these is hidden, and runs in a process of its own.
#include <unistd.h>

#include <fstream>
#include <thread>

#include <support/folder.hpp>

#include "models.hpp"

namespace tenon::test {
namespace {

namespace fs = std::filesystem;

std::int64_t thread_count() {
  return std::distance(fs::directory_iterator("/proc/self/task"), {});
}

/// The nanoseconds for which the other threads have been on a CPU.
std::int64_t others_activity() {
  std::int64_t total = 0;
  for (const fs::path& task : fs::directory_iterator("/proc/self/task")) {
    if (task.filename() == std::to_string(gettid())) continue;
    const clockid_t clock = ~std::stoi(task.filename()) * 8 + 6;  // As pthread_getcpuclockid.
    timespec time{};
    REQUIRE(clock_gettime(clock, &time) == 0);
    total += time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }
  return total;
}

std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

/// How far resident memory grows after the first fifth of the rounds.
std::int64_t growth(int rounds, const std::function<void(int)>& work) {
  std::int64_t early = 0;
  for (int round = 0; round < rounds; ++round) {
    work(round);
    if (round == rounds / 5) early = resident_bytes();
  }
  return resident_bytes() - early;
}

TEST_CASE("one thread means that none is started", "[.one-thread]") {
  const Folder folder;
  const Graph graph = encoder();
  const Tensors inputs = Random(1).inputs(graph, {{"n", 500}});
  for (const Kernels kernels : {Kernels::llvm, Kernels::onednn, Kernels::onednn}) {
    Context(compile(graph, {.threads = 1, .kernels = kernels, .cache_folder = folder / "cache"}))
        .run(inputs);
  }
  Context(compile(graph, {.realtime = true})).run(inputs);
  CHECK(thread_count() == 1);
}

TEST_CASE("idle threads do nothing", "[.idle]") {
  if (std::thread::hardware_concurrency() < 2) SKIP("there is one core");
  const Graph graph = encoder();
  Context context(compile(graph, {.threads = 2}));
  context.run(Random(1).inputs(graph, {{"n", 500}}));
  REQUIRE(others_activity() > 0);
  // A busy machine may be slow to let them go to sleep, but then they stay there.
  bool is_still = false;
  for (int attempt = 0; attempt < 20 && !is_still; ++attempt) {
    const std::int64_t before = others_activity();
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    is_still = others_activity() == before;
  }
  CHECK(is_still);
}

TEST_CASE("resident memory stays flat over 10,000 random shapes", "[.shapes]") {
  Graph graph;
  const Value x = graph.input("x", f32, {"batch", "n", 16});
  const Value mixed = matmul(softmax(matmul(x, swap_axes(x, 1, 2))), x);
  graph.output("y", mixed - mean(mixed, {0, 1}));
  graph.output("places", nonzero(x > 2));
  Context context(compile(graph, {.threads = 2}));
  Random random(1);
  const Tensor values = random.tensor(f32, {20, 100, 16});
  const auto run = [&](int) {
    const Extents extents{random.integer(1, 20), random.integer(1, 100), 16};
    context.run({{"x", Tensor::borrow({f32, extents, values.data(), false})}});
  };
  CHECK(growth(10'000, run) < 2 << 20);
}

TEST_CASE("resident memory stays flat over 1,000 programs", "[.programs]") {
  const auto cycle = [](int round) {
    Graph graph;
    const Value x = graph.input("x", f32, {"n", 32});
    const Value weights = graph.constant(Random(round).tensor(f32, {32, 1 + round % 61}));
    graph.output("y", relu(matmul(x, weights) + round));
    Context(compile(graph, {.threads = 2})).run({{"x", counting({500, 32})}});
  };
  CHECK(growth(1'000, cycle) < 2 << 20);
}

}  // namespace
}  // namespace tenon::test
