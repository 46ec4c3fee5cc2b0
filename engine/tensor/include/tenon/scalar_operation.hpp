#pragma once

#include <cstdint>
#include <string_view>

#include <tenon/element_type.hpp>

namespace tenon {

/// What an elementwise node does to each element. Operands share one type, which is also the
/// result's, except where noted. Integers wrap, and no operation traps.
enum class ScalarOperation : std::uint8_t {
  /// To any type. Float to integer truncates and saturates, and NaN gives 0. Integer to integer
  /// wraps. To boolean is `x != 0`.
  cast,
  /// `condition ? a : b`, where the condition is boolean.
  select,

  // Floats and integers.
  negate,
  absolute,
  add,
  subtract,
  multiply,
  divide,     ///< Integers truncate, and x / 0 is 0.
  remainder,  ///< Exact, with the dividend's sign, as C's fmod and %. For integers x % 0 is 0.
  power,      ///< As C's pow. An integer to a negative power is 0, unless it is 1 or -1.

  // Any type.
  minimum,     ///< NaN if either operand is.
  maximum,     ///< NaN if either operand is.
  equal,       ///< Gives boolean.
  less,        ///< Gives boolean.
  less_equal,  ///< Gives boolean.

  // Floats.
  floor,
  ceil,
  round,  ///< Halves go to even.
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tanh,
  erf,
  sigmoid,  ///< 1 / (1 + exp(-x)), accurate where that formula would overflow.

  // Integers and booleans.
  bit_and,
  bit_or,
  bit_xor,
  bit_not,

  // Integers. The count is read as unsigned; one of the type's width or more shifts every bit out.
  shift_left,
  shift_right,  ///< Signed types shift their sign in.
};

inline constexpr int scalar_operation_count = static_cast<int>(ScalarOperation::shift_right) + 1;

std::string_view format_as(ScalarOperation operation);

/// The number of operands.
int arity(ScalarOperation operation);

/// Whether the operation is defined on operands of `type` (for select, those it chooses between).
bool accepts(ScalarOperation operation, ElementType type);

bool is_comparison(ScalarOperation operation);

/// The rough cost of one application, in additions.
int cost(ScalarOperation operation);

}  // namespace tenon
