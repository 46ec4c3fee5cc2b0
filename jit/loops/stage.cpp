#include "loops/stage.hpp"

#include <fmt/format.h>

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

}  // namespace tenon::jit
