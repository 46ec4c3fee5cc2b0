#include <tenon/half.hpp>

#include <algorithm>
#include <cmath>

namespace tenon {

std::uint16_t round_to_half(double number, int fraction_bits) {
  const int infinity = 0x7fff >> fraction_bits << fraction_bits;
  const int sign = std::signbit(number) ? 0x8000 : 0;
  if (std::isnan(number)) return sign | infinity | 1 << (fraction_bits - 1);
  if (std::isinf(number)) return sign | infinity;
  // Subnormals share the lowest exponent. A significand that rounds up carries into the exponent.
  const int lowest_exponent = 2 - (1 << (14 - fraction_bits));
  const int exponent = std::max(std::ilogb(number), lowest_exponent);
  const double significand = std::nearbyint(std::ldexp(std::abs(number), fraction_bits - exponent));
  const int magnitude =
      ((exponent - lowest_exponent) << fraction_bits) + static_cast<int>(significand);
  return sign | std::min(magnitude, infinity);
}

}  // namespace tenon
