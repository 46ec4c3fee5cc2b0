#include <array>
#include <numbers>

#include "approximation.hpp"
#include "control_flow.hpp"
#include "transcendental.hpp"

// With x = n pi/2 + r, the last two bits of n choose among the sine and cosine of r and their
// negatives.

namespace tenon::jit::machine {
namespace {

// P in sin(r) = r + r^3 P(r^2), to 6.2e-9 for |r| <= 0.83 and to 3.7e-18 for |r| <= 0.786.
// The f32 interval is wider than pi/4 because n is inexact for large x.
constexpr std::array sin_f32{-0.1666665, 0.008331838, -0.00019473342};
constexpr std::array sin_f64{-0.1666666666666663,     0.008333333333321842,
                             -0.0001984126982936074,  2.7557313539483845e-06,
                             -2.5050734565313037e-08, 1.5895444612425173e-10};

// P in cos(r) = P(r^2) on the same intervals, to 2.2e-10 and 5.8e-20.
constexpr std::array cos_f32{1.0, -0.5, 0.041666638, -0.0013886951, 2.4392224e-05};
constexpr std::array cos_f64{1.0,
                             -0.5,
                             0.041666666666666595,
                             -0.0013888888888873316,
                             2.480158728897426e-05,
                             -2.7557314206456566e-07,
                             2.0875703681056065e-09,
                             -1.1358648576630791e-11};

// Parts of pi/2. Those for f32 need a fused multiply-add. The first three for f64 have 33 bits, so
// that their products with n are exact without one.
constexpr std::array half_pi_f32{0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50};
constexpr std::array half_pi_f64{0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                 0x1.b839a252049c1p-104};

/// Up to here, the parts leave r accurate even where x is nearest to a multiple of pi/2.
constexpr double reduction_limit = 0x1p20;

/// sin(x + quarter_turns pi/2), for |x| <= reduction_limit.
Values turned_sine(const Values& x, int quarter_turns) {
  const ElementType type = x.type();
  const double shift = rounding_shift(type) + quarter_turns;
  const Values shifted = multiply_add(x, 2 * std::numbers::inv_pi, shift);
  const Values r = subtract_multiple(x, shifted - shift, by_type(x, half_pi_f32, half_pi_f64));

  const Values square = r * r;
  const Values cube = r * square;
  const Values sine = multiply_add(cube, polynomial(square, by_type(x, sin_f32, sin_f64)), r);
  const Values cosine = polynomial(square, by_type(x, cos_f32, cos_f64));

  const Values quadrant = shifted.bits();
  const Values sign = (quadrant & 2) << static_cast<double>((8 * size_of(type)) - 2);
  return (select((quadrant & 1) == 0, sine, cosine).bits() ^ sign).as(type);
}

Values sine_or_cosine(const Values& x, int quarter_turns, const char* library_function) {
  const bool must_widen = x.type() == f32 && !x.target().has_fused_multiply_add;
  const Values fast = turned_sine(must_widen ? x.converted(f64) : x, quarter_turns);
  return patch(fast.converted(x.type()), absolute(x) > reduction_limit,
               [&] { return call_library(library_function, {x}); });
}

}  // namespace

Values sin(const Values& x) {
  return sine_or_cosine(x, 0, "sin");
}

Values cos(const Values& x) {
  return sine_or_cosine(x, 1, "cos");
}

}  // namespace tenon::jit::machine
