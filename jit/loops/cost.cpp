// How much work a stage is.
#include "loops/stage.hpp"

namespace tenon::jit {

using Kind = Expression::Kind;

int cost(const Expression& expression) {
  switch (expression.kind) {
    case Kind::literal:
    case Kind::load: return 0;
    case Kind::apply: return cost(expression.operation);
    case Kind::check: return 4;
    default: return 1;
  }
}

Dim points(std::span<const Axis> axes) {
  Dim count = 1;
  for (const Axis& axis : axes) count = count * axis.extent;
  return count;
}

namespace {

/// Sums `weight` over the expressions, counting each once for every time that it is computed.
Dim weigh(const Stage& stage, const std::function<int(const Expression&)>& weight) {
  if (stage.needs_alarm) return 0;
  const Dependence dependence(stage);
  std::int64_t inner = 0;
  std::int64_t outer = 0;
  for (int position = 0; position < std::ssize(stage.expressions); ++position) {
    (dependence.is_inner(position) ? inner : outer) += weight(stage.expressions[position]);
  }
  return points(stage.parallel) * (points(stage.reduced) * inner + outer);
}

}  // namespace

Dim operations(const Stage& stage) {
  return weigh(stage, [](const Expression& expression) {
    if (expression.kind == Kind::reduce)
      return expression.multiplies_bytes ? 8 : static_cast<int>(expression.operands.size());
    return expression.kind == Kind::multiply_add ? 2 : int{expression.kind == Kind::apply};
  });
}

Dim cycles(const Stage& stage) {
  // Two operations a cycle on sixteen lanes. A contraction's loads hide behind its arithmetic.
  constexpr int per_cycle = 32;
  constexpr int memory_cost = 4;
  const Dim work = weigh(stage, [&](const Expression& expression) {
    return expression.kind == Kind::load && !stage.contracts ? memory_cost : cost(expression);
  });
  const Dim stored = points(stage.parallel) * std::ssize(stage.stores) * memory_cost;
  return (work + stored) * (stage.ordered ? 8 : 1) / per_cycle;
}

}  // namespace tenon::jit
