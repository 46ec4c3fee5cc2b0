#include <algorithm>

#include "fusion/fusion.hpp"
#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

/// The parallel axis along which a reduction's results lie side by side, or -1.
int column_axis(const Stage& stage) {
  if (stage.reduced.empty() || stage.ordered) return -1;
  for (int number = 0; number < std::ssize(stage.parallel); ++number) {
    const Axis& axis = stage.parallel[number];
    if (first_stride(stage.stores.back().offset, axis.variable) == 1 && estimate(axis.extent) > 4) {
      return number;
    }
  }
  return -1;
}

bool needs_panels(const Stage& stage, const Expression& load, int columns, const Arrays& arrays) {
  const Dependence dependence(stage);
  const AxisSet axes = dependence.axes(load.dim);
  if (!has(axes, columns) || (axes & stage.reduced_set()) == 0 || !load.guards.empty() ||
      arrays[load.array].home == Home::constant || !dependence.checks(load.dim).empty()) {
    return false;
  }
  double elements = 1;
  double reuses = 1;
  double widest_row = 0;
  for (int number = 0; number < stage.axis_count(); ++number) {
    const Axis& axis = stage.axis(number);
    (has(axes, number) ? elements : reuses) *= estimate(axis.extent);
    if (has(stage.reduced_set(), number) && estimate(axis.extent) >= 64) {
      widest_row = std::max(widest_row, first_stride(load.dim, axis.variable) * size_of(load.type));
    }
  }
  if (reuses <= 4 || elements > estimate(product(arrays[load.array].type.shape))) return false;
  // Rows that are far apart, and above all by a power of two, fall into the same few cache sets.
  return first_stride(load.dim, stage.parallel[columns].variable) != 1 ||
         (stage.contracts && reuses >= 48 && widest_row >= 2048);
}

/// Points `load` at a new array, `[outer..., panel, reduced..., width]`, and gives the stage that
/// fills it.
Stage make_panels(const Stage& stage, Expression& load, int columns, std::int64_t width,
                  Arrays& arrays) {
  const AxisSet axes = Dependence(stage).axes(load.dim);
  Stage copy{.origins = stage.origins};
  Substitution renamed;
  Dim offset;
  Shape shape;
  const auto append = [&](const Dim& position, const Dim& extent) {
    offset = offset * extent + position;
    shape.push_back(extent);
  };
  const Axis& across = stage.parallel[columns];
  for (int number = 0; number < stage.axis_count(); ++number) {
    if (number == std::ssize(stage.parallel))
      append(across.variable / width, ceil_divide(across.extent, width));
    if (!has(axes, number)) continue;
    const Axis& axis = stage.axis(number);
    renamed[axis.name()] = copy.parallel.emplace_back(Axis::over(axis.extent)).variable;
    if (number != columns) append(axis.variable, axis.extent);
  }
  append(across.variable % width, width);

  const ArrayId panels = arrays.add({load.type, shape});
  copy.stores.push_back({panels, offset, copy.add(load)});
  copy.substitute(renamed);
  split_axes(copy);
  load.array = panels;
  load.dim = offset;
  return copy;
}

}  // namespace

void copy_into_panels(LoweredGraph& graph, const Target& target) {
  std::vector<Work> all;
  for (Work& work : graph.work) {
    auto* kernel = std::get_if<Kernel>(&work);
    const int columns = kernel && !kernel->is_final ? column_axis(kernel->stages[0]) : -1;
    if (columns >= 0) {
      Stage& stage = kernel->stages[0];
      for (Expression& load : stage.expressions) {
        if (load.kind != Expression::Kind::load ||
            !needs_panels(stage, load, columns, graph.arrays))
          continue;
        // As wide as a register tile, or as the vectors that one row needs.
        const std::int64_t lanes = target.vector_bytes / size_of(load.type);
        const Dim vectors = min(ceil_divide(stage.parallel[columns].extent, lanes), 4);
        all.emplace_back(Kernel::of(
            make_panels(stage, load, columns, vectors.range().high * lanes, graph.arrays)));
      }
    }
    all.push_back(std::move(work));
  }
  graph.work = std::move(all);
}

}  // namespace tenon::jit
