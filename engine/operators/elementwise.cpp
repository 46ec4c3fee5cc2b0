#include <tenon/operators/elementwise.hpp>

#include <limits>
#include <numbers>

#include "building.hpp"

namespace tenon {
namespace {

using Operation = ScalarOperation;

/// The operands as values of one type.
std::pair<Value, Value> values(Operand left, Operand right) {
  const Value* model = left.value() ? left.value() : right.value();
  expect(model != nullptr, "two numbers have no element type; make one a Graph::scalar");
  return {left.like(*model), right.like(*model)};
}

Value unary(Operation operation, Value x) {
  return emit(primitive::Elementwise{operation}, {x});
}

Value binary(Operation operation, Operand left, Operand right) {
  const auto [first, second] = values(left, right);
  return emit(primitive::Elementwise{operation}, {first, second});
}

/// `magnitude`, negated where `x` is negative.
Value with_sign_of(Value x, Value magnitude) {
  return where(x < 0, -magnitude, magnitude);
}

/// `abs(x)`, but with the slope of the positive side at zero, where smooth functions need one.
Value unsigned_part(Value x) {
  return with_sign_of(x, x);
}

/// The inverse hyperbolic functions are `log(2 x)` once `x * x` swamps 1, long before it overflows.
Value unless_huge(Value x, Value result) {
  const Value asymptote = log(x) + std::numbers::ln2;
  return where(x > 1e9, asymptote, result);
}

/// The first operand's bytes, as the type of the second.
std::vector<Tensor> copy_bits(std::span<const Tensor> operands) {
  Tensor result(operands[1].type(), operands[0].extents());
  std::copy_n(operands[0].data(), result.byte_size(), result.data());
  return {result};
}

/// The angle of a point with no negative coordinate.
Value angle_of(Value x, Value y) {
  // Measured from the nearest of three directions, its tangent is at most a half.
  const Value steep = y > x * 2;
  const Value flat = y * 2 <= x;
  const Value rise = where(steep, -x, where(flat, y, y - x));
  const Value tangent = rise / where(steep, y, where(flat, x, y + x));
  const Value square = tangent * tangent;
  // Taylor's series, until its terms vanish in rounding.
  const auto coefficient = [](int term) { return (term % 2 == 0 ? 1.0 : -1.0) / (2 * term + 1); };
  int term = x.element_type() == f64 ? 24 : 10;
  Value series = Operand(coefficient(term)).like(x);
  while (--term > 0) series = series * square + coefficient(term);
  const Value rest = tangent * square * series + tangent;
  constexpr double diagonal = std::numbers::pi / 4;
  return where(flat, rest, rest + where(steep, Operand(2 * diagonal).like(x), diagonal));
}

/// `sqrt(1 - x * x)`, which does not cancel near 1.
Value other_leg(Value x) {
  const Value below = 1 - x;
  return sqrt(below * x + below);
}

}  // namespace

Value Operand::like(Value other) const {
  Graph& graph = other.graph();
  const ElementType type = other.element_type();
  const auto exactly = [&](std::integral auto number) {
    return graph.constant(dispatch(type, [&]<class T>(T) {
      const auto stored = static_cast<T>(number);
      if constexpr (std::integral<T>) {
        expect(std::cmp_equal(+stored, number), "{} is not a value of {}; cast the tensor", number,
               type);
      }
      return Tensor::scalar(stored);
    }));
  };
  return std::visit(Overloaded{[](Value value) { return value; },
                               [&](double number) { return graph.scalar(type, number); }, exactly},
                    held_);
}

Value cast(Value x, ElementType type) {
  return x.element_type() == type ? x : emit(primitive::Elementwise{Operation::cast, type}, {x});
}

Value bit_cast(Value x, ElementType type) {
  expect(size_of(type) == size_of(x.element_type()), "{} and {} differ in width", x.element_type(),
         type);
  if (type == x.element_type() || (!is_float(type) && !is_float(x.element_type()))) {
    return cast(x, type);
  }
  return host_call<copy_bits>("bit_cast", {x, x.graph().scalar(type, 0)}, {{type, x.shape()}})[0];
}

Value where(Value condition, Operand if_true, Operand if_false) {
  const auto [first, second] = values(if_true, if_false);
  return emit(primitive::Elementwise{Operation::select}, {condition, first, second});
}

// clang-format off
Value operator-(Value x) { return unary(Operation::negate, x); }
Value operator~(Value x) { return unary(Operation::bit_not, x); }
Value abs(Value x) { return unary(Operation::absolute, x); }
Value floor(Value x) { return unary(Operation::floor, x); }
Value ceil(Value x) { return unary(Operation::ceil, x); }
Value round(Value x) { return unary(Operation::round, x); }
Value sqrt(Value x) { return unary(Operation::sqrt, x); }
Value exp(Value x) { return unary(Operation::exp, x); }
Value expm1(Value x) { return unary(Operation::expm1, x); }
Value log(Value x) { return unary(Operation::log, x); }
Value log1p(Value x) { return unary(Operation::log1p, x); }
Value sin(Value x) { return unary(Operation::sin, x); }
Value cos(Value x) { return unary(Operation::cos, x); }
Value tanh(Value x) { return unary(Operation::tanh, x); }
Value erf(Value x) { return unary(Operation::erf, x); }
Value sigmoid(Value x) { return unary(Operation::sigmoid, x); }

Value operator+(Operand left, Operand right) { return binary(Operation::add, left, right); }
Value operator-(Operand left, Operand right) { return binary(Operation::subtract, left, right); }
Value operator*(Operand left, Operand right) { return binary(Operation::multiply, left, right); }
Value operator/(Operand left, Operand right) { return binary(Operation::divide, left, right); }
Value operator&(Operand left, Operand right) { return binary(Operation::bit_and, left, right); }
Value operator|(Operand left, Operand right) { return binary(Operation::bit_or, left, right); }
Value operator^(Operand left, Operand right) { return binary(Operation::bit_xor, left, right); }
Value operator<(Operand left, Operand right) { return binary(Operation::less, left, right); }
Value operator<=(Operand left, Operand right) { return binary(Operation::less_equal, left, right); }
Value operator>(Operand left, Operand right) { return right < left; }
Value operator>=(Operand left, Operand right) { return right <= left; }
Value equal(Operand left, Operand right) { return binary(Operation::equal, left, right); }
Value not_equal(Operand left, Operand right) { return ~equal(left, right); }
Value minimum(Operand left, Operand right) { return binary(Operation::minimum, left, right); }
Value maximum(Operand left, Operand right) { return binary(Operation::maximum, left, right); }
Value shift_left(Operand x, Operand count) { return binary(Operation::shift_left, x, count); }
Value shift_right(Operand x, Operand count) { return binary(Operation::shift_right, x, count); }
// clang-format on

Negation::operator Value() const {
  return ~cast(operand, boolean);
}

Value remainder(Operand dividend, Operand divisor) {
  return binary(Operation::remainder, dividend, divisor);
}

Value modulo(Operand dividend, Operand divisor) {
  const auto [x, y] = values(dividend, divisor);
  const Value rest = remainder(x, y);
  if (is_unsigned_integer(rest.element_type())) return rest;
  const Value signs_differ = (rest < 0) ^ (y < 0);
  return where(signs_differ & not_equal(rest, 0), rest + y, rest);
}

Value pow(Operand base, Operand exponent) {
  const auto [x, y] = values(base, exponent);
  const Tensor* fixed = y.constant();
  if (fixed && fixed->size() == 1 && y.rank() <= x.rank() && y.element_type() == x.element_type()) {
    const auto power = fixed->at<double>(0);
    if (power == 1) return x;
    if (power == 2) return x * x;
    if (power == 3) return x * x * x;
    if (power == -1) return 1 / x;
  }
  return binary(Operation::power, x, y);
}

Value clip(Value x, Operand low, Operand high) {
  return minimum(maximum(x, low), high);
}

Value sign(Value x) {
  if (is_unsigned_integer(x.element_type())) return minimum(x, 1);
  const Value unless_positive = where(x < 0, -1, x);
  return where(x > 0, 1, unless_positive);
}

Value is_nan(Value x) {
  return not_equal(x, x);
}

Value is_finite(Value x) {
  return abs(x) < std::numeric_limits<double>::infinity();
}

Value tan(Value x) {
  const Value sine = sin(x);
  return sine / cos(x);
}

Value asin(Value x) {
  const Value size = unsigned_part(x);
  return with_sign_of(x, angle_of(other_leg(size), size));
}

Value acos(Value x) {
  const Value size = unsigned_part(x);
  const Value acute = angle_of(size, other_leg(size));
  return where(x < 0, std::numbers::pi - acute, acute);
}

Value atan(Value x) {
  return with_sign_of(x, angle_of(Operand(1).like(x), unsigned_part(x)));
}

Value sinh(Value x) {
  // With t = exp(|x| / 2) - 1, this is 2 sinh(|x| / 2) cosh(|x| / 2): nothing cancels near zero,
  // and nothing overflows before the result does.
  const Value t = expm1(unsigned_part(x) * 0.5);
  const Value inverse = 1 / (t + 1);
  const Value twice_sinh = where(t > 1, t + 1 - inverse, t + t * inverse);
  return with_sign_of(x, twice_sinh * ((t + 1 + inverse) * 0.5));
}

Value cosh(Value x) {
  // exp(|x|) overflows a little before half of it does.
  const Value root = exp(unsigned_part(x) * 0.5);
  const Value larger = root * 0.5 * root;
  return larger + 0.25 / larger;
}

Value asinh(Value x) {
  const Value size = unsigned_part(x);
  const Value square = x * x;
  return with_sign_of(x, unless_huge(size, log1p(size + square / (1 + sqrt(1 + square)))));
}

Value acosh(Value x) {
  const Value excess = x - 1;
  const Value root = sqrt(excess);
  return unless_huge(x, log1p(excess + root * sqrt(x + 1)));
}

Value atanh(Value x) {
  const Value rising = log1p(x);
  return (rising - log1p(-x)) * 0.5;
}

}  // namespace tenon
