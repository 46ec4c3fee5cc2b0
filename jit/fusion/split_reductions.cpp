#include <algorithm>
#include <utility>

#include "fusion/fusion.hpp"
#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

constexpr std::int64_t block_cycles = 8'000;
constexpr std::int64_t most_blocks = 64;

/// The widest stride along `axis` among the loads inside the reduced loops.
double inner_stride(const Stage& stage, const Dependence& dependence, const Axis& axis) {
  double widest = 0;
  for (const Expression& load : stage.expressions) {
    if (load.kind == Kind::load && dependence.is_inner(load.dim)) {
      widest = std::max(widest, first_stride(load.dim, axis.variable));
    }
  }
  return widest;
}

bool should_split(const Kernel& kernel, const Arrays& arrays) {
  const Stage& stage = kernel.stages.front();
  if (stage.ordered || stage.reduced.empty() || !points(stage.parallel).is_static()) return false;
  const auto is_weight = [&](const Expression& load) {
    return stage.contracts && load.kind == Kind::load && arrays[load.array].home == Home::constant;
  };
  // A length that is not known yet may be any.
  const bool may_be_long = !cycles(stage).is_static() && possible_tasks(kernel) == 1;
  return (is_short_of_tasks(kernel) || may_be_long) &&
         std::ranges::none_of(stage.expressions, is_weight);
}

/// The reduced axis to cut: the outermost in memory of those that are long.
int axis_to_cut(const Stage& stage, const Dependence& dependence) {
  const auto merit = [&](const Axis& axis) {
    return std::pair(std::min(estimate(axis.extent), 32.0), inner_stride(stage, dependence, axis));
  };
  return static_cast<int>(std::ranges::max_element(stage.reduced, {}, merit) -
                          stage.reduced.begin());
}

/// Has the work inside the reduced loops skip the points where `guard` fails.
void skip_unless(Stage& stage, const Dim& guard, const Dim& along) {
  const Stage old = stage;
  const Dependence dependence(old);
  stage.expressions.clear();
  std::vector<int> moved;
  for (Expression expression : old.expressions) {
    for (int& operand : expression.operands) operand = moved[operand];
    const bool touches = expression.kind == Kind::load || expression.kind == Kind::check;
    if (touches &&
        (dependence.axes(static_cast<int>(moved.size())) & dependence.axes(along)) != 0) {
      expression.guards.push_back(guard);
    }
    if (expression.kind == Kind::reduce) {
      const int neutral =
          stage.add(Expression::literal(identity(expression.reduction, expression.type)));
      for (int& operand : expression.operands) {
        operand = stage.add({.kind = Kind::choose,
                             .type = expression.type,
                             .operands = {operand, neutral},
                             .guards = {guard}});
      }
    }
    moved.push_back(stage.add(std::move(expression)));
  }
  for (Store& store : stage.stores) store.value = moved[store.value];
  for (const auto& [store, before] : std::views::zip(stage.stores, old.stores)) {
    if (dependence.is_inner(before)) store.guards.push_back(guard);
  }
}

/// Turns `stage` into the one that joins the blocks, and gives the one that reduces each.
Stage split(Stage& stage, Arrays& arrays) {
  // Only the reduced axes join, since later stages may yet share the others.
  join_reduced_axes(stage);
  const Stage whole = stage;
  const Dependence dependence(whole);
  const int cut = axis_to_cut(whole, dependence);
  const Axis& axis = whole.reduced[cut];
  // A contiguous axis is cut between vectors.
  const std::int64_t grain = inner_stride(whole, dependence, axis) == 1 ? 64 : 1;
  Dim blocks = clamp(min(cycles(whole) / block_cycles, axis.extent / grain), 1, most_blocks);

  if (blocks.is_static() && axis.extent.is_static()) {
    // A count that divides the axis needs no masks.
    for (std::int64_t count = blocks.value(); 2 * count > blocks.value(); --count) {
      if (axis.extent % count != 0) continue;
      blocks = count;
      break;
    }
  }
  const bool is_even = axis.extent % blocks == 0;
  const Dim length =
      is_even ? axis.extent / blocks : ceil_divide(axis.extent, blocks * grain) * grain;

  Stage first = whole;
  Axis block = Axis::over(blocks);
  block.numbers_tasks = true;
  first.reduced[cut] = Axis::over(length);
  first.parallel.insert(first.parallel.begin(), block);
  const Dim position = block.variable * length + first.reduced[cut].variable;
  first.substitute({{axis.name(), position}});
  std::erase_if(first.stores,
                [inner = Dependence(first)](const Store& store) { return !inner.is_inner(store); });
  std::erase_if(stage.stores, [&](const Store& store) { return dependence.is_inner(store); });

  // The blocks' results are laid out like the stage's own.
  std::vector<Axis> order = whole.parallel;
  std::ranges::stable_sort(order, std::greater(),
                           [&](const Axis& each) { return inner_stride(whole, dependence, each); });
  Dim place;
  for (const Axis& each : order) place = place * each.extent + each.variable;
  stage.reduced = {Axis::over(blocks)};
  stage.contracts = false;
  stage.expressions.clear();
  std::vector<int> moved;
  for (Expression expression : whole.expressions) {
    const int number = static_cast<int>(moved.size());
    for (int& operand : expression.operands) operand = moved[operand];
    if (expression.kind == Kind::reduce) {
      const Dim results = points(whole.parallel);
      const ArrayId partial = arrays.add({expression.type, {blocks, results}});
      first.stores.push_back({partial, block.variable * results + place, number});
      expression.multiplies_bytes = false;
      expression.operands = {stage.add({.kind = Kind::load,
                                        .type = expression.type,
                                        .array = partial,
                                        .dim = stage.reduced[0].variable * results + place})};
    }
    const bool is_inner = (dependence.axes(number) & whole.reduced_set()) != 0;
    moved.push_back(is_inner ? -1 : stage.add(std::move(expression)));
  }
  for (Store& store : stage.stores) store.value = moved[store.value];
  stage.remove_unused();
  first.remove_unused();
  if (!is_even) skip_unless(first, axis.extent - 1 - position, first.reduced[cut].variable);

  // Each stage needs variables of its own.
  Substitution renamed;
  for (Axis& each : stage.parallel) {
    const std::string name = each.name();
    renamed[name] = (each = Axis::over(each.extent)).variable;
  }
  stage.substitute(renamed);
  return first;
}

/// Whether a check of an index lies behind a reduction, and so could not stay with the blocks.
bool checks_results(const Stage& stage, const Dependence& dependence) {
  for (int position = 0; position < std::ssize(stage.expressions); ++position) {
    if (stage.expressions[position].kind == Kind::check && dependence.follows_reduction(position))
      return true;
  }
  return false;
}

}  // namespace

void split_long_reductions(LoweredGraph& graph) {
  std::vector<Work> all;
  for (Work& work : graph.work) {
    if (auto* kernel = std::get_if<Kernel>(&work); kernel && !kernel->is_final) {
      Stage& stage = kernel->stages[0];
      const Dependence dependence(stage);
      if (should_split(*kernel, graph.arrays) && !checks_results(stage, dependence)) {
        all.emplace_back(Kernel::of(split(stage, graph.arrays)));
        if (stage.stores.empty()) continue;
        kernel->shared = stage.parallel;
      }
    }
    all.push_back(std::move(work));
  }
  graph.work = std::move(all);
}

}  // namespace tenon::jit
