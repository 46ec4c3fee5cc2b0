#include "exact.hpp"

#include <cmath>
#include <cstdint>

#include "approximation.hpp"
#include "control_flow.hpp"
#include "halves.hpp"

namespace tenon::jit::machine {
namespace {

int bit_count(ElementType type) {
  return static_cast<int>(8 * size_of(type));
}

/// From here on, every float is a whole number.
double whole_limit(ElementType type) {
  return std::ldexp(1.0, mantissa_bits(type));
}

Values saturate(const Values& x, ElementType to) {
  // Unlike the largest integer, the power of two just past it is always a float.
  const int digits = bit_count(to) - (is_signed_integer(to) ? 1 : 0);
  const double limit = std::ldexp(1.0, digits);
  const Values raised = at_least(x, is_signed_integer(to) ? -limit : 0);
  const Values fitting = select(x < limit, raised, 0).converted(to);
  const Values largest = fitting.filled_with_bits(~std::uint64_t{0} >> (64 - digits));
  return select(x >= limit, largest, fitting);
}

/// Replaces the divisors that could trap with 1.
Values safe_divisor(const Values& b) {
  return select(is_signed_integer(b.type()) ? (b == 0) | (b == -1) : b == 0, 1, b);
}

/// CPUs have no vector division of integers. A quotient of floats with bits to spare is never
/// rounded up to a whole number, so it truncates to the same. For a constant LLVM does better, but
/// not in 64 bits, where only AVX-512 converts vectors.
bool divides_as_floats(const Values& b) {
  return b.lanes() > 1 && (bit_count(b.type()) == 64 ? b.target().has_avx512 : !b.is_constant());
}

Values safe_quotient(const Values& a, const Values& divisor) {
  if (!divides_as_floats(divisor)) return a / divisor;
  const Values dividend = a.converted(bit_count(a.type()) >= 32 ? f64 : f32);
  const Values quotient = dividend / divisor.converted(dividend.type());
  if (bit_count(a.type()) <= 32) return quotient.converted(a.type());
  const Values is_large = absolute(dividend) >= whole_limit(f64);
  return patch(select(is_large, 0, quotient).converted(a.type()), is_large,
               [&] { return a / divisor; });
}

Values float_remainder(const Values& a, const Values& b) {
  const auto slow = [&] { return call_library("fmod", {a, b}); };
  if (!a.target().has_fused_multiply_add) return slow();
  // The rounded quotient is right or one too large, and either way the fused product is exact.
  const Values dividend = absolute(a);
  const Values divisor = absolute(b);
  const Values quotient = floor(dividend / divisor);
  const Values rest = multiply_add(-quotient, divisor, dividend);
  const Values fast = copy_sign(select(rest < 0, rest + divisor, rest), a);
  return patch(fast, (quotient >= whole_limit(a.type())) | (divisor == infinity), slow);
}

}  // namespace

Values cast(const Values& x, ElementType to) {
  if (x.type() == to) return x;
  if (is_half(x.type())) return cast(widen_half(x), to);
  if (is_half(to))
    return narrow_to_half(cast(x, size_of(x.type()) <= 2 || x.type() == f32 ? f32 : f64), to);
  if (to == boolean) return x != 0;
  return is_float(x.type()) && !is_float(to) ? saturate(x, to) : x.converted(to);
}

Values minimum(const Values& a, const Values& b) {
  if (!is_float(a.type()) || b.is_constant()) return at_most(a, b);
  if (a.is_constant()) return at_most(b, a);
  return select(is_nan(b), b, at_most(a, b));
}

Values maximum(const Values& a, const Values& b) {
  if (!is_float(a.type()) || b.is_constant()) return at_least(a, b);
  if (a.is_constant()) return at_least(b, a);
  return select(is_nan(b), b, at_least(a, b));
}

Values divide(const Values& a, const Values& b) {
  if (is_float(a.type())) return a / b;
  const Values divisor = safe_divisor(b);
  // The product is right for both of the divisors that were replaced.
  const Values quotient = safe_quotient(a, divisor);
  return select(divisor == b, quotient, a * b);
}

Values remainder(const Values& a, const Values& b) {
  if (is_float(a.type())) return float_remainder(a, b);
  const Values divisor = safe_divisor(b);
  return divides_as_floats(divisor) ? a - (safe_quotient(a, divisor) * divisor) : a % divisor;
}

Values round(const Values& x) {
  if (x.target().has_vector_rounding) return round_natively(x, Rounding::to_even);
  const double limit = whole_limit(x.type());
  const Values magnitude = absolute(x);
  const Values rounded = copy_sign((magnitude + limit) - limit, x);
  return select(magnitude < limit, rounded, x);
}

Values floor(const Values& x) {
  if (x.target().has_vector_rounding) return round_natively(x, Rounding::down);
  const Values nearest = round(x);
  return nearest - select(nearest > x, x.filled(1), 0);
}

Values ceil(const Values& x) {
  return x.target().has_vector_rounding ? round_natively(x, Rounding::up) : -floor(-x);
}

Values shift_left(const Values& x, const Values& count) {
  return select(count.bits() < bit_count(x.type()), x << count, 0);
}

Values shift_right(const Values& x, const Values& count) {
  const int width = bit_count(x.type());
  if (is_signed_integer(x.type())) return x >> at_most(count.bits(), width - 1).as(x.type());
  return select(count < width, x >> count, 0);
}

}  // namespace tenon::jit::machine
