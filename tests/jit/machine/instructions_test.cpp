#include <ranges>
#include <string>
#include <string_view>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "harness.hpp"

namespace tenon::jit::testing {
namespace {

using Operation = ScalarOperation;

/// The instructions on 512-bit registers, less those that only load, store or copy.
int count_vector_arithmetic(const std::string& text) {
  int count = 0;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part);
    const bool is_move =
        line.contains("vmov") || line.contains("broadcast") || line.contains("xor\t");
    if (line.contains("%zmm") && !is_move) ++count;
  }
  return count;
}

TEST_CASE("The common f32 functions keep to their instruction budgets with AVX-512") {
  if (!host_target().has_avx512) SKIP("this CPU lacks AVX-512");
  const auto [operation, budget] = GENERATE(table<Operation, int>({{Operation::exp, 10},
                                                                   {Operation::log, 11},
                                                                   {Operation::sigmoid, 12},
                                                                   {Operation::erf, 14},
                                                                   {Operation::tanh, 14}}));
  const std::string text =
      loop_assembly({.operation = operation, .from = f32, .batch = 1}, InstructionSet::native);
  INFO(text);
  CHECK(count_vector_arithmetic(text) <= budget);
}

TEST_CASE("A clip against a constant is one instruction with AVX-512") {
  if (!host_target().has_avx512) SKIP("this CPU lacks AVX-512");
  const Loop loop{.operation = GENERATE(Operation::minimum, Operation::maximum),
                  .from = f32,
                  .batch = 1,
                  .constant = GENERATE(0.0, 6.0)};
  const std::string text = loop_assembly(loop, InstructionSet::native);
  INFO(text);
  CHECK(count_vector_arithmetic(text) == 1);
}

TEST_CASE("The baseline rounds without the C library or newer instructions") {
  const Operation operation = GENERATE(Operation::floor, Operation::ceil, Operation::round);
  const std::string text = loop_assembly({operation, f32}, InstructionSet::baseline);
  INFO(text);
  CHECK_FALSE(text.contains("call"));
  CHECK_FALSE(text.contains("roundps"));
}

TEST_CASE("A cap keeps wider registers out of the code") {
  const Loop loop{Operation::exp, f32};
  CHECK_FALSE(loop_assembly(loop, InstructionSet::avx2).contains("%zmm"));
  CHECK_FALSE(loop_assembly(loop, InstructionSet::baseline).contains("%ymm"));
  CHECK(host_target(InstructionSet::baseline).vector_bytes == 16);
  CHECK(host_target(InstructionSet::avx2).vector_bytes <= std::min(32, host_target().vector_bytes));
}

}  // namespace
}  // namespace tenon::jit::testing
