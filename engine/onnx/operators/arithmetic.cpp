// Elementwise arithmetic, comparisons and logic.
#include <limits>

#include "call.hpp"
#include "scope.hpp"

namespace tenon::importer {
namespace {

using Binary = Value (*)(Operand, Operand);

Operator binary(Binary function) {
  return [=](Call& call) { return function(call.input(0), call.input(1)); };
}

Value fold_inputs(Call& call, Binary function) {
  Value total = call.input(0);
  for (const Value next : call.inputs(1)) total = function(total, next);
  return total;
}

Operator variadic(Binary function) {
  return [=](Call& call) { return fold_inputs(call, function); };
}

/// For the functions that ONNX defines on integers too, by way of floats.
Operator through_floats(Value (*function)(Value)) {
  return [=](Call& call) {
    const Value x = call.input(0);
    return is_float(x.element_type()) ? function(x)
                                      : cast(function(cast(x, f64)), x.element_type());
  };
}

Value import_mean(Call& call) {
  return fold_inputs(call, operator+) / call.node().inputs.size();
}

Value import_mod(Call& call) {
  return (call.flag("fmod") ? remainder : modulo)(call.input(0), call.input(1));
}

Value import_pow(Call& call) {
  const Value base = call.input(0);
  const Value exponent = call.input(1);
  const ElementType type = base.element_type();
  // An integer base may have a fractional exponent.
  const ElementType working = is_float(exponent.element_type()) && !is_float(type) ? f64 : type;
  Value power = cast(exponent, working);
  if (product(power.shape()) == 1 && !power.constant()) {
    if (const auto& known = call.scope().known(power)) power = call.graph().constant(*known);
  }
  return cast(pow(cast(base, working), power), type);
}

Value import_bit_shift(Call& call) {
  call.required<std::string>("direction");
  const bool left = call.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return (left ? shift_left : shift_right)(call.input(0), call.input(1));
}

Value import_clip(Call& call) {
  Value x = call.input(0);
  const auto bound = [&](Value given) { return reshape(cast(given, x.element_type()), {}); };
  if (const Value low = call.operand("min", 11, 1)) x = maximum(x, bound(low));
  if (const Value high = call.operand("max", 11, 2)) x = minimum(x, bound(high));
  return x;
}

Value import_is_inf(Call& call) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Value x = call.input(0);
  const Value above = equal(x, infinity) & call.flag("detect_positive", true);
  return above | (equal(x, -infinity) & call.flag("detect_negative", true));
}

Value cast_to(Call& call, ElementType type) {
  call.ignore({"saturate", "round_mode"});  // These concern only 8-bit floats.
  return cast(call.input(0), type);
}

Value import_cast(Call& call) {
  return cast_to(call, element_type(call.required<std::int64_t>("to")));
}

Value import_cast_like(Call& call) {
  return cast_to(call, call.input(1).element_type());
}

Value import_bit_cast(Call& call) {
  return bit_cast(call.input(0), element_type(call.required<std::int64_t>("to")));
}

Value import_where(Call& call) {
  return where(call.input(0), call.input(1), call.input(2));
}

}  // namespace

OperatorTable arithmetic_operators() {
  return {
      {"Abs", unary(abs)},
      {"Acos", unary(acos)},
      {"Acosh", unary(acosh)},
      {"Add", binary(operator+)},
      {"And", binary(operator&)},
      {"Asin", unary(asin)},
      {"Asinh", unary(asinh)},
      {"Atan", unary(atan)},
      {"Atanh", unary(atanh)},
      {"BitCast", import_bit_cast},
      {"BitShift", import_bit_shift},
      {"BitwiseAnd", binary(operator&)},
      {"BitwiseNot", unary(operator~)},
      {"BitwiseOr", binary(operator|)},
      {"BitwiseXor", binary(operator^)},
      {"Cast", import_cast},
      {"CastLike", import_cast_like},
      {"Ceil", unary(ceil)},
      {"Clip", import_clip},
      {"Cos", unary(cos)},
      {"Cosh", unary(cosh)},
      {"Div", binary(operator/)},
      {"Equal", binary(equal)},
      {"Erf", through_floats(erf)},
      {"Exp", unary(exp)},
      {"Expm1", unary(expm1)},
      {"Floor", unary(floor)},
      {"Greater", binary(operator>)},
      {"GreaterOrEqual", binary(operator>=)},
      {"IsInf", import_is_inf},
      {"IsNaN", unary(is_nan)},
      {"Less", binary(operator<)},
      {"LessOrEqual", binary(operator<=)},
      {"Log", unary(log)},
      {"Log1p", unary(log1p)},
      {"Max", variadic(maximum)},
      {"Mean", import_mean},
      {"Min", variadic(minimum)},
      {"Mod", import_mod},
      {"Mul", binary(operator*)},
      {"Neg", unary(operator-)},
      {"Not", unary(operator~)},
      {"Or", binary(operator|)},
      {"Pow", import_pow},
      {"Reciprocal", unary([](Value x) { return 1 / x; })},
      {"Round", unary(round)},
      {"Sign", unary(sign)},
      {"Sin", unary(sin)},
      {"Sinh", unary(sinh)},
      {"Sqrt", unary(sqrt)},
      {"Sub", binary(operator-)},
      {"Sum", variadic(operator+)},
      {"Tan", unary(tan)},
      {"Where", import_where},
      {"Xor", binary(operator^)},
  };
}

}  // namespace tenon::importer
