#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>

#include <tenon/alloc/plan.hpp>
#include <tenon/alloc/validate.hpp>

namespace tenon::alloc {
namespace {

using Requests = std::vector<Request>;
using Offsets = std::vector<std::int64_t>;

Plan checked_plan(const Requests& requests, std::int64_t alignment = 64,
                  const Budget& budget = {}) {
  Plan result = plan(requests, alignment, budget);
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

/// A full arena of 2^20 bytes, whose largest piece is cut at random until there are `count`.
Requests cut_rectangle(std::mt19937& random, int count) {
  const auto steps = [](const Request& piece) { return piece.lifetime.end - piece.lifetime.begin; };
  Requests pieces{{{0, 1000}, 1 << 20}};
  while (std::ssize(pieces) < count) {
    Request& piece = *std::ranges::max_element(
        pieces, {}, [&](const Request& other) { return other.bytes * steps(other); });
    Request rest = piece;
    if (random() % 2 == 0) {
      rest.lifetime.begin += static_cast<int>(random() % steps(piece));
      piece.lifetime.end = rest.lifetime.begin;
    } else {
      rest.bytes = static_cast<std::int64_t>(random() % piece.bytes);
      piece.bytes -= rest.bytes;
    }
    pieces.push_back(rest);
  }
  return pieces;
}

/// Some best plan is what stacking the requests in some order gives, so this tries every order.
std::int64_t smallest_arena(const Requests& requests, int step_count) {
  std::vector<int> order(requests.size());
  std::ranges::iota(order, 0);
  std::int64_t smallest = std::numeric_limits<std::int64_t>::max();
  do {
    Offsets heights(step_count);
    for (const int index : order) {
      const auto [lifetime, bytes] = requests[index];
      const auto under = std::span(heights).subspan(lifetime.begin, lifetime.end - lifetime.begin);
      std::ranges::fill(under, std::ranges::max(under) + bytes);
    }
    smallest = std::min(smallest, std::ranges::max(heights));
  } while (std::ranges::next_permutation(order).found);
  return smallest;
}

TEST_CASE("requests share space only if they are never live together") {
  CHECK(checked_plan({{{0, 1}, 64}, {{1, 2}, 64}}).offsets == Offsets{0, 0});
  CHECK(checked_plan({{{0, 2}, 64}, {{1, 3}, 64}, {{2, 4}, 64}}).bytes == 128);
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

TEST_CASE("the search packs a cut rectangle, and more effort never does worse") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Requests pieces = cut_rectangle(random, 300);
    const Plan greedy = checked_plan(pieces, 1, {.effort = 0});
    const Plan quick = checked_plan(pieces, 1);
    const Plan thorough = checked_plan(pieces, 1, {thorough_effort});
    CHECK(greedy.bytes > (1 << 20) * 1.05);
    CHECK(quick.bytes <= greedy.bytes);
    CHECK(thorough.bytes <= quick.bytes);
    CHECK(thorough.bytes <= (1 << 20) * 1.01);
    CHECK(plan(pieces, 1, {thorough_effort}).offsets == thorough.offsets);
  }
}

TEST_CASE("the search finds the best plan of a small problem") {
  constexpr int step_count = 6;
  std::mt19937 random(1);
  for (int searched = 0; searched < 100;) {
    Requests requests;
    for (int index = 0; index < 8; ++index) {
      const auto begin = static_cast<int>(random() % step_count);
      const int end = std::min(step_count, begin + 1 + static_cast<int>(random() % 3));
      requests.push_back({{begin, end}, 1 + static_cast<std::int64_t>(random() % 5)});
    }
    if (plan(requests, 1, {.effort = 0}).bytes == lower_bound(requests, 1)) continue;
    ++searched;
    REQUIRE(checked_plan(requests, 1).bytes == smallest_arena(requests, step_count));
  }
}

TEST_CASE("the search ends by itself if the bound cannot be met") {
  // Every step is full. Each block of 2 takes a half, so the longest of 1 would have to share its
  // own half with two others at step 2.
  const Requests requests{{{0, 1}, 2}, {{0, 2}, 2}, {{1, 4}, 1}, {{1, 3}, 1},
                          {{2, 3}, 1}, {{2, 4}, 1}, {{3, 5}, 2}, {{4, 5}, 2}};
  CHECK(lower_bound(requests, 1) == 4);
  CHECK(smallest_arena(requests, 5) == 5);
  CHECK(checked_plan(requests, 1, {std::numeric_limits<std::int64_t>::max()}).bytes == 5);
}

TEST_CASE("the caller can stop the search, and is not asked if there is none") {
  int questions = 0;
  const Budget budget{thorough_effort, [&] { return ++questions > 0; }};
  checked_plan({{{0, 2}, 64}, {{1, 3}, 64}}, 1, budget);
  CHECK(questions == 0);
  std::mt19937 random(1);
  const Requests pieces = cut_rectangle(random, 300);
  CHECK(checked_plan(pieces, 1, budget).offsets == plan(pieces, 1, {.effort = 0}).offsets);
  CHECK(questions == 1);
}

TEST_CASE("a hundred thousand requests are planned") {
  std::mt19937 random(1);
  for (const int long_one_in : {1000, 20}) {
    const Requests scattered = random_requests(random, 100'000, long_one_in);
    CHECK(checked_plan(scattered).bytes <= lower_bound(scattered) * 11 / 10);
  }
  const Requests crowded(100'000, {{0, 1}, 64});
  CHECK(checked_plan(crowded).bytes == 6'400'000);
}

}  // namespace
}  // namespace tenon::alloc
