#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "harness.hpp"

namespace tenon::jit::testing {
namespace {

using Operation = ScalarOperation;

/// Halves have no arithmetic, and their casts have a test of their own.
void dispatch_built_in(ElementType type, const auto& function) {
  dispatch(type, [&]<class T>(T element) {
    if constexpr (std::is_arithmetic_v<T>) function(element);
  });
}

template <class T>
T integer_power(T base, T exponent) {
  if (std::cmp_less(exponent, 0) && base != 1 && !std::cmp_equal(base, -1)) return 0;
  std::uint64_t product = 1;
  for (int bit = 63; bit >= 0; --bit) {
    product *= product;
    if ((static_cast<std::uint64_t>(exponent) >> bit & 1) != 0) product *= base;
  }
  return static_cast<T>(product);
}

template <std::integral T>
T expected_arithmetic(Operation operation, T a, T b) {
  // Unsigned 64-bit arithmetic wraps, and its low bits are those of any narrower type.
  const auto x = static_cast<std::uint64_t>(+a);
  const auto y = static_cast<std::uint64_t>(+b);
  const bool shifts_out = y >= 8 * sizeof(T);
  const bool by_minus_one = std::cmp_equal(b, -1);
  switch (operation) {
    case Operation::negate: return -x;
    case Operation::absolute: return std::cmp_less(a, 0) ? -x : x;
    case Operation::add: return x + y;
    case Operation::subtract: return x - y;
    case Operation::multiply: return x * y;
    case Operation::divide: return b == 0 || by_minus_one ? x * y : a / b;
    case Operation::remainder: return b == 0 || by_minus_one ? 0 : a % b;
    case Operation::power: return integer_power(a, b);
    case Operation::bit_and: return x & y;
    case Operation::bit_or: return x | y;
    case Operation::bit_xor: return x ^ y;
    case Operation::bit_not: return ~x;
    case Operation::shift_left: return shifts_out ? 0 : x << y;
    case Operation::shift_right: return shifts_out ? -T{std::cmp_less(a, 0)} : a >> y;
    default: FAIL("no reference"); return 0;
  }
}

template <std::floating_point T>
T expected_arithmetic(Operation operation, T a, T b) {
  switch (operation) {
    case Operation::negate: return -a;
    case Operation::absolute: return std::abs(a);
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::multiply: return a * b;
    case Operation::divide: return a / b;
    case Operation::remainder: return std::fmod(a, b);
    case Operation::floor: return std::floor(a);
    case Operation::ceil: return std::ceil(a);
    case Operation::round: return std::nearbyint(a);
    case Operation::sqrt: return std::sqrt(a);
    default: FAIL("no reference"); return 0;
  }
}

/// The result in the operands' type, in which a comparison gives 0 or 1.
template <class T>
T expected(Operation operation, T a, T b) {
  switch (operation) {
    case Operation::minimum: return std::isnan(b) ? b : std::min(a, b);
    case Operation::maximum: return std::isnan(b) ? b : std::max(a, b);
    case Operation::equal: return a == b;
    case Operation::less: return a < b;
    case Operation::less_equal: return a <= b;
    default: return expected_arithmetic(operation, a, b);
  }
}

template <class To, class From>
To expected_cast(From value) {
  if constexpr (std::floating_point<From> && is_integer(element_type_of<To>)) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

/// Whether `operation` has one right answer on `type`, and a test in `check`.
bool is_exact(Operation operation, ElementType type) {
  const bool is_transcendental = (operation >= Operation::exp && operation <= Operation::sigmoid) ||
                                 (operation == Operation::power && is_float(type));
  return accepts(operation, type) && !is_transcendental && operation > Operation::select;
}

template <class T>
void check(const Loop& loop, const Bytes& result, const std::vector<T>& a,
           const std::vector<T>& b) {
  const std::vector<T> got = loop.to == boolean ? [&] {
    const auto flags = from_bytes<std::uint8_t>(result);
    return std::vector<T>(flags.begin(), flags.end());
  }()
                                                : from_bytes<T>(result);
  REQUIRE(got.size() == a.size());
  for (std::size_t index = 0; index < a.size(); ++index) {
    T wanted = expected(loop.operation, a[index], b[index]);
    if (loop.from == boolean) wanted = static_cast<T>(static_cast<int>(wanted) & 1);
    if (!same(got[index], wanted)) {
      FAIL(describe(loop) << " of " << +a[index] << " and " << +b[index] << " gave " << +got[index]
                          << ", not " << +wanted);
    }
  }
}

/// Runs `loops`, all on `type`, over every pair of edge values.
void check_on_edges(const std::vector<Loop>& loops, ElementType type, InstructionSet instructions) {
  const CompiledLoops compiled(loops, instructions);
  dispatch_built_in(type, [&]<class T>(T) {
    auto [a, b] = all_pairs(edge_values<T>());
    for (std::size_t index = 0; index < loops.size(); ++index) {
      if (const auto constant = loops[index].constant) {
        std::ranges::fill(b, is_float(type) ? static_cast<T>(*constant)
                                            : static_cast<T>(static_cast<std::int64_t>(*constant)));
      }
      check(loops[index], compiled.run(index, {to_bytes(a), to_bytes(b)}), a, b);
    }
  });
}

TEST_CASE("Exact operations agree with C++ on edge values") {
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  const ElementType type = GENERATE(from_range(element_types));
  CAPTURE(instructions);
  std::vector lane_counts{1,
                          host_target(instructions).vector_bytes / static_cast<int>(size_of(type))};
  if (instructions == InstructionSet::native) lane_counts.insert(lane_counts.end(), {2, 64});
  std::vector<Loop> loops;
  for (int index = 0; index < scalar_operation_count; ++index) {
    const auto operation = static_cast<Operation>(index);
    if (!is_exact(operation, type)) continue;
    for (const int lanes : lane_counts) {
      loops.push_back({.operation = operation, .from = type, .lanes = lanes, .batch = 1});
    }
  }
  check_on_edges(loops, type, instructions);
}

TEST_CASE("Constant operands give the same results as variable ones") {
  const ElementType type = GENERATE(i8, u16, i32, i64, f32, f64);
  std::vector<Loop> loops;
  std::vector<double> constants{0, -1, 3, 4, 100};
  if (is_float(type)) constants.push_back(std::numeric_limits<double>::quiet_NaN());
  for (const Operation operation :
       {Operation::divide, Operation::remainder, Operation::power, Operation::minimum,
        Operation::maximum, Operation::shift_left}) {
    if (!is_exact(operation, type)) continue;
    for (const double constant : constants) {
      loops.push_back({.operation = operation, .from = type, .lanes = 8, .constant = constant});
    }
  }
  check_on_edges(loops, type, InstructionSet::native);
}

template <class T>
void check_near_multiples(InstructionSet instructions) {
  std::mt19937_64 random(1);
  std::vector<T> a;
  std::vector<T> b;
  constexpr int digits = std::numeric_limits<T>::digits;
  for (int index = 0; index < 30'000; ++index) {
    const auto quotient = static_cast<T>(random() >> (63 - random() % (digits + 2)));
    if constexpr (std::floating_point<T>) {
      b.push_back(std::uniform_real_distribution<T>(-4, 4)(random));
      a.push_back(std::nextafter(quotient * b.back(), quotient * b.back() * (index % 3)));
    } else {
      b.push_back(static_cast<T>(random() >> (32 + random() % 32)));
      a.push_back(static_cast<T>(static_cast<std::uint64_t>(quotient) * b.back() + index % 3 - 1));
    }
  }
  const std::vector<Loop> loops{{Operation::divide, element_type_of<T>},
                                {Operation::remainder, element_type_of<T>}};
  const CompiledLoops compiled(loops, instructions);
  for (const std::size_t index : {0, 1}) {
    check(loops[index], compiled.run(index, {to_bytes(a), to_bytes(b)}), a, b);
  }
}

TEST_CASE("Division is exact where the quotient is nearly whole") {
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  CAPTURE(instructions);
  check_near_multiples<std::int32_t>(instructions);
  check_near_multiples<std::uint32_t>(instructions);
  check_near_multiples<float>(instructions);
  check_near_multiples<double>(instructions);
}

template <class From, class To>
void check_cast(const CompiledLoops& compiled, std::size_t index) {
  const auto values = edge_values<From>();
  const auto got = from_bytes<Stored<To>>(compiled.run(index, {to_bytes(values)}));
  REQUIRE(got.size() == values.size());
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!same<Stored<To>>(got[at], expected_cast<To>(values[at]))) {
      FAIL("the cast of " << +values[at] << " gave " << +got[at]);
    }
  }
}

TEST_CASE("Casts wrap integers and saturate floats") {
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  std::vector<Loop> loops;
  for (const ElementType from : element_types) {
    for (const ElementType to : element_types) {
      loops.push_back({Operation::cast, from, to, 8, 1});
      if (is_float(from)) loops.push_back({Operation::cast, from, to, 1, 1});
    }
  }
  const CompiledLoops compiled(loops, instructions);
  for (std::size_t index = 0; index < loops.size(); ++index) {
    CAPTURE(instructions, describe(loops[index]));
    dispatch_built_in(loops[index].from, [&]<class From>(From) {
      dispatch_built_in(loops[index].to,
                        [&]<class To>(To) { check_cast<From, To>(compiled, index); });
    });
  }
}

TEST_CASE("Select copies the bits of the chosen operand") {
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  const ElementType type = GENERATE(from_range(element_types));
  const CompiledLoops compiled({{Operation::select, type}}, instructions);
  dispatch_built_in(type, [&]<class T>(T) {
    const auto [a, b] = all_pairs(edge_values<T>());
    std::vector<std::uint8_t> condition(a.size());
    auto wanted = b;
    for (std::size_t index = 1; index < a.size(); index += 3) {
      condition[index] = 1;
      wanted[index] = a[index];
    }
    CHECK(compiled.run(0, {to_bytes(condition), to_bytes(a), to_bytes(b)}) == to_bytes(wanted));
  });
}

}  // namespace
}  // namespace tenon::jit::testing
