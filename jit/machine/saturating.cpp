#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "approximation.hpp"
#include "avx512.hpp"
#include "transcendental.hpp"

// erf and tanh: odd functions that level off at 1, which they reach exactly and never exceed.
// In f32 with AVX-512, each is 32 quartics whose coefficients are looked up in registers.

namespace tenon::jit::machine {
namespace {

constexpr std::size_t piece_terms = 5;
using Pieces = std::array<std::array<float, piece_terms>, avx512::table_size>;

// Piece i is erf(i/8 + r) for |r| <= 1/16, to 2.3 ULP as evaluated. The last is 1.
constexpr Pieces erf_pieces{{
    {0.0, 1.1283791, 6.8652143e-06, -0.37667593, 0.014081035},
    {0.1403162, 1.1108848, -0.13885602, -0.35822406, 0.06728919},
    {0.2763264, 1.0600138, -0.26500008, -0.30878535, 0.12599473},
    {0.4041169, 0.98035276, -0.36761466, -0.23472618, 0.16249613},
    {0.5204999, 0.8787826, -0.43940434, -0.14644942, 0.18591334},
    {0.6232409, 0.76349956, -0.4771958, -0.055760004, 0.17814094},
    {0.71115565, 0.6429311, -0.48223132, 0.026640905, 0.15786202},
    {0.7840751, 0.52474505, -0.45918456, 0.0927437, 0.11944711},
    {0.8427008, 0.4151075, -0.41509196, 0.13815211, 0.066163614},
    {0.8883882, 0.31827396, -0.35803738, 0.16227, 0.02376188},
    {0.92290014, 0.23652112, -0.29566887, 0.16739674, -0.0024136158},
    {0.94817007, 0.17035978, -0.23423578, 0.15784384, -0.032220803},
    {0.96610516, 0.118930295, -0.17842789, 0.1387168, -0.03659667},
    {0.97844374, 0.08047226, -0.13078484, 0.11483471, -0.045247946},
    {0.9866717, 0.052774996, -0.092386045, 0.09017101, -0.040635344},
    {0.99199003, 0.033545826, -0.06284281, 0.06746708, -0.056176122},
    {0.9953223, 0.020666985, -0.04137744, 0.04825055, -0.023693979},
    {0.997346, 0.01234082, -0.026249917, 0.033063762, -0.020155026},
    {0.9985373, 0.007142319, -0.0161069, 0.021747004, -0.010011197},
    {0.99921703, 0.0040064775, -0.009458285, 0.013748345, -0.02752531},
    {0.999593, 0.002178284, -0.0053881197, 0.008363065, -0.023201853},
    {0.9997946, 0.0011478751, -0.0029689139, 0.0048993393, -0.016632302},
    {0.9998994, 0.0005862772, -0.0016308979, 0.002766205, 0.0014268415},
    {0.99995214, 0.00029022826, -0.00081887137, 0.0015061601, -0.005813964},
    {0.9999779, 0.00013925304, -0.0003717573, 0.00079127966, -0.012638941},
    {0.9999901, 6.475868e-05, -0.0002071324, 0.00040123842, 0.0006430036},
    {0.9999957, 2.9189021e-05, -0.00011785099, 0.00019647335, 0.005587955},
    {0.9999982, 1.2751739e-05, -9.860148e-05, 9.292919e-05, 0.014077296},
    {0.9999993, 5.399425e-06, -3.3418313e-05, 4.261711e-05, 0.0},
    {0.9999997, 2.2159193e-06, -6.6785783e-06, 1.882891e-05, 0.0},
    {0.9999999, 8.8143173e-07, -5.5276416e-07, 8.041635e-06, 0.0},
    {1.0, 0.0, 0.0, 0.0, 0.0},
}};

// tanh(x), as polynomials in x itself, on 4 pieces of width 1/16, 8 each of 1/8, 1/4 and 1/2, and
// 4 of width 1. The last is 1. Not moving x to each piece's middle saves two instructions and costs
// accuracy: 3.8 ULP near x = 2, so a change here needs a check of every float.
constexpr Pieces tanh_pieces{{
    {0.0, 1.0, 5.9344475e-06, -0.33391032, 0.015956447},
    {7.4546017e-07, 0.99995714, 0.0009718294, -0.344212, 0.06028184},
    {9.915239e-06, 0.9996713, 0.0043548807, -0.36223853, 0.09678356},
    {4.729762e-05, 0.9988803, 0.010666616, -0.3847547, 0.12708132},
    {0.0001865805, 0.99675936, 0.022843577, -0.4160062, 0.15734233},
    {0.0003644617, 0.9947117, 0.03169054, -0.43300796, 0.1696033},
    {-0.0007874881, 1.0036176, 0.0058217337, -0.39954484, 0.15333587},
    {-0.006102916, 1.0372761, -0.07425762, -0.31470114, 0.119559005},
    {-0.018712722, 1.1042588, -0.20787491, -0.19606939, 0.08000473},
    {-0.040081, 1.2018583, -0.3752205, -0.06840881, 0.043446198},
    {-0.06874732, 1.3166299, -0.5476766, 0.046854228, 0.014533982},
    {-0.10047319, 1.429682, -0.6988417, 0.13674533, -0.00552398},
    {-0.14010146, 1.5548605, -0.84727097, 0.21504623, -0.021029593},
    {-0.15713002, 1.6025342, -0.89729404, 0.23836243, -0.02510313},
    {-0.115289405, 1.5081406, -0.81737375, 0.20826451, -0.020849079},
    {-0.021339044, 1.3206093, -0.6768934, 0.16145742, -0.014996109},
    {0.105176926, 1.0955571, -0.52667433, 0.11686546, -0.01002915},
    {0.24399188, 0.873112, -0.39293352, 0.08110977, -0.0064425804},
    {0.37974045, 0.6752689, -0.28475985, 0.054811776, -0.0040440946},
    {0.5032624, 0.5102403, -0.20204942, 0.03638145, -0.0025034933},
    {0.65345705, 0.32757798, -0.11869226, 0.019464348, -0.0012151992},
    {0.7990097, 0.17108147, -0.05553666, 0.008126736, -0.00045129203},
    {0.88877517, 0.08596373, -0.025249055, 0.003333531, -0.00016664149},
    {0.94072974, 0.04190985, -0.011233311, 0.0013506232, -6.138386e-05},
    {0.9693838, 0.019938713, -0.0049128733, 0.00054217275, -2.2588267e-05},
    {0.984587, 0.009299342, -0.0021197468, 0.00021615266, -8.3128425e-06},
    {0.99786025, 0.00090741186, -0.00012898043, 6.141008e-06, 0.0},
    {0.99903375, 0.00038297364, -5.083964e-05, 2.2592283e-06, 0.0},
    {0.99875873, 0.0005951471, -0.00010744603, 8.652559e-06, -2.621336e-07},
    {0.9997357, 0.00011328526, -1.8267678e-05, 1.312945e-06, -3.547719e-08},
    {1.0, 0.0, 0.0, 0.0, 0.0},
    {1.0, 0.0, 0.0, 0.0, 0.0},
}};

// P in erf(x) = x + x P(x^2) for 0 <= x <= 1, to 4.1e-8 and 1.4e-17.
constexpr std::array erf_small_f32{0.12837912,   -0.3761232,  0.112801135,
                                   -0.026709218, 0.004914917, -0.0005619984};
constexpr std::array erf_small_f64{
    0.12837916709551256,     -0.37612638903183343,    0.11283791670936917,
    -0.02686617064194657,    0.00522397759656389,     -0.0008548325473162532,
    0.00012055280029523285,  -1.4924454429151848e-05, 1.6443984218192481e-06,
    -1.6182501890591145e-07, 1.3609332683785031e-08,  -7.592361850306777e-10};

// P in erf(x) = 1 - P(x - 1)^4, to 4.9e-8 for 1 <= x <= 4 and to 6e-17 for 1 <= x <= 6.
// The fourth root flattens the tail enough that no exponential is needed.
constexpr std::array erf_large_f32{0.62976956,   -0.41549042,   0.0043957178, 0.050439816,
                                   -0.002842684, -0.0065742373, 0.0020151893, -0.00019100911};
constexpr std::array erf_large_f64{
    0.6297695139034098,     -0.41548532216164935,    0.004315721727842032,
    0.050890549402459365,   -0.0040309792327323825,  -0.00493083148117233,
    0.0007768023463350015,  0.0002960939642970709,   -7.335817984864181e-05,
    -9.571166088909953e-06, 3.7059468536323745e-06,  1.9297407986780832e-07,
    -9.050702256348153e-08, -3.295803740805513e-08,  1.2541544459905194e-08,
    -8.075004037299552e-10, -2.6831460943961697e-10, 6.386390315107175e-11,
    -5.693912669722568e-12, 1.9578544837619207e-13};

/// Evaluates at `x` the piece that the low bits of `index` name.
Values piecewise(const Pieces& pieces, const Values& index, const Values& x) {
  const auto coefficient = [&](std::size_t term) {
    avx512::Table table;
    std::ranges::transform(pieces, table.begin(),
                           [&](const auto& piece) { return piece.at(term); });
    return avx512::look_up(table, index);
  };
  Values sum = coefficient(piece_terms - 1);
  for (std::size_t term = piece_terms - 1; term > 0; --term) {
    sum = multiply_add(sum, x, coefficient(term - 1));
  }
  return sum;
}

Values erf_by_pieces(const Values& magnitude) {
  constexpr int fraction_bits = 3;
  const Values x = at_most(magnitude, 31.0 / 8);
  const Values index = (x + rounding_shift(f32, fraction_bits)).bits();
  return piecewise(erf_pieces, index, avx512::reduce(x, fraction_bits));
}

Values tanh_by_pieces(const Values& magnitude) {
  // The exponent and first three mantissa bits of x + 3/4 number pieces that widen as tanh
  // flattens.
  constexpr float offset = 0.75;
  constexpr int dropped_bits = mantissa_bits(f32) - 3;
  constexpr auto first =
      (std::bit_cast<std::uint32_t>(offset) >> dropped_bits) % avx512::table_size;
  Pieces pieces;
  std::ranges::rotate_copy(tanh_pieces, tanh_pieces.end() - first, pieces.begin());
  const Values x = at_most(magnitude, 11);
  return piecewise(pieces, (x + offset).bits() >> dropped_bits, x);
}

Values erf_by_polynomials(const Values& magnitude) {
  const Values x = at_most(magnitude, magnitude.type() == f32 ? 4 : 6);
  const Values small =
      multiply_add(x, polynomial(x * x, by_type(x, erf_small_f32, erf_small_f64)), x);
  const Values root = polynomial(x - 1, by_type(x, erf_large_f32, erf_large_f64));
  const Values square = root * root;
  const Values large = multiply_add(-square, square, 1);
  return select(x < 1, small, large);
}

bool has_pieces(const Values& x) {
  return x.target().has_avx512 && x.type() == f32;
}

}  // namespace

Values erf(const Values& x) {
  const Values magnitude = absolute(x);
  return copy_sign(has_pieces(x) ? erf_by_pieces(magnitude) : erf_by_polynomials(magnitude), x);
}

Values tanh(const Values& x) {
  const Values magnitude = absolute(x);
  return copy_sign(has_pieces(x) ? tanh_by_pieces(magnitude) : tanh_from_exp(magnitude), x);
}

}  // namespace tenon::jit::machine
