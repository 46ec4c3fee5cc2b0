#include "loops/stage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

namespace tenon::jit {

using Kind = Expression::Kind;

Dim new_variable(const Dim& extent) {
  // The digits are padded so that names sort by age, whatever the counter has reached. The order
  // of terms, and with it the generated code, is then the same in every compilation.
  static std::atomic<std::uint64_t> count = 0;
  return Dim::symbol(fmt::format("\x01{:012x}", count++), 0, extent - 1);
}

bool is_variable(std::string_view symbol) {
  return symbol.starts_with('\x01');
}

void require(Guards& guards, const Dim& guard) {
  if (!provably_at_most(0, guard) && !std::ranges::contains(guards, guard)) guards.push_back(guard);
}

Expression Expression::literal(const Tensor& scalar) {
  static_assert(std::endian::native == std::endian::little);
  Expression expression{.kind = Kind::literal, .type = scalar.type()};
  std::memcpy(&expression.bits, scalar.data(), static_cast<std::size_t>(scalar.byte_size()));
  return expression;
}

int Stage::add(Expression expression) {
  const auto found = std::ranges::find(expressions, expression);
  if (found != expressions.end()) return static_cast<int>(found - expressions.begin());
  expressions.push_back(std::move(expression));
  return static_cast<int>(expressions.size()) - 1;
}

Axis& Stage::axis(int number) {
  return number < std::ssize(parallel) ? parallel[number] : reduced[number - parallel.size()];
}

const Axis& Stage::axis(int number) const {
  return const_cast<Stage&>(*this).axis(number);
}

int Stage::vector_axis() const {
  for (int number = 0; number < axis_count(); ++number) {
    if (axis(number).lanes > 1) return number;
  }
  return -1;
}

const Axis* Stage::sliding_axis() const {
  const auto found = std::ranges::find_if(parallel, [](const Axis& each) { return !!each.reach; });
  return found == parallel.end() ? nullptr : &*found;
}

void Stage::for_each_dim(const std::function<void(Dim&)>& visitor) {
  for (Expression& expression : expressions) {
    visitor(expression.dim);
    visitor(expression.extent);
    std::ranges::for_each(expression.guards, visitor);
  }
  for (Store& store : stores) {
    visitor(store.offset);
    std::ranges::for_each(store.guards, visitor);
  }
  for (Prefetch& prefetch : prefetches) visitor(prefetch.offset);
  std::ranges::for_each(nonzero_where, visitor);
}

void Stage::for_each_dim(const std::function<void(const Dim&)>& visitor) const {
  const_cast<Stage&>(*this).for_each_dim([&](Dim& dim) { visitor(dim); });
}

void Stage::substitute(const Substitution& replacements) {
  for_each_dim([&](Dim& dim) { dim = dim.substitute(replacements).recombined(); });
}

int Stage::division_count() const {
  int count = 0;
  for_each_dim([&](const Dim& dim) { count += dim.division_count(); });
  return count;
}

void Stage::remove_unused() {
  std::vector<int> roots;
  roots.reserve(stores.size());
  for (const Store& store : stores) roots.push_back(store.value);
  for (int position = 0; position < std::ssize(expressions); ++position) {
    if (expressions[position].has_effect()) roots.push_back(position);
  }
  const std::vector<bool> needed = Dependence(*this).needed_by(roots, true);

  std::vector<Expression> old = std::exchange(expressions, {});
  std::vector<int> moved(old.size());
  for (std::size_t position = 0; position < old.size(); ++position) {
    if (!needed[position]) continue;
    for (int& operand : old[position].operands) operand = moved[operand];
    moved[position] = add(std::move(old[position]));
  }
  for (Store& store : stores) store.value = moved[store.value];
}

Dependence::Dependence(const Stage& stage) : stage_(&stage) {
  for (int number = 0; number < stage.axis_count(); ++number) {
    axis_numbers_[stage.axis(number).name()] = number;
  }
  for (const Expression& expression : stage.expressions) {
    std::vector<int> inputs = expression.operands;
    AxisSet set = 0;
    const auto use = [&](const Dim& dim) {
      set |= axes(dim);
      inputs.append_range(checks(dim));
    };
    std::ranges::for_each(expression.guards, use);
    if (expression.kind == Kind::check) {
      checks_[*expression.dim.as_symbol()] = static_cast<int>(axes_.size());
    } else {
      use(expression.dim);
    }
    bool follows = expression.kind == Kind::reduce;
    for (const int input : inputs) {
      set |= axes_[input];
      follows = follows || follows_reduction_[input];
    }
    if (expression.kind == Kind::reduce) {
      set = stage.ordered ? set | stage.reduced_set() : set & stage.parallel_set();
    }
    axes_.push_back(set);
    follows_reduction_.push_back(follows);
    inputs_.push_back(std::move(inputs));
  }
}

AxisSet Dependence::axes(const Dim& dim) const {
  AxisSet set = 0;
  dim.for_each_atom([&](const Dim::Atom& atom) {
    if (const auto axis = axis_numbers_.find(atom.name); axis != axis_numbers_.end()) {
      set |= AxisSet{1} << axis->second;
    } else if (const auto check = checks_.find(atom.name); check != checks_.end()) {
      set |= axes_[check->second];
    }
  });
  return set;
}

std::vector<int> Dependence::checks(const Dim& dim) const {
  std::vector<int> found;
  dim.for_each_atom([&](const Dim::Atom& atom) {
    if (const auto check = checks_.find(atom.name); check != checks_.end()) {
      found.push_back(check->second);
    }
  });
  return found;
}

bool Dependence::is_inner(const Dim& dim) const {
  return (axes(dim) & stage_->reduced_set()) != 0;
}

bool Dependence::is_inner(int expression) const {
  return stage_->expressions[expression].kind == Kind::reduce ||
         (axes_[expression] & stage_->reduced_set()) != 0;
}

bool Dependence::is_inner(const Store& store) const {
  return stage_->ordered || is_inner(store.offset);
}

std::vector<bool> Dependence::needed_by(std::span<const int> roots, bool through_reductions) const {
  std::vector<bool> needed(axes_.size());
  for (const int root : roots) needed[root] = true;
  for (int position = static_cast<int>(needed.size()) - 1; position >= 0; --position) {
    if (!needed[position]) continue;
    if (stage_->expressions[position].kind == Kind::reduce && !through_reductions) continue;
    for (const int input : inputs_[position]) needed[input] = true;
  }
  return needed;
}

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
