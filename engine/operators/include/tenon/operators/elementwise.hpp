// Arithmetic, comparisons and logic. Operands share one element type, and broadcast as in NumPy.
// ScalarOperation says what happens at the edges.
#pragma once

#include <concepts>
#include <cstdint>
#include <variant>

#include <tenon/graph.hpp>

namespace tenon {

/// A value, or a number that takes the element type of the value that it meets. An integer type
/// must hold the number exactly.
class Operand {
 public:
  template <std::convertible_to<Value> V>
  Operand(const V& value) : held_(Value(value)) {}
  template <std::signed_integral Number>
  Operand(Number number) : held_(std::int64_t{number}) {}
  template <std::unsigned_integral Number>
  Operand(Number number) : held_(std::uint64_t{number}) {}
  template <std::floating_point Number>
  Operand(Number number) : held_(static_cast<double>(number)) {}

  /// Null for a number.
  const Value* value() const { return std::get_if<Value>(&held_); }
  /// The value itself, or the number as a scalar of `other`'s type and graph.
  Value like(Value other) const;

 private:
  std::variant<Value, std::int64_t, std::uint64_t, double> held_;
};

Value cast(Value x, ElementType type);
/// The same bits as another type of the same width. To or from floats, this is a host call.
Value bit_cast(Value x, ElementType type);
Value where(Value condition, Operand if_true, Operand if_false);

Value operator-(Value x);
Value operator+(Operand left, Operand right);
Value operator-(Operand left, Operand right);
Value operator*(Operand left, Operand right);
/// Integers truncate.
Value operator/(Operand left, Operand right);
/// Takes the dividend's sign, as C's fmod and % do.
Value remainder(Operand dividend, Operand divisor);
/// Takes the divisor's sign, as Python's % does.
Value modulo(Operand dividend, Operand divisor);
Value pow(Operand base, Operand exponent);
Value minimum(Operand left, Operand right);
Value maximum(Operand left, Operand right);
/// Gives `high` where the bounds cross.
Value clip(Value x, Operand low, Operand high);
Value abs(Value x);
/// -1, 0, 1 or NaN.
Value sign(Value x);

Value equal(Operand left, Operand right);
Value not_equal(Operand left, Operand right);
Value operator<(Operand left, Operand right);
Value operator<=(Operand left, Operand right);
Value operator>(Operand left, Operand right);
Value operator>=(Operand left, Operand right);
Value is_nan(Value x);
Value is_finite(Value x);

// Logical on booleans, and bitwise on integers.
Value operator&(Operand left, Operand right);
Value operator|(Operand left, Operand right);
Value operator^(Operand left, Operand right);
Value operator~(Value x);
Value shift_left(Operand x, Operand count);
Value shift_right(Operand x, Operand count);

/// What `!x` gives. Used as a Value, it is true where `x` is false or zero. Used as a condition, it
/// keeps its usual meaning for a handle: `if (!x)` asks whether `x` was left out.
struct Negation {
  Value operand;

  operator Value() const;
  explicit operator bool() const { return operand == Value(); }
  bool operator!() const { return operand != Value(); }
};
inline Negation operator!(Value x) {
  return {x};
}

// Floats only.
Value floor(Value x);
Value ceil(Value x);
/// Halves go to even.
Value round(Value x);
Value sqrt(Value x);
Value exp(Value x);
Value expm1(Value x);
Value log(Value x);
Value log1p(Value x);
Value sin(Value x);
Value cos(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);
Value erf(Value x);
Value sigmoid(Value x);

}  // namespace tenon
