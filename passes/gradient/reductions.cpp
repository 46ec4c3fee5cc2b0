// Reduce, scan and scatter all combine groups of elements, and differ only in which ones.
#include <functional>

#include "gradient/rules.hpp"

namespace tenon::derivative {
namespace {

struct Groups {
  /// From a value for each element to a value for each group.
  std::function<Value(Value, Reduction)> combine;
  /// Gives each element the sum over the groups that it is in.
  std::function<Value(Value)> spread;
};

/// The product of the others is the whole product divided by the element, unless that is zero.
Value through_product(const Groups& groups, Value x, Value y, Value seed) {
  const Value is_zero = equal(x, 0);
  const Value divisor = where(is_zero, 1, x);
  const Value elsewhere = groups.spread(seed * y) / divisor;

  const Value zero_count = groups.combine(cast(is_zero, x.element_type()), Reduction::sum);
  const Value rest = seed * groups.combine(divisor, Reduction::product);
  const Value alone = groups.spread(where(equal(zero_count, 1), rest, 0));
  // One of two zeros has a slope of zero, but second derivatives need to see the other zero in it.
  const Value pair = where(equal(zero_count, 2), rest, 0);
  const Value both = groups.spread(pair * groups.combine(where(is_zero, x, 0), Reduction::sum));
  const Value other = both - x * groups.spread(pair);
  return where(is_zero, alone + other, elsewhere);
}

/// Ties share equally. Each element must be in one group.
Value through_extreme(const Groups& groups, Value x, Value y, Value seed) {
  const Value wins = equal(x, groups.spread(y));
  const Value winner_count = groups.combine(cast(wins, x.element_type()), Reduction::sum);
  return where(wins, groups.spread(seed / winner_count), 0);
}

Value through(Reduction reduction, const Groups& groups, Value x, const Question& question) {
  if (reduction == Reduction::sum) return groups.spread(question.seed);
  const auto through_groups = reduction == Reduction::product ? through_product : through_extreme;
  return through_groups(groups, x, question.result(), question.seed);
}

/// Of several updates to one place, only the last counts.
Value through_overwrite(int axis, const Question& question) {
  const Value indices = question[1];
  if (question.operand == 0) {
    return scatter(question.seed, indices, zeros(question.seed, question[2].shape()), axis);
  }
  const Value turns = reshape(iota(indices.graph(), product(indices.shape())), indices.shape());
  const Value last_turns = scatter(zeros(turns, {question[0].shape()[axis]}), indices, turns);
  Shape aligned = indices.shape();
  aligned.resize(question[2].rank() - axis, 1);
  const Value counts = reshape(equal(gather(last_turns, indices), turns), aligned);
  return where(counts, gather(question.seed, indices, axis), 0);
}

}  // namespace

Value rule(const primitive::Reduce& reduced, const Question& question) {
  const Value x = question[0];
  const Groups groups{
      [&](Value values, Reduction how) { return reduce(values, how, reduced.axes, true); },
      [&](Value values) { return broadcast(values, x.shape()); }};
  return through(reduced.reduction, groups, x, question);
}

Value rule(const primitive::Scan& running, const Question& question) {
  const Value x = question[0];
  const int axis = running.axis;
  if (running.reduction == Reduction::minimum || running.reduction == Reduction::maximum) {
    const Value leads = equal(x, question.result());
    const Value leader = scan(where(leads, positions_along(x, axis), 0), Reduction::maximum, axis);
    return scatter_elements(zeros(x, x.shape()), leader, question.seed, axis, Reduction::sum);
  }
  const Groups groups{
      [&](Value values, Reduction how) { return scan(values, how, axis); },
      [&](Value values) { return flip(cumulative_sum(flip(values, axis), axis), axis); }};
  return through(running.reduction, groups, x, question);
}

Value rule(const primitive::Scatter& update, const Question& question) {
  const int axis = update.axis;
  if (!update.reduction) return through_overwrite(axis, question);
  if (update.reduction == Reduction::sum) {
    return question.operand == 0 ? question.seed : gather(question.seed, question[1], axis);
  }
  // The groups' elements are the data, followed along the axis by the updates.
  const Value data = question[0];
  const Value indices = flatten(question[1]);
  const Shape sizes{data.shape()[axis], indices.shape()[0]};
  Shape listed = data.shape();
  listed[axis] = sizes[1];
  const Groups groups{
      [&](Value values, Reduction how) {
        const std::vector<Value> parts = split(values, axis, sizes);
        return scatter(parts[0], indices, parts[1], axis, how);
      },
      [&](Value values) { return concat({values, gather(values, indices, axis)}, axis); }};
  const Value elements = concat({data, reshape(question[2], listed)}, axis);
  const auto parts = split(through(*update.reduction, groups, elements, question), axis, sizes);
  return question.operand == 0 ? parts[0] : reshape(parts[1], question[2].shape());
}

}  // namespace tenon::derivative
