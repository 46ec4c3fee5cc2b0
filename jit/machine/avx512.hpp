#pragma once

#include <array>

#include "values.hpp"

// Instructions that only targets with `has_avx512` have, for floats of any lane count. Narrow
// values are widened and wide ones split, so every lane count gets the same bits.

namespace tenon::jit::machine::avx512 {

/// `x * 2^floor(exponent)`, rounded once. An infinite exponent gives 0 or infinity even for NaN.
Values scale(const Values& x, const Values& exponent);

/// `floor(log2(|x|))`, for subnormals too: minus infinity for 0, and infinity for infinity.
Values exponent(const Values& x);

enum class Interval : std::uint8_t { one_to_two = 0, three_quarters_to_three_halves = 3 };

/// `x` scaled by a power of two into `interval`: 1 for 0 and infinity, and NaN below 0.
Values mantissa(const Values& x, Interval interval);

/// `x` less the nearest multiple of `2^-fraction_bits`, with ties to even.
Values reduce(const Values& x, int fraction_bits);

inline constexpr int table_bits = 5;
inline constexpr int table_size = 1 << table_bits;
using Table = std::array<float, table_size>;

/// The f32 entries that the low `table_bits` bits of each u32 index name.
Values look_up(const Table& table, const Values& index);

}  // namespace tenon::jit::machine::avx512
