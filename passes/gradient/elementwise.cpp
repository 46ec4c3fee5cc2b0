#include <fmt/format.h>

#include <numbers>

#include "gradient/rules.hpp"

namespace tenon::derivative {
namespace {

/// All of the seed where this operand `wins`, and half of it in a tie.
Value winners_share(Value wins, const Question& question) {
  const Value tied = equal(question[0], question[1]);
  const Value share_of_tie = where(tied, question.seed * 0.5, 0);
  return where(wins, question.seed, share_of_tie);
}

/// The substitutes keep 0 * infinity out of the slopes at a base of 0.
Value power_slope(const Question& question) {
  const Value base = question[0];
  const Value exponent = question[1];
  const Value at_zero = equal(base, 0);
  if (question.operand == 1) return question.result() * log(where(at_zero, 1, base));
  const Value lowered = exponent - 1;
  return exponent * pow(base, where(at_zero & equal(exponent, 0), 1, lowered));
}

}  // namespace

Value rule(const primitive::Elementwise& map, const Question& question) {
  using Operation = ScalarOperation;
  const Value seed = question.seed;
  const Value x = question.subject();
  const Value y = question.result();
  const bool first = question.operand == 0;
  const auto other = [&] { return question[1 - question.operand]; };
  switch (map.operation) {
    case Operation::cast: return cast(seed, x.element_type());
    case Operation::select:
      return question.operand == 1 ? where(question[0], seed, 0) : where(question[0], 0, seed);
    case Operation::negate: return -seed;
    case Operation::absolute: return seed * sign(x);
    case Operation::add: return seed;
    case Operation::subtract: return first ? seed : -seed;
    case Operation::multiply: return seed * other();
    case Operation::divide: return first ? seed / other() : -(seed / x) * y;
    case Operation::remainder: return first ? seed : seed * round((y - other()) / x);
    case Operation::power: return seed * power_slope(question);
    case Operation::minimum: return winners_share(x < other(), question);
    case Operation::maximum: return winners_share(x > other(), question);
    case Operation::floor:
    case Operation::ceil:
    case Operation::round: return {};
    case Operation::sqrt: return seed * 0.5 / y;
    case Operation::exp: return seed * y;
    case Operation::expm1: return seed * exp(x);
    case Operation::log: return seed / x;
    case Operation::log1p: return seed / (x + 1);
    case Operation::sin: return seed * cos(x);
    case Operation::cos: return seed * -sin(x);
    case Operation::tanh: return seed * (1 - y * y);
    case Operation::erf: return seed * (exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi));
    case Operation::sigmoid: return seed * (y * (1 - y));
    default: throw InternalError(fmt::format("{} gives no float to differentiate", map.operation));
  }
}

}  // namespace tenon::derivative
