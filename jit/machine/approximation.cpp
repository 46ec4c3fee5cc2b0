#include "approximation.hpp"

#include <array>
#include <cmath>
#include <ranges>

namespace tenon::jit::machine {

double rounding_shift(ElementType type, int fraction_bits) {
  return std::ldexp(1.5, mantissa_bits(type) - fraction_bits);
}

Values polynomial(const Values& x, Coefficients coefficients) {
  Values sum = x.filled(coefficients.back());
  for (const double coefficient : coefficients | std::views::reverse | std::views::drop(1)) {
    sum = multiply_add(sum, x, coefficient);
  }
  return sum;
}

Values subtract_multiple(const Values& x, const Values& n, Coefficients parts) {
  Values rest = x;
  for (const double part : parts) rest = multiply_add(n, -part, rest);
  return rest;
}

Coefficients ln2_parts(ElementType type) {
  static constexpr std::array for_f32{0x1.62e4p-1, 0x1.7f7d1cp-20};
  static constexpr std::array for_f64{0x1.62e42fefa3p-1, 0x1.3de6af278ece6p-42};
  return type == f32 ? for_f32 : for_f64;
}

}  // namespace tenon::jit::machine
