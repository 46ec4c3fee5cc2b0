#include <array>
#include <cmath>
#include <numbers>

#include "approximation.hpp"
#include "avx512.hpp"
#include "transcendental.hpp"

// With x = 2^e m, log(x) is e ln 2 + log(m), and m is near enough to 1 for a polynomial.

namespace tenon::jit::machine {
namespace {

// P in log((1 + s) / (1 - s)) = 2s + s^3 P(s^2) for |s| <= 1/5, to 2.8e-9, 1.5e-17 and 2.3e-11.
constexpr std::array log_f32{0.6666695, 0.3995768, 0.3036365};
constexpr std::array log_f64{0.666666666666727,   0.399999999961649,   0.2857142939480651,
                             0.22222138536845348, 0.18186354737326565, 0.15250213533542387,
                             0.15368007670729572};
constexpr std::array log_rough{0.6666666309560855, 0.4000086079236383, 0.2850712873177202,
                               0.24098512612692902};

// P in log(1 + u) = u P(u) for -1/64 <= u <= 1/32, to 8.2e-9.
constexpr std::array log_between_steps{1.0, -0.5000012, 0.33336654, -0.24401812};

// For each 32nd of [1, 2), about the reciprocal of its middle, and minus the logarithm of that.
// Each reciprocal is nudged until its logarithm is within 4e-10 of a float. The upper half includes
// the rounding error of ln 2, which thus cancels for x just below 1. The ends are 1 and 1/2, so
// that nothing is added to the polynomial on either side of x = 1.
constexpr avx512::Table reciprocals{
    1.0,        0.955206,   0.927554,   0.9013906,  0.8766951,  0.85331565, 0.8311685,  0.81012684,
    0.7901234,  0.771102,   0.7529552,  0.7356144,  0.7191009,  0.7033146,  0.68818927, 0.6736834,
    0.65981084, 0.64648056, 0.6336632,  0.62136817, 0.60954106, 0.5981131,  0.58717126, 0.5765689,
    0.56638825, 0.5565061,  0.54700714, 0.5378209,  0.5289077,  0.52034104, 0.51201665, 0.5};
constexpr avx512::Table logarithms{
    0.0,        0.04582828, 0.07520425, 0.103816584, 0.13159601, 0.15862575, 0.18492277, 0.21056445,
    0.23556614, 0.2599346,  0.28374955, 0.30704919,  0.3297536,  0.35195097, 0.37369138, 0.394995,
    0.4158021,  0.43621215, 0.45623773, 0.4758315,   0.49504897, 0.5139754,  0.53243876, 0.55066043,
    0.5684755,  0.58607715, 0.6032934,  0.6202297,   0.6369413,  0.65327084, 0.6693981,  0.6931472};

Values log_by_table(const Values& x) {
  const Values mantissa = avx512::mantissa(x, avx512::Interval::one_to_two);
  const Values index = mantissa.bits() >> (mantissa_bits(f32) - avx512::table_bits);
  const Values u = multiply_add(mantissa, avx512::look_up(reciprocals, index), -1);
  const Values step = avx512::look_up(logarithms, index);
  const Values coarse = multiply_add(avx512::exponent(x), std::numbers::ln2, step);
  return multiply_add(polynomial(u, log_between_steps), u, coarse);
}

/// x as 2^exponent mantissa, with 3/4 <= mantissa < 3/2. For 0 and infinity the exponent is
/// infinite. For NaN and negative numbers one of the two is NaN.
struct Split {
  Values exponent;
  Values mantissa;
};

Split split_with_avx512(const Values& x) {
  const Values mantissa = avx512::mantissa(x, avx512::Interval::three_quarters_to_three_halves);
  const Values exponent = avx512::exponent(x);
  return {exponent - avx512::exponent(mantissa), mantissa};
}

Split split_with_integers(const Values& x) {
  const ElementType type = x.type();
  const int width = mantissa_bits(type);
  const Values is_subnormal = x < std::ldexp(1.0, 1 - exponent_bias(type));
  const Values bits = select(is_subnormal, x * std::ldexp(1.0, width), x).bits();

  // Adding half of the mantissa's range carries into the exponent from 3/2 on.
  const Values biased = (bits + std::ldexp(0.5, width)) >> width;
  const Values mantissa = (bits - (biased << width) + x.filled(1).bits()).as(type);
  // Placing an integer in a float's low bits converts it, on any target and for either width.
  const double shift = rounding_shift(type);
  const Values shifted = (biased | x.filled(shift).bits()).as(type);
  const double excess = shift + exponent_bias(type);
  const Values exponent = shifted - select(is_subnormal, x.filled(excess + width), excess);

  const Values at_or_below_zero = select(x == 0, x.filled(-infinity), not_a_number);
  return {select(x > 0, select(x == infinity, x, exponent), at_or_below_zero), mantissa};
}

Values log_by_polynomial(const Values& x, Coefficients coefficients) {
  const auto [exponent, mantissa] =
      x.target().has_avx512 ? split_with_avx512(x) : split_with_integers(x);
  // The mantissa is (1 + s) / (1 - s), and 2s is f - s f. Leading with f, which is exact, leaves
  // the division's rounding error to a small term.
  const Values f = mantissa - 1;
  const Values s = f / (mantissa + 1);
  const Values square = s * s;
  const Values small = multiply_add(square, polynomial(square, coefficients), -f);
  const Coefficients ln2 = ln2_parts(x.type());
  const Values low = multiply_add(exponent, ln2[1], multiply_add(s, small, f));
  return multiply_add(exponent, ln2[0], low);
}

}  // namespace

Values log(const Values& x) {
  if (x.target().has_avx512 && x.type() == f32) return log_by_table(x);
  return log_by_polynomial(x, by_type(x, log_f32, log_f64));
}

Values rough_log(const Values& x) {
  return log_by_polynomial(x, log_rough);
}

Values log1p(const Values& x) {
  // What the sum loses to rounding comes back through the derivative. That is NaN where the sum is
  // 0 or infinite, and the logarithm needs no help.
  const Values sum = x + 1;
  const Values correction = (x - (sum - 1)) / sum;
  const Values logarithm = log(sum);
  return select(is_nan(correction), logarithm, logarithm + correction);
}

}  // namespace tenon::jit::machine
