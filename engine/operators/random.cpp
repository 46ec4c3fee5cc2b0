#include <tenon/operators/random.hpp>

#include <atomic>
#include <cmath>
#include <numbers>
#include <random>

#include <tenon/operators/custom.hpp>
#include <tenon/operators/movement.hpp>
#include <tenon/operators/reductions.hpp>

#include "building.hpp"

namespace tenon {
namespace {

/// The output function of the SplitMix64 generator.
Value scrambled(Value bits) {
  bits = (bits ^ shift_right(bits, 30)) * std::uint64_t{0xBF58476D1CE4E5B9};
  bits = (bits ^ shift_right(bits, 27)) * std::uint64_t{0x94D049BB133111EB};
  return bits ^ shift_right(bits, 31);
}

Value random_bits(Value key, const Shape& shape) {
  const Value counter = cast(reshape(iota(key.graph(), product(shape)), shape), u64) + 1;
  return scrambled(counter * std::uint64_t{0x9E3779B97F4A7C15} + scrambled(key));
}

/// The bits of a fraction that the type holds exactly, so that none is rounded up to 1.
int digits_of(ElementType type) {
  return type == f64 ? 53 : type == f16 ? 11 : type == bf16 ? 8 : 24;
}

/// The leading bits as a fraction, in f64 if `type` is that, and else in f32.
Value fraction(Value bits, ElementType type, int digits) {
  expect(is_float(type), "random numbers are floats, but {} was asked for", type);
  const Value whole = cast(shift_right(bits, 64 - digits), type == f64 ? i64 : i32);
  return cast(whole, type == f64 ? f64 : f32) * std::ldexp(1.0, -digits);
}

std::uint64_t entropy() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace

Value fixed_key(Graph& graph, std::uint64_t seed) {
  return graph.constant(Tensor::scalar(seed));
}

Value fresh_key(Graph& graph, std::optional<std::uint64_t> seed) {
  const auto next = std::make_shared<std::atomic<std::uint64_t>>(seed ? *seed : entropy());
  // A long step, so that the keys of neighbouring seeds do not meet.
  constexpr std::uint64_t step = 0xD1342543DE82EF95;
  const CustomOperator draw{
      .name = "fresh_key",
      .shape_rule = [](std::span<const Value>) { return std::vector{TensorType{u64, {}}}; },
      .compute = LibraryFunction{[next](std::span<const Tensor>) {
        return std::vector{Tensor::scalar(next->fetch_add(step))};
      }},
      .has_effects = true};
  return call(graph, draw, {})[0];
}

Value random_uniform(Value key, const Shape& shape, ElementType type) {
  return cast(fraction(random_bits(key, shape), type, digits_of(type)), type);
}

Value random_normal(Value key, const Shape& shape, ElementType type) {
  // The Box-Muller transform. One hash has bits enough for two f32 fractions.
  const Value bits = random_bits(key, shape);
  const int digits = digits_of(type == f64 ? f64 : f32);
  const Value radius = sqrt(log(1 - fraction(bits, type, digits)) * -2);
  const Value turn = fraction(type == f64 ? scrambled(bits) : shift_left(bits, 32), type, digits);
  return cast(radius * cos(turn * (2 * std::numbers::pi)), type);
}

Value random_classes(Value key, Value logits, const Dim& count) {
  expect(logits.rank() == 2, "the logits {} must be [rows, classes]", logits.type());
  const Value totals = cumulative_sum(cast(exp(logits - max(logits, {1}, true)), f64), 1);
  const Value total = narrow(totals, 1, logits.shape()[1] - 1, 1);
  const Value draws = random_uniform(key, {logits.shape()[0], count}, f64) * total;
  return sum(cast(unsqueeze(totals, {1}) <= unsqueeze(draws, {2}), i64), {2});
}

}  // namespace tenon
