#include "schedule/prefetch.hpp"

#include <algorithm>

namespace tenon::jit {
namespace {

/// The axis along which a register tile has several rows, or null.
const Axis* row_axis(const Stage& stage) {
  const auto found = std::ranges::find_if(
      stage.parallel, [](const Axis& axis) { return axis.lanes == 1 && axis.unroll > 1; });
  return found == stage.parallel.end() ? nullptr : &*found;
}

/// Where a tile's rows lie one after another, its steps between them fetch the next tile's.
void prefetch_next_rows(Stage& stage, const Expression& load) {
  const Axis* rows = row_axis(stage);
  const Axis& depth = stage.reduced.back();
  if (!rows || stage.reduced.size() > 1 || load.dim.slope(depth.variable) != Dim(1) ||
      load.dim.slope(rows->variable) != depth.extent) {
    return;
  }
  const Dim next_tile = load.dim + depth.extent * rows->unroll;
  stage.prefetches.push_back(
      {load.array, load.type, next_tile + depth.variable * (rows->unroll - 1)});
}

}  // namespace

void prefetch_activations(Stage& stage, const std::function<bool(ArrayId)>& is_distant) {
  const int vector = stage.vector_axis();
  if (!stage.contracts || stage.reduced.empty() || !has(stage.parallel_set(), vector)) return;
  const Dependence dependence(stage);
  const auto is_run = [&](const Dim& offset) {
    return !dependence.is_inner(offset) && offset.slope(stage.axis(vector).variable) == Dim(1);
  };
  for (const Expression& load : stage.expressions) {
    if (load.kind != Expression::Kind::load || !is_distant(load.array) ||
        !dependence.checks(load.dim).empty()) {
      continue;
    }
    if (is_run(load.dim)) stage.prefetches.push_back({load.array, load.type, load.dim});
    if (!has(dependence.axes(load.dim), vector)) prefetch_next_rows(stage, load);
  }
  for (const Store& store : stage.stores) {
    if (is_distant(store.array) && is_run(store.offset)) {
      stage.prefetches.push_back(
          {store.array, stage.expressions[store.value].type, store.offset, true});
    }
  }
}

}  // namespace tenon::jit
