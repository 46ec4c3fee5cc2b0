#include "halves.hpp"

#include <bit>

namespace tenon::jit::machine {
namespace {

constexpr int f16_dropped_bits = 13;
constexpr std::uint32_t f16_rebias = (127 - 15) << 23;

/// Truncates to f32, and sets the last bit if anything was lost. Rounding that once more then gives
/// what rounding `x` itself would.
Values rounded_to_odd(const Values& x) {
  const Values nearest = x.converted(f32);
  const Values back = nearest.converted(f64);
  const Values truncated = nearest.bits() - (absolute(back) > absolute(x)).converted(u32);
  return (truncated | (back != x).converted(u32)).as(f32);
}

/// Drops low bits, rounding to nearest with ties to even.
Values drop_bits(const Values& bits, int count) {
  return (bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

Values f16_magnitude(const Values& magnitude) {
  const Values normal = drop_bits(magnitude.bits() - f16_rebias, f16_dropped_bits);
  // Beside 0.5, a float's last place is that of an f16 subnormal.
  const Values subnormal = (magnitude + 0.5).bits() - std::bit_cast<std::uint32_t>(0.5F);
  return select(magnitude < 0x1p-14, subnormal, at_most(normal, Float16::infinity_bits));
}

}  // namespace

Values widen_half(const Values& x) {
  const Values bits = x.as(u16).converted(u32);
  if (x.type() == bf16) return (bits << 16).as(f32);
  const Values magnitude = bits & 0x7fff;
  const Values moved = (magnitude << f16_dropped_bits) + f16_rebias;
  const Values normal = select(magnitude < Float16::infinity_bits, moved, moved + f16_rebias);
  const Values subnormal = magnitude.as(i32).converted(f32) * 0x1p-24;
  return (select(magnitude < 0x400, subnormal.bits(), normal) | (bits & 0x8000) << 16).as(f32);
}

Values narrow_to_half(const Values& x, ElementType to) {
  const Values single = x.type() == f32 ? x : rounded_to_odd(x);
  const Values magnitude = absolute(single);
  const Values rounded = to == f16 ? f16_magnitude(magnitude) : drop_bits(magnitude.bits(), 16);
  const Values quiet = select(is_nan(single), to == f16 ? 0x7e00 : 0x7fc0, rounded);
  return (quiet | ((single.bits() >> 16) & 0x8000)).converted(u16).as(to);
}

}  // namespace tenon::jit::machine
