#include "team.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/random.hpp>

#include "hazards.hpp"

namespace tenon::runtime {
namespace {

struct Tally {
  std::atomic<std::int64_t> tasks;
  std::atomic<std::int64_t> sum_of_numbers;
  std::atomic<bool> came_early;
};

/// Its parameters: how many tasks must be done before it, and the fault to give.
std::int32_t count_tasks(std::byte* const* buffers, const std::int64_t* parameters,
                         std::int64_t begin, std::int64_t end, std::byte* /*scratch*/) {
  Tally& tally = *reinterpret_cast<Tally*>(buffers[0]);
  if (tally.tasks < parameters[0]) tally.came_early = true;
  for (std::int64_t task = begin; task < end; ++task) tally.sum_of_numbers += task;
  tally.tasks += end - begin;
  return static_cast<std::int32_t>(parameters[1]);
}

}  // namespace

TEST_CASE("a team runs each task once and in order, however many of its members come") {
  const int size = GENERATE(1, 2, 3, 8, 64);
  const int threads = GENERATE(1, 2, 8);
  const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, threads);
  Tally tally{};
  const std::array arguments{reinterpret_cast<std::byte*>(&tally)};
  const KernelCall call{.faults = {"first", "second"}};

  test::Random random(size);
  std::vector<ReadyKernel> kernels;
  std::int64_t tasks = 0;
  std::int64_t earlier_tasks = 0;
  std::int64_t sum_of_numbers = 0;
  for (int number = 0; number < 40; ++number) {
    const bool waits = random.integer(0, 2) > 0;
    if (waits) earlier_tasks = tasks;
    const std::int64_t count =
        random.integer(0, 2) == 0 ? random.integer(0, 2) : random.integer(3, 300);
    kernels.push_back({count_tasks,
                       &call,
                       arguments.data(),
                       {earlier_tasks, 0},
                       count,
                       std::int64_t{1} << random.integer(8, 24),
                       waits});
    tasks += count;
    sum_of_numbers += count * (count - 1) / 2;
  }

  Team team(kernels, size);
  tbb::task_arena arena(threads);
  const auto run = [&] {
    tally.tasks = tally.sum_of_numbers = 0;
    arena.execute([&] { team.run(nullptr, 0); });
  };
  ReadyKernel& failing = *std::ranges::max_element(kernels, {}, &ReadyKernel::tasks);
  for (int round = 0; round < 10; ++round) {
    failing.parameters[1] = 2;
    CHECK_THROWS_WITH(run(), "second");
    failing.parameters[1] = 0;
    run();
    CHECK(tally.tasks == tasks);
    CHECK(tally.sum_of_numbers == sum_of_numbers);
  }
  CHECK_FALSE(tally.came_early);
}

TEST_CASE("independent kernels that cannot be split still call for a team") {
  std::vector<ReadyKernel> kernels(3, {.tasks = 1, .cycles = 1'000'000});
  CHECK(team_size(kernels, 8) == 1);
  kernels[2].waits = false;
  CHECK(team_size(kernels, 8) == 2);
}

TEST_CASE("a step waits only for those whose memory it meets") {
  // An input, then three buffers in the arena, of which the last lies over the first.
  const std::array<Footprint, 4> footprints{{{}, {0, 0, 128}, {0, 128, 256}, {0, 64, 128}}};
  const auto waits = [&](const Step& first, const Step& second) {
    Hazards hazards(footprints);
    hazards.must_wait(first);
    return hazards.must_wait(second);
  };
  CHECK_FALSE(waits({.reads = {0}, .writes = {1}}, {.reads = {0}, .writes = {2}}));
  CHECK(waits({.reads = {0}, .writes = {1}}, {.reads = {1}, .writes = {2}}));
  CHECK(waits({.reads = {1}, .writes = {2}}, {.reads = {0}, .writes = {3}}));
  CHECK(waits({.reads = {0}, .writes = {1}}, {.reads = {0}, .writes = {3}}));
}

}  // namespace tenon::runtime
