#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include <fmt/format.h>
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "harness.hpp"

namespace tenon::jit::testing {
namespace {

using Operation = ScalarOperation;

constexpr double promised_ulps = 4;

constexpr std::array functions{
    Operation::exp, Operation::expm1, Operation::log, Operation::log1p,   Operation::sin,
    Operation::cos, Operation::tanh,  Operation::erf, Operation::sigmoid, Operation::power};

template <class T>
using Wider = std::conditional_t<std::same_as<T, float>, double, long double>;

template <class T>
T reference(Operation operation, T x, T y) {
  switch (operation) {
    case Operation::exp: return std::exp(x);
    case Operation::expm1: return std::expm1(x);
    case Operation::log: return std::log(x);
    case Operation::log1p: return std::log1p(x);
    case Operation::sin: return std::sin(x);
    case Operation::cos: return std::cos(x);
    case Operation::tanh: return std::tanh(x);
    case Operation::erf: return std::erf(x);
    case Operation::sigmoid: return 1 / (1 + std::exp(-x));
    // For some infinite bases glibc's powl is wrong, and those results are exact in any type.
    default: return std::isinf(x) ? std::pow(double(x), double(y)) : std::pow(x, y);
  }
}

/// The error in units of the last place of `exact`. NaN and infinity must match.
template <class T>
double ulps(T got, Wider<T> exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (!std::isfinite(got) || !std::isfinite(rounded)) {
    return same(got, rounded) ? 0 : Limits::infinity();
  }
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return std::ldexp(std::abs(got - exact), Limits::digits - 1 - exponent);
}

/// Arguments. Only power reads the second array.
template <class T>
struct Samples {
  std::vector<T> x;
  std::vector<T> y;

  void add(Wider<T> first, Wider<T> second = 0) {
    x.push_back(static_cast<T>(first));
    y.push_back(static_cast<T>(second));
  }

