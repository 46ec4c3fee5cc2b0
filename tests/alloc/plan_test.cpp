#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <limits>
#include <random>
#include <stdexcept>

#include <tenon/alloc/plan.hpp>
#include <tenon/alloc/validate.hpp>

namespace tenon::alloc {
namespace {

using Requests = std::vector<Request>;
using Offsets = std::vector<std::int64_t>;

Plan checked_plan(const Requests& requests, std::int64_t alignment = 64) {
  Plan result = plan(requests, alignment);
  const std::string fault = find_fault(requests, result, alignment).value_or("");
  INFO(fault);
  REQUIRE(fault.empty());
  return result;
}

/// About one request a step, of which one in `long_one_in` may live for any time.
Requests random_requests(std::mt19937& random, int count, int long_one_in) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Requests requests;
  for (int index = 0; index < count; ++index) {
    const int begin = below(count);
    const int length = below(below(long_one_in) == 0 ? count : 6);
    requests.push_back({{begin, begin + length}, below(1 << below(16))});
  }
  return requests;
}

std::int64_t count_most_live_bytes(const Requests& requests, std::int64_t alignment) {
  std::int64_t most = 0;
  for (const Request& moment : requests) {
    std::int64_t live = 0;
    for (const auto& [lifetime, bytes] : requests) {
      if (lifetime.begin > moment.lifetime.begin || lifetime.end <= moment.lifetime.begin) continue;
      live += (bytes + alignment - 1) / alignment * alignment;
    }
    most = std::max(most, live);
  }
  return most;
}

TEST_CASE("requests share space only if they are never live together") {
  CHECK(checked_plan({{{0, 1}, 64}, {{1, 2}, 64}}).offsets == Offsets{0, 0});
  CHECK(checked_plan({{{0, 2}, 64}, {{1, 3}, 64}, {{2, 4}, 64}}).offsets == Offsets{0, 64, 0});
}

TEST_CASE("sizes are rounded up to the alignment") {
  const Requests requests{{{0, 1}, 1}, {{0, 1}, 65}};
  CHECK(checked_plan(requests).bytes == 192);
  CHECK(checked_plan(requests, 1).bytes == 66);
  CHECK(lower_bound(requests, 4096) == 8192);
}

TEST_CASE("empty requests take no space") {
  CHECK(checked_plan({}).bytes == 0);
  CHECK(checked_plan({{{0, 5}, 0}, {{2, 2}, 1000}}).bytes == 0);
  CHECK(checked_plan({{{0, 5}, 0}, {{0, 5}, 64}}).bytes == 64);
}

TEST_CASE("a request goes into the smallest gap that holds it") {
  // At step 1 the gaps are [0, 50) and [90, 120).
  const Requests requests{{{0, 1}, 50}, {{0, 2}, 40}, {{0, 1}, 30}, {{0, 2}, 20}, {{1, 2}, 10}};
  CHECK(checked_plan(requests, 1).offsets == Offsets{0, 50, 90, 120, 90});
}

TEST_CASE("another order is tried when decreasing size misses the bound") {
  // By size, both ends go to offset 0 and the two in the middle stack above them, up to 7.
  const Requests requests{{{0, 1}, 3}, {{0, 2}, 2}, {{1, 3}, 2}, {{2, 3}, 3}};
  CHECK(lower_bound(requests, 1) == 5);
  CHECK(checked_plan(requests, 1).bytes == 5);
}

TEST_CASE("a chain of layers reaches the bound") {
  std::mt19937 random(1);
  Requests chain;
  for (int step = 0; step < 100; ++step) {
    chain.push_back({{step, step + 2}, static_cast<std::int64_t>(random() % 100'000)});
    REQUIRE(checked_plan(chain).bytes == lower_bound(chain));
  }
}

TEST_CASE("step numbers may be far apart") {
  constexpr int last = std::numeric_limits<int>::max();
  CHECK(checked_plan({{{0, last}, 64}, {{last - 1, last}, 64}, {{5, 6}, 64}}).bytes == 128);
}

TEST_CASE("an arena too large to address is an error") {
  constexpr std::int64_t half = std::int64_t{1} << 62;
  const Requests together{{{0, 2}, half}, {{1, 3}, half}};
  CHECK_THROWS_AS(plan(together), std::overflow_error);
  CHECK_THROWS_AS(lower_bound(together), std::overflow_error);
  CHECK_THROWS_AS(plan(Requests{{{0, 1}, half + (half - 1)}}), std::overflow_error);
  CHECK(checked_plan({{{0, 1}, half}, {{1, 2}, half}}).bytes == half);
}

TEST_CASE("a malformed request is an error") {
  CHECK_THROWS_AS(plan(Requests{{{0, 1}, -1}}), std::invalid_argument);
  CHECK_THROWS_AS(plan(Requests{{{2, 1}, 8}}), std::invalid_argument);
  CHECK_THROWS_AS(plan(Requests{{{-1, 1}, 8}}), std::invalid_argument);
  CHECK_THROWS_AS(plan({}, 0), std::invalid_argument);
  CHECK_THROWS_AS(plan({}, 48), std::invalid_argument);
}

TEST_CASE("random plans are valid, repeatable and near the bound") {
  std::int64_t total_bytes = 0;
  std::int64_t total_bound = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::int64_t alignment = std::int64_t{1} << (seed % 8);
    const Requests requests = random_requests(random, 1 + seed % 200, 1 + seed % 13);
    const Plan result = checked_plan(requests, alignment);
    const std::int64_t bound = lower_bound(requests, alignment);
    REQUIRE(bound == count_most_live_bytes(requests, alignment));
    REQUIRE(result.bytes >= bound);
    REQUIRE(result.bytes % alignment == 0);
    REQUIRE(plan(requests, alignment).offsets == result.offsets);
    total_bytes += result.bytes;
    total_bound += bound;
  }
  CHECK(total_bytes <= total_bound + total_bound / 50);
}

TEST_CASE("a hundred thousand requests are planned") {
  std::mt19937 random(1);
  const Requests scattered = random_requests(random, 100'000, 1000);
  CHECK(checked_plan(scattered).bytes <= lower_bound(scattered) * 11 / 10);
  const Requests crowded(100'000, {{0, 1}, 64});
  CHECK(checked_plan(crowded).bytes == 6'400'000);
}

}  // namespace
}  // namespace tenon::alloc
