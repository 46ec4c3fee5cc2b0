#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <stdexcept>

#include <tenon/alloc/liveness.hpp>
#include <tenon/alloc/validate.hpp>

namespace tenon::alloc {
namespace {

using Slots = std::vector<int>;
using Lifetimes = std::vector<Lifetime>;

Liveness analyse(int buffer_count, const std::vector<StepUse>& steps,
                 const std::vector<int>& kept = {}) {
  Liveness liveness = analyse_liveness(buffer_count, steps, kept);
  REQUIRE(find_fault(steps, kept, liveness).value_or("").empty());
  return liveness;
}

/// Steps that mostly write a new buffer and read recent ones, with offers both sound and unsound.
std::vector<StepUse> random_steps(std::mt19937& random, int buffer_count) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<StepUse> steps;
  for (int next = 1; next < buffer_count;) {
    const auto recent = [&] { return std::max(0, next - 1 - below(4)); };
    StepUse& step = steps.emplace_back();
    for (int count = below(4); count > 0; --count) step.reads.push_back(recent());
    for (int count = 1 + below(2); count > 0 && next < buffer_count; --count) {
      const int result = below(5) == 0 ? recent() : next++;
      step.writes.push_back(result);
      for (const int operand : step.reads) {
        if (below(3) > 0) step.overwrites.push_back({result, operand});
      }
    }
    step.overwrites.push_back({below(buffer_count), below(buffer_count)});
  }
  return steps;
}

TEST_CASE("a buffer lives from its first write to its last use") {
  const Liveness liveness = analyse(4, {{{}, {0}}, {{0}, {1}}, {{1}, {3}}, {{0}, {}}});
  CHECK(liveness.slot_of == Slots{0, 1, -1, 2});
  CHECK(liveness.lifetimes == Lifetimes{{0, 4}, {1, 3}, {2, 3}});
}

TEST_CASE("the parts of a concatenation are one lifetime") {
  const Liveness liveness = analyse(2, {{{}, {0}}, {{}, {1}}, {{1}, {0}}, {{0}, {}}});
  CHECK(liveness.lifetimes == Lifetimes{{0, 4}, {1, 3}});
}

TEST_CASE("a buffer that is read before it is written lives from the start") {
  CHECK(analyse(2, {{{}, {0}}, {{1}, {1}}}).lifetimes == Lifetimes{{0, 1}, {0, 2}});
}

TEST_CASE("a kept buffer lives to the end, unless no step touches it") {
  const Liveness liveness = analyse(3, {{{}, {0}}, {{}, {1}}, {{1}, {}}}, {0, 2});
  CHECK(liveness.slot_of == Slots{0, 1, -1});
  CHECK(liveness.lifetimes == Lifetimes{{0, 3}, {1, 3}});
  CHECK(analyse(1, {}, {0}).slot_of == Slots{-1});
}

TEST_CASE("a chain of overwrites needs one slot") {
  const Liveness liveness =
      analyse(3, {{{}, {0}}, {{0, 0}, {1}, {{1, 0}}}, {{1}, {2}, {{2, 1}}}, {}}, {2});
  CHECK(liveness.slot_of == Slots{0, 0, 0});
  CHECK(liveness.lifetimes == Lifetimes{{0, 4}});
}

TEST_CASE("an overwrite is declined") {
  SECTION("if the operand is read later") {
    CHECK(analyse(2, {{{}, {0}}, {{0}, {1}, {{1, 0}}}, {{0}, {}}}).slot_of == Slots{0, 1});
  }
  SECTION("if the operand is kept") {
    CHECK(analyse(2, {{{}, {0}}, {{0}, {1}, {{1, 0}}}}, {0}).slot_of == Slots{0, 1});
  }
  SECTION("if the step writes the operand too") {
    CHECK(analyse(2, {{{}, {0}}, {{0}, {0, 1}, {{1, 0}}}}).slot_of == Slots{0, 1});
  }
  SECTION("if a part of the result was written earlier") {
    CHECK(analyse(2, {{{}, {0, 1}}, {{0}, {1}, {{1, 0}}}}).slot_of == Slots{0, 1});
  }
  SECTION("if another result took the operand") {
    CHECK(analyse(3, {{{}, {0}}, {{0}, {1, 2}, {{2, 0}, {1, 0}}}}).slot_of == Slots{0, 1, 0});
  }
  SECTION("if the result took another operand") {
    CHECK(analyse(3, {{{}, {0, 1}}, {{0, 1}, {2}, {{2, 1}, {2, 0}}}}).slot_of == Slots{0, 1, 1});
  }
}

TEST_CASE("an unknown buffer is an error") {
  CHECK_THROWS_AS(analyse(1, {{{1}, {}}}), std::out_of_range);
  CHECK_THROWS_AS(analyse(1, {{{}, {-1}}}), std::out_of_range);
  CHECK_THROWS_AS(analyse(1, {{{}, {0}, {{0, 1}}}}), std::out_of_range);
  CHECK_THROWS_AS(analyse(1, {}, {1}), std::out_of_range);
}

TEST_CASE("random steps get sound lifetimes that cannot be shortened") {
  constexpr int buffer_count = 30;
  int overwrite_count = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::vector<StepUse> steps = random_steps(random, buffer_count);
    const std::vector<int> kept{static_cast<int>(random() % buffer_count), buffer_count - 1};
    const Liveness liveness = analyse(buffer_count, steps, kept);
    overwrite_count +=
        buffer_count - std::ranges::count(liveness.slot_of, -1) - std::ssize(liveness.lifetimes);
    for (std::size_t slot = 0; slot < liveness.lifetimes.size(); ++slot) {
      Liveness late = liveness;
      Liveness early = liveness;
      ++late.lifetimes[slot].begin;
      --early.lifetimes[slot].end;
      REQUIRE(find_fault(steps, kept, late));
      REQUIRE(find_fault(steps, kept, early));
    }
  }
  CHECK(overwrite_count > 1000);
}

}  // namespace
}  // namespace tenon::alloc
