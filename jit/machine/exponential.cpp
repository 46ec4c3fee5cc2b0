#include <array>
#include <cmath>
#include <numbers>

#include "approximation.hpp"
#include "avx512.hpp"
#include "transcendental.hpp"

// With x = n ln 2 + r, exp(x) is 2^n exp(r), and r is small enough for a polynomial.

namespace tenon::jit::machine {
namespace {

// exp(r) for |r| <= ln 2 / 2, to 9.2e-8, 3.7e-18 and 4.7e-11.
constexpr std::array exp_f32{1.0, 0.9999997, 0.4999915, 0.16667649, 0.041897874, 0.008289612};
constexpr std::array exp_f64{1.0,
                             1.0,
                             0.5000000000000011,
                             0.1666666666666646,
                             0.0416666666665285,
                             0.008333333333472482,
                             0.001388888894381066,
                             0.0001984126954279042,
                             2.480149304011865e-05,
                             2.755756075349165e-06,
                             2.763024544973357e-07,
                             2.50066792801042e-08};
constexpr std::array exp_rough{1.0,
                               1.0000000002091982,
                               0.500000007728648,
                               0.1666666516031004,
                               0.041666272074395355,
                               0.008333569332052652,
                               0.00139459325629466,
                               0.00019767552952582837};

// P in exp(r) - 1 = r + r^2 P(r) for |r| <= ln 2 / 2, to 1.4e-8 and 2.8e-19.
constexpr std::array expm1_f32{0.49999997, 0.16666546, 0.041667435, 0.008366259, 0.0013870647};
constexpr std::array expm1_f64{0.5,
                               0.16666666666666677,
                               0.041666666666666685,
                               0.008333333333321744,
                               0.001388888888888983,
                               0.00019841269885460575,
                               2.4801587289942967e-05,
                               2.755724507264574e-06,
                               2.7557319251370273e-07,
                               2.5108700986305407e-08,
                               2.089710279669634e-09};

// P in exp(r) = 1 + r P(r) for |r| <= ln 2 / 64, to 5.3e-8.
constexpr std::array exp_between_steps{1.0000147, 0.49999997};

/// Beyond this, exp is 0 or infinite, even when scaled as sigmoid scales it.
double exp_limit(ElementType type) {
  return type == f32 ? 128 : 800;
}

/// Beyond this, exp(-x) vanishes beside 1.
constexpr double saturation = 40;

struct Reduced {
  Values shifted;  ///< n, plus the rounding shift.
  Values n;
  Values r;
};

/// Splits x into n ln 2 + r, where n has `fraction_bits` binary places.
Reduced reduce(const Values& x, int fraction_bits = 0) {
  const double shift = rounding_shift(x.type(), fraction_bits);
  const Values shifted = multiply_add(x, std::numbers::log2e, shift);
  const Values n = shifted - shift;
  return {shifted, n, subtract_multiple(x, n, ln2_parts(x.type()))};
}

/// 2^n, for a whole n that makes it a normal number.
Values power_of_two(const Values& n) {
  const Values biased = n + (rounding_shift(n.type()) + exponent_bias(n.type()));
  return (biased.bits() << mantissa_bits(n.type())).as(n.type());
}

/// x 2^(n + offset), for a whole exponent of up to twice the normal range.
Values scale(const Values& x, const Values& n, int offset = 0) {
  if (x.target().has_avx512) return avx512::scale(x, offset == 0 ? n : n + offset);
  // Two factors, each of them normal, reach overflow and the subnormals with one rounding.
  const ElementType type = x.type();
  const Values both = (n + (rounding_shift(type) + (2 * exponent_bias(type)) + offset)).bits();
  const Values first = both >> 1;
  const Values second = both - first;
  const Values half_way = x * (first << mantissa_bits(type)).as(type);
  return half_way * (second << mantissa_bits(type)).as(type);
}

/// exp(x) 2^offset in f32, for x >= -exp_limit. A table of 2^(i/32) leaves only a quadratic.
///
/// No upper limit is needed: however wrong r is for a huge x, the quadratic is positive or NaN,
/// and either is scaled to infinity.
Values exp_by_table(const Values& x, int offset) {
  avx512::Table steps;
  for (int index = 0; float& step : steps) {
    step = static_cast<float>(std::exp2(offset + (index++ / double{avx512::table_size})));
  }
  const auto [shifted, n, r] = reduce(x, avx512::table_bits);
  const Values step = avx512::look_up(steps, shifted.bits());
  const Values slope = polynomial(r, exp_between_steps);
  return avx512::scale(multiply_add(step * r, slope, step), n);
}

/// exp(x) 2^offset, for x >= -exp_limit.
Values exp_by_polynomial(const Values& x, Coefficients coefficients, int offset = 0) {
  const auto [shifted, n, r] = reduce(at_most(x, exp_limit(x.type())));
  return scale(polynomial(r, coefficients), n, offset);
}

Values scaled_exp(const Values& x, int offset) {
  if (x.target().has_avx512 && x.type() == f32) return exp_by_table(x, offset);
  return exp_by_polynomial(x, by_type(x, exp_f32, exp_f64), offset);
}

Values expm1_near_zero(const Values& r) {
  return multiply_add(r * r, polynomial(r, by_type(r, expm1_f32, expm1_f64)), r);
}

}  // namespace

Values exp(const Values& x) {
  return scaled_exp(at_least(x, -exp_limit(x.type())), 0);
}

Values rough_exp(const Values& x) {
  return exp_by_polynomial(at_least(x, -exp_limit(f64)), exp_rough);
}

Values expm1(const Values& x) {
  // 2^n (expm1(r) + 1 - 2^-n), which overflows only if the result does.
  const auto [shifted, n, r] = reduce(at_most(at_least(x, -saturation), exp_limit(x.type())));
  const Values rest = 1 - power_of_two(-at_most(n, 2 * saturation));
  return scale(expm1_near_zero(r) + rest, n);
}

Values sigmoid(const Values& x) {
  // Scaling both sides of the fraction keeps the divisor finite while the result is subnormal.
  // The errors add up to 3.94 ULP near x = -16.7, so a change to exp needs a check of every float.
  const int offset = x.type() == f32 ? -32 : -64;
  const double one = std::ldexp(1.0, offset);
  return one / (one + scaled_exp(-at_most(x, saturation), offset));
}

Values tanh_from_exp(const Values& x) {
  const auto [shifted, n, r] = reduce(at_most(x + x, saturation));
  const Values factor = power_of_two(n);
  const Values growth = multiply_add(factor, expm1_near_zero(r), factor - 1);
  return growth / (growth + 2);
}

}  // namespace tenon::jit::machine
