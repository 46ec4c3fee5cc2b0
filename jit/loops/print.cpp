// A stage as text. Kernels with equal text share their code, so it must show all that matters.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "loops/stage.hpp"

namespace tenon::jit {

using Kind = Expression::Kind;

namespace {

std::string format_guards(const Guards& guards) {
  return guards.empty() ? "" : fmt::format(" if {} >= 0", fmt::join(guards, " >= 0, "));
}

std::string format_expression(const Expression& e) {
  const std::string operands =
      e.operands.empty() ? "" : fmt::format("(e{})", fmt::join(e.operands, ", e"));
  switch (e.kind) {
    case Kind::literal: return fmt::format("bits {:#x}", e.bits);
    case Kind::index: return format_as(e.dim);
    case Kind::load: return fmt::format("a{}[{}]", e.array, e.dim);
    case Kind::apply: return fmt::format("{}{}", e.operation, operands);
    case Kind::multiply_add: return "multiply_add" + operands;
    case Kind::choose: return "choose" + operands;
    case Kind::alarm: return "alarm" + operands;
    case Kind::check:
      return fmt::format("check{} as {} below {} or fault {}", operands, e.dim, e.extent, e.bits);
    case Kind::reduce: break;
  }
  return fmt::format("reduce {}{}{}", e.reduction, operands, e.multiplies_bytes ? " of bytes" : "");
}

}  // namespace

std::string format_as(const Stage& stage) {
  std::string text = stage.ordered ? "ordered" : stage.contracts ? "contraction" : "stage";
  if (stage.is_prologue) text += " ahead of the tasks";
  if (stage.needs_alarm) text += " after an alarm";
  const auto out = std::back_inserter(text);
  for (int number = 0; number < stage.axis_count(); ++number) {
    const Axis& axis = stage.axis(number);
    fmt::format_to(out, "\n  {} {} < {}, tile {}, unroll {}, lanes {}",
                   number < std::ssize(stage.parallel) ? "for" : "reduce", axis.variable,
                   axis.extent, axis.tile, axis.unroll, axis.lanes);
    if (const auto& reach = axis.reach) {
      fmt::format_to(out, ", slides by {}, {} behind, {} ahead", reach->pace, reach->behind,
                     reach->ahead);
    }
  }
  if (!stage.nonzero_where.empty()) text += "\n  only" + format_guards(stage.nonzero_where);
  for (int position = 0; position < std::ssize(stage.expressions); ++position) {
    const Expression& expression = stage.expressions[position];
    fmt::format_to(out, "\n    e{}: {} = {}{}", position, expression.type,
                   format_expression(expression), format_guards(expression.guards));
  }
  for (const Store& store : stage.stores) {
    fmt::format_to(out, "\n    a{}[{}] = e{}{}", store.array, store.offset, store.value,
                   format_guards(store.guards));
  }
  for (const Prefetch& prefetch : stage.prefetches) {
    fmt::format_to(out, "\n    prefetch a{}[{}]{}", prefetch.array, prefetch.offset,
                   prefetch.for_writing ? " to write" : "");
  }
  return text + '\n';
}

}  // namespace tenon::jit
