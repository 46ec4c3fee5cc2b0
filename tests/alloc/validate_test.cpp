#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <limits>
#include <random>

#include <tenon/alloc/validate.hpp>

namespace tenon::alloc {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string judge_plan(const std::vector<Request>& requests, const Plan& candidate) {
  return find_fault(requests, candidate).value_or("sound");
}

std::string judge_liveness(const std::vector<StepUse>& steps, const Liveness& liveness,
                           const std::vector<int>& kept = {}) {
  return find_fault(steps, kept, liveness).value_or("sound");
}

bool any_pair_collides(std::span<const Request> requests, std::span<const std::int64_t> offsets) {
  for (std::size_t first = 0; first < requests.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      const Request& left = requests[first];
      const Request& right = requests[second];
      if (std::max(left.lifetime.begin, right.lifetime.begin) <
              std::min(left.lifetime.end, right.lifetime.end) &&
          std::max(offsets[first], offsets[second]) <
              std::min(offsets[first] + left.bytes, offsets[second] + right.bytes)) {
        return true;
      }
    }
  }
  return false;
}

TEST_CASE("faults planted in a plan are found") {
  const std::vector<Request> requests{{{0, 2}, 129}, {{1, 3}, 64}, {{2, 4}, 64}};
  CHECK(judge_plan(requests, {{0, 192, 0}, 256}) == "sound");
  CHECK(judge_plan(requests, {{0, 128, 0}, 256}) ==
        "requests 0 at [0, 129) and 1 at [128, 192) overlap at step 1");
  CHECK_THAT(judge_plan(requests, {{0, 192, 192}, 256}), ContainsSubstring("overlap at step 2"));
  CHECK_THAT(judge_plan(requests, {{0, 192, 8}, 256}), ContainsSubstring("not aligned"));
  CHECK_THAT(judge_plan(requests, {{0, 192, 0}, 255}), ContainsSubstring("outside the arena"));
  CHECK_THAT(judge_plan(requests, {{0, 192, -64}, 256}), ContainsSubstring("outside the arena"));
  CHECK_THAT(judge_plan(requests, {{0, 192}, 256}), ContainsSubstring("2 offsets for 3 requests"));
  constexpr std::int64_t wraps = std::numeric_limits<std::int64_t>::max() - 63;
  CHECK_THAT(judge_plan(requests, {{wraps, 192, 0}, 256}), ContainsSubstring("outside the arena"));
}

TEST_CASE("the sweep agrees with a check of every pair") {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  int collision_count = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    CAPTURE(trial);
    std::vector<Request> requests;
    Plan candidate{.bytes = 32};
    for (int index = 0; index < 8; ++index) {
      const int begin = below(8);
      requests.push_back({{begin, begin + below(5)}, below(8)});
      candidate.offsets.push_back(below(24));
    }
    const bool collides = any_pair_collides(requests, candidate.offsets);
    REQUIRE(find_fault(requests, candidate, 1).has_value() == collides);
    collision_count += collides ? 1 : 0;
  }
  CHECK(collision_count > 400);
  CHECK(collision_count < 1600);
}

TEST_CASE("faults planted in lifetimes are found") {
  const std::vector<StepUse> steps{{{}, {0}}, {{0}, {1}}, {{1}, {}}};
  const auto outside = ContainsSubstring("outside its slot's lifetime");
  CHECK(judge_liveness(steps, {{0, 1}, {{0, 2}, {1, 3}}}) == "sound");
  CHECK_THAT(judge_liveness(steps, {{0, 1}, {{0, 1}, {1, 3}}}), outside);
  CHECK_THAT(judge_liveness(steps, {{0, 1}, {{0, 2}, {2, 3}}}), outside);
  CHECK_THAT(judge_liveness(steps, {{0, 1}, {{0, 2}, {1, 3}}}, {0}), outside);
  CHECK_THAT(judge_liveness({{}, {{0}, {}}}, {{0}, {{1, 2}}}), outside);
  CHECK_THAT(judge_liveness(steps, {{0, -1}, {{0, 2}}}), ContainsSubstring("has no slot"));
  CHECK_THAT(judge_liveness(steps, {{0, 1}, {{0, 2}}}), ContainsSubstring("has no slot"));
  CHECK_THAT(judge_liveness(steps, {{0}, {{0, 2}}}), ContainsSubstring("has no slot"));
}

TEST_CASE("unsound sharing of a slot is found") {
  const Liveness shared{{0, 0}, {{0, 3}}};
  const StepUse first{{}, {0}};
  const StepUse overwrite{{0}, {1}, {{1, 0}}};
  const auto lost = ContainsSubstring("needs buffer 0, but its slot holds buffer 1");
  CHECK(judge_liveness({first, overwrite, {{1}, {}}}, shared, {1}) == "sound");
  CHECK_THAT(judge_liveness({first, overwrite, {{0}, {}}}, shared), lost);
  CHECK_THAT(judge_liveness({first, {{}, {1}}, first}, shared), lost);
  CHECK_THAT(judge_liveness({{{0}, {}}, {{1}, {}}}, shared), lost);
  CHECK_THAT(judge_liveness({first, overwrite}, shared, {0}), ContainsSubstring("kept buffer 0"));
  CHECK_THAT(judge_liveness({first, {{0}, {1}}}, shared), ContainsSubstring("did not offer"));
  CHECK_THAT(judge_liveness({{{}, {0, 1}}}, shared), ContainsSubstring("writes both"));
}

}  // namespace
}  // namespace tenon::alloc
