#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace tenon {

/// The nearest 16-bit float with this many bits of fraction. Ties go to even.
std::uint16_t round_to_half(double number, int fraction_bits);

/// A float of 16 bits, for storage: arithmetic on it converts it to float.
template <int fraction_bits>
struct Half {
  std::uint16_t bits;

  Half() = default;
  // NOLINTBEGIN(*-explicit-*): it stands in for a built-in number.
  Half(double number) : bits(round_to_half(number, fraction_bits)) {}
  operator float() const {
    // Moved into a float's fields, it lacks only the difference between the exponents' biases.
    constexpr float rebias = fraction_bits == 7 ? 1 : 0x1p112F;
    const std::uint32_t magnitude = bits & 0x7fffU;
    const std::uint32_t special = magnitude >= infinity_bits ? 0x7f800000 : 0;
    const float value = std::bit_cast<float>(special | magnitude << (23 - fraction_bits)) * rebias;
    return magnitude == bits ? value : -value;
  }
  // NOLINTEND(*-explicit-*)

  static constexpr std::uint16_t infinity_bits = 0x7fff >> fraction_bits << fraction_bits;
  static constexpr Half from_bits(int bits) {
    return std::bit_cast<Half>(static_cast<std::uint16_t>(bits));
  }
};

using Float16 = Half<10>;  ///< IEEE 754's binary16.
using BFloat16 = Half<7>;  ///< The upper half of a float.

template <int fraction_bits>
float format_as(Half<fraction_bits> number) {
  return number;
}

}  // namespace tenon

template <int fraction_bits>
struct std::numeric_limits<tenon::Half<fraction_bits>> {
  using Half = tenon::Half<fraction_bits>;

  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool has_infinity = true;
  static constexpr int digits = fraction_bits + 1;

  static constexpr Half denorm_min() { return Half::from_bits(1); }
  static constexpr Half min() { return Half::from_bits(1 << fraction_bits); }
  static constexpr Half max() { return Half::from_bits(Half::infinity_bits - 1); }
  static constexpr Half lowest() { return Half::from_bits(0x8000 | max().bits); }
  static constexpr Half infinity() { return Half::from_bits(Half::infinity_bits); }
};