  void add_neighbourhood(Wider<T> centre) {
    const auto value = static_cast<T>(centre);
    for (const T near : {std::nextafter(value, -value), value, std::nextafter(value, 2 * value)}) {
      add(near);
      add(-near);
    }
  }
};

template <class T>
T random_bits(std::mt19937_64& random) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const T value = std::bit_cast<T>(static_cast<Bits>(random()));
  return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
}

/// Where results overflow, turn subnormal and vanish.
template <class T>
std::array<Wider<T>, 3> exp_thresholds() {
  using Limits = std::numeric_limits<T>;
  return {std::log(Wider<T>{Limits::max()}), std::log(Wider<T>{Limits::min()}),
          std::log(Wider<T>{Limits::denorm_min()})};
}

template <class T>
Samples<T> power_samples(int count, std::mt19937_64& random) {
  auto [x, y] = all_pairs(edge_values<T>());
  Samples<T> samples{std::move(x), std::move(y)};
  const auto [highest, normal, lowest] = exp_thresholds<T>();
  std::uniform_real_distribution<Wider<T>> result_logarithm(lowest - 1, highest + 1);
  std::uniform_real_distribution<T> near_one(0.5, 2);
  for (int index = 0; index < count; ++index) {
    for (const T base : {std::abs(random_bits<T>(random)), near_one(random)}) {
      const Wider<T> exponent = result_logarithm(random) / std::log(base);
      samples.add(base, exponent);
      samples.add(-base, std::round(exponent));
    }
  }
  return samples;
}

/// The edge cases of `operation`, and a few times `count` random arguments.
template <class T>
Samples<T> make_samples(Operation operation, int count, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  if (operation == Operation::power) return power_samples<T>(count, random);
  Samples<T> samples;
  for (const T value : edge_values<T>()) samples.add(value);
  for (const Wider<T> threshold : exp_thresholds<T>()) samples.add_neighbourhood(threshold);
  std::uniform_real_distribution<Wider<T>> unit(-1, 1);
  for (int index = 0; index < count; ++index) {
    samples.add(random_bits<T>(random));
    samples.add(unit(random) * 2);
    samples.add(unit(random) * 10);
    samples.add(unit(random) * exp_thresholds<T>()[2]);
    samples.add(std::ldexp(unit(random), (index % 80) - 56));
    samples.add(1 + std::ldexp(unit(random), -(index % 50)));
    if (operation == Operation::sin || operation == Operation::cos) {
      const std::uint64_t turns = index < 1000 ? index : random() % 700'000;
      samples.add_neighbourhood(turns * std::numbers::pi_v<Wider<T>> / 2);
    }
  }
  return samples;
}

/// Every `stride`th bit pattern from `first` up to `end`.
Samples<float> strided_samples(std::uint64_t first, std::uint64_t end, std::uint64_t stride) {
  Samples<float> samples;
  for (std::uint64_t bits = first; bits < end; bits += stride) {
    samples.x.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  samples.y.resize(samples.x.size(), -0.7F);
  return samples;
}

constexpr std::uint64_t f32_patterns = std::uint64_t{1} << 32;

/// Checks the first of `compiled` on `samples`, and gives its worst error.
template <class T>
double check_accuracy(const CompiledLoops& compiled, Operation operation,
                      const Samples<T>& samples) {
  const auto got = from_bytes<T>(compiled.run(0, {to_bytes(samples.x), to_bytes(samples.y)}));
  const bool is_bounded = operation >= Operation::sin && operation <= Operation::sigmoid;
  double worst = 0;
  for (std::size_t index = 0; index < got.size(); ++index) {
    const T x = samples.x[index];
    const T y = samples.y[index];
    const double error = ulps(got[index], reference<Wider<T>>(operation, x, y));
    if (error > promised_ulps || (is_bounded && std::abs(got[index]) > 1)) {
      FAIL(fmt::format("{}({}, {}) gave {}, off by {} ULP", operation, x, y, got[index], error));
    }
    worst = std::max(worst, error);
  }
  return worst;
}

TEMPLATE_TEST_CASE("Transcendentals are within 4 ULP", "", float, double) {
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  const Operation operation = GENERATE(from_range(functions));
  CAPTURE(instructions);
  const CompiledLoops compiled({{operation, element_type_of<TestType>}}, instructions);
  CHECK(check_accuracy(compiled, operation, make_samples<TestType>(operation, 5000)) > 0);
  if constexpr (std::same_as<TestType, float>) {
    CHECK(check_accuracy(compiled, operation, strided_samples(0, f32_patterns, 16'381)) > 0);
  }
}

TEMPLATE_TEST_CASE("Transcendentals are within 4 ULP on a dense sweep", "[.exhaustive]", float,
                   double) {
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  const Operation operation = GENERATE(from_range(functions));
  const CompiledLoops compiled({{operation, element_type_of<TestType>}}, instructions);
  constexpr std::uint64_t parts = 1024;
  double worst = 0;
  for (std::uint64_t part = 0; part < parts; ++part) {
    const auto random = make_samples<TestType>(operation, part % 16 == 0 ? 10'000 : 0, part);
    if (part % 16 == 0) worst = std::max(worst, check_accuracy(compiled, operation, random));
    if constexpr (std::same_as<TestType, float>) {
      const std::uint64_t length = f32_patterns / parts;
      const auto strided = strided_samples(part * length, (part + 1) * length, 61);
      worst = std::max(worst, check_accuracy(compiled, operation, strided));
    }
  }
  fmt::println("{} {} on {}: {:.2f} ULP", element_type_of<TestType>, operation,
               host_target(instructions).cpu, worst);
  CHECK(worst <= promised_ulps);
}

TEMPLATE_TEST_CASE("Small constant powers are within 4 ULP", "", float, double) {
  const double exponent = GENERATE(1, 2, 3, 4, 5);
  const Loop loop{
      .operation = Operation::power, .from = element_type_of<TestType>, .constant = exponent};
  auto samples = make_samples<TestType>(Operation::exp, 2000);
  std::ranges::fill(samples.y, exponent);
  const CompiledLoops compiled({loop}, InstructionSet::native);
  CHECK(check_accuracy(compiled, Operation::power, samples) <= promised_ulps);
}

TEMPLATE_TEST_CASE("Landmark values are exact", "", float, double) {
  constexpr TestType infinity = std::numeric_limits<TestType>::infinity();
  using Row = std::tuple<Operation, std::vector<TestType>, std::vector<TestType>>;
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  for (const auto& [operation, x, wanted] : std::initializer_list<Row>{
           {Operation::exp, {0, -1e9, -1e30, -infinity}, {1, 0, 0, 0}},
           {Operation::expm1, {0, -100, -infinity}, {0, -1, -1}},
           {Operation::log, {1}, {0}},
           {Operation::log1p, {0}, {0}},
           {Operation::sin, {0, std::numbers::pi / 2}, {0, 1}},
           {Operation::cos, {0, std::numbers::pi}, {1, -1}},
           {Operation::tanh, {0, 20, -infinity}, {0, 1, -1}},
           {Operation::erf, {0, 6, -infinity}, {0, 1, -1}},
           {Operation::sigmoid, {0, 40, infinity, -1000, -infinity}, {0.5, 1, 1, 0, 0}}}) {
    const Loop loop{
        .operation = operation, .from = element_type_of<TestType>, .lanes = 2, .batch = 1};
    CAPTURE(instructions, describe(loop));
    CHECK(from_bytes<TestType>(CompiledLoops({loop}, instructions).run(0, {to_bytes(x)})) ==
          wanted);
  }
}

TEMPLATE_TEST_CASE("A lane's result depends on neither the lane count nor its neighbours", "",
                   float, double) {
  const InstructionSet instructions = GENERATE(from_range(instruction_sets));
  const Operation operation = GENERATE(from_range(functions));
  const ElementType type = element_type_of<TestType>;
  // Without AVX-512 no code depends on the lane count, and very wide vectors are slow to compile.
  const std::vector lane_counts =
      instructions == InstructionSet::native ? std::vector{1, 2, 8, 16, 64} : std::vector{1, 4};
  std::vector<Loop> loops;
  loops.reserve(lane_counts.size());
  for (const int lanes : lane_counts) loops.push_back({operation, type, type, lanes, 1});
  const CompiledLoops compiled(loops, instructions);
  const auto samples = make_samples<TestType>(operation, 200);
  const std::vector operands{to_bytes(samples.x), to_bytes(samples.y)};
  const auto scalar = from_bytes<TestType>(compiled.run(0, operands));
  for (std::size_t index = 1; index < loops.size(); ++index) {
    CAPTURE(instructions, describe(loops[index]));
    const auto vector = from_bytes<TestType>(compiled.run(index, operands));
    CHECK(std::ranges::equal(vector, scalar, same<TestType>));
  }
}

}  // namespace
}  // namespace tenon::jit::testing
