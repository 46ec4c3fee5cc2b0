#include "loops/work.hpp"

#include <algorithm>
#include <cmath>

#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

void add_once(std::vector<ArrayId>& arrays, ArrayId array) {
  if (!std::ranges::contains(arrays, array)) arrays.push_back(array);
}

/// Whether the stage's innermost work runs through memory along `axis`.
bool runs_along(const Stage& stage, const Axis& axis) {
  const auto is_unit = [&](const Dim& offset) { return first_stride(offset, axis.variable) == 1; };
  if (stage.reduced.empty() || stage.contracts) return is_unit(stage.stores.back().offset);
  const Dependence dependence(stage);
  return std::ranges::any_of(stage.expressions, [&](const Expression& load) {
    return dependence.is_inner(load.dim) && is_unit(load.dim);
  });
}

}  // namespace

Kernel Kernel::of(Stage stage) {
  Kernel kernel{.shared = stage.parallel};
  kernel.stages.push_back(std::move(stage));
  return kernel;
}

std::vector<ArrayId> arrays_read(const Kernel& kernel) {
  std::vector<ArrayId> arrays;
  for (const Stage& stage : kernel.stages) {
    for (const Expression& expression : stage.expressions) {
      if (expression.kind == Expression::Kind::load) add_once(arrays, expression.array);
    }
  }
  return arrays;
}

std::vector<ArrayId> arrays_written(const Kernel& kernel) {
  std::vector<ArrayId> arrays;
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores) add_once(arrays, store.array);
  }
  return arrays;
}

std::vector<ArrayId> arrays_read(const Work& work) {
  const auto* call = std::get_if<Call>(&work);
  return call ? call->step.reads : arrays_read(std::get<Kernel>(work));
}

std::vector<ArrayId> arrays_written(const Work& work) {
  const auto* call = std::get_if<Call>(&work);
  return call ? call->step.writes : arrays_written(std::get<Kernel>(work));
}

std::set<ArrayId> roots_touched(const Work& work, const Arrays& arrays) {
  std::set<ArrayId> roots;
  for (const std::vector<ArrayId>& list : {arrays_read(work), arrays_written(work)}) {
    for (const ArrayId array : list) roots.insert(arrays.root(array));
  }
  return roots;
}

std::vector<int> count_users(const LoweredGraph& graph) {
  std::vector<int> users(graph.arrays.size());
  for (const Work& work : graph.work) {
    for (const ArrayId root : roots_touched(work, graph.arrays)) ++users[root];
  }
  return users;
}

Dim cycles(const Kernel& kernel) {
  Dim total;
  for (const Stage& stage : kernel.stages) total = total + cycles(stage);
  return total;
}

double possible_tasks(const Kernel& kernel) {
  const bool contracts = std::ranges::any_of(kernel.stages, &Stage::contracts);
  const double tile_columns = contracts ? 64 : 128;
  constexpr double tile_rows = 6;
  double tasks = 1;
  bool cuts_columns = false;
  for (const Axis& axis : kernel.shared) {
    const bool is_columns = std::ranges::any_of(
        kernel.stages, [&](const Stage& stage) { return runs_along(stage, axis); });
    cuts_columns = cuts_columns || is_columns;
    tasks *= std::ceil(estimate(axis.extent) / (is_columns ? tile_columns : 1));
  }
  return contracts && !cuts_columns ? std::ceil(tasks / tile_rows) : tasks;
}

bool is_short_of_tasks(const Kernel& kernel) {
  constexpr double enough_tasks = 8;
  constexpr double enough_cycles = 32'000;
  return possible_tasks(kernel) < enough_tasks && estimate(cycles(kernel)) > enough_cycles;
}

}  // namespace tenon::jit
