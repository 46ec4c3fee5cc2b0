#pragma once

#include <limits>
#include <span>

#include "values.hpp"

// What the approximations of functions have in common. Their coefficients are minimax fits, rounded
// one at a time with the rest fitted again. Stated errors are those of the rounded polynomial in
// exact arithmetic, relative to the function that it serves.

namespace tenon::jit::machine {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

constexpr int mantissa_bits(ElementType type) {
  return type == f32 ? 23 : 52;
}
constexpr int exponent_bias(ElementType type) {
  return type == f32 ? 127 : 1023;
}

/// Adding this to a far smaller float rounds it to `fraction_bits` binary places, and leaves it in
/// the sum's low bits as a two's complement integer. Subtracting it again gives the rounded float.
double rounding_shift(ElementType type, int fraction_bits = 0);

/// From the constant term up.
using Coefficients = std::span<const double>;

/// Picks the coefficients for the type of `x`.
inline Coefficients by_type(const Values& x, Coefficients for_f32, Coefficients for_f64) {
  return x.type() == f32 ? for_f32 : for_f64;
}

/// Evaluates by Horner's rule, which takes the fewest instructions. The batch hides its latency.
Values polynomial(const Values& x, Coefficients coefficients);

/// `x - n * c`, where the constant c is the sum of `parts`, which are taken off one after another.
Values subtract_multiple(const Values& x, const Values& n, Coefficients parts);

/// Two parts of ln 2. The first is short enough that its product with any exponent is exact. Both
/// are positive, so that their products with an infinite exponent do not cancel.
Coefficients ln2_parts(ElementType type);

}  // namespace tenon::jit::machine
