#include "power.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "approximation.hpp"
#include "control_flow.hpp"
#include "exact.hpp"
#include "transcendental.hpp"

namespace tenon::jit::machine {
namespace {

/// Up to the fourth power, the roundings of plain products stay within 3 ULP.
std::optional<Values> small_power(const Values& base, const Values& exponent) {
  const std::optional<double> count = exponent.uniform_constant();
  if (count == 1.0) return base;
  if (count == 2.0) return base * base;
  if (count == 3.0) return base * base * base;
  if (count != 4.0) return std::nullopt;
  const Values square = base * base;
  return square * square;
}

/// Small negative powers and odd halves, as in the laws of physics. Each step moves towards the
/// result, so none overflows early.
std::optional<Values> fractional_power(const Values& base, const Values& exponent) {
  const std::optional<double> count = exponent.uniform_constant();
  if (count == -2.0) return 1 / base / base;
  if (count == -3.0) return 1 / base / base / base;
  if (!count || !std::ranges::contains(std::array{-1.5, -0.5, 0.5, 1.5, 2.5}, *count))
    return std::nullopt;
  // C's pow ignores the sign of a zero or an infinity here.
  const Values x = select((base == -infinity) | (base == 0), absolute(base), base);
  Values root = sqrt(x);
  if (count == 0.5) return root;
  if (count == -0.5) return 1 / root;
  if (count == -1.5) return 1 / root / x;
  return count == 1.5 ? root * x : root * x * x;
}

/// Squares and multiplies, until no lane has a bit of its exponent left.
Values unsigned_power(const Values& base, const Values& exponent) {
  const auto step = [](const State& state) {
    const Values& product = state[0];
    const Values& factor = state[1];
    const Values& bits = state[2];
    return State{select((bits & 1) == 0, product, product * factor), factor * factor, bits >> 1};
  };
  return repeat({base.filled(1), base, exponent.bits()}, step,
                [](const State& state) { return state[2] != 0; })[0];
}

Values signed_power(const Values& base, const Values& exponent) {
  // Only 1 and -1 survive a negative exponent, and for them its parity is all that counts.
  const Values is_negative = exponent < 0;
  const Values product = unsigned_power(base, select(is_negative, exponent & 1, exponent));
  return select(is_negative & (base != 1) & (base != -1), 0, product);
}

Values f32_power(const Values& base, const Values& exponent) {
  // The exponential magnifies its argument's error up to a hundredfold, hence the wider type.
  const Values logarithm = rough_log(absolute(base).converted(f64));
  const Values general = rough_exp(logarithm * exponent.converted(f64)).converted(f32);

  // C's special cases, in which infinity counts as an even number.
  const Values is_whole = floor(exponent) == exponent;
  const Values half = exponent * 0.5;
  const Values is_odd = is_whole & (floor(half) != half);
  const Values is_unit = (exponent == 0) | (base == 1) | ((base == -1) & is_whole);
  const Values is_complex = (base < 0) & (base > -infinity) & ~is_whole;
  const Values magnitude = select(is_unit, 1, general);
  return select(is_complex, not_a_number, select(is_odd, copy_sign(magnitude, base), magnitude));
}

}  // namespace

Values power(const Values& base, const Values& exponent) {
  if (const auto product = small_power(base, exponent)) return *product;
  if (is_float(base.type())) {
    if (const auto result = fractional_power(base, exponent)) return *result;
  }
  if (base.type() == f32) return f32_power(base, exponent);
  if (base.type() == f64) return call_library("pow", {base, exponent});
  return is_signed_integer(base.type()) ? signed_power(base, exponent)
                                        : unsigned_power(base, exponent);
}

}  // namespace tenon::jit::machine
