#include "schedule/tasks.hpp"

#include <algorithm>
#include <cmath>

namespace tenon::jit {
namespace {

/// Enough work for a task to hide the cost of finding its place.
constexpr double task_cycles = 2000;
/// A contraction's vector operand beyond this does not stay in the second-level cache.
constexpr double resident_bytes = 256 << 10;

/// The roles of a contraction's axes and the sizes of its operands.
struct Contraction {
  AxisSet columns = 0;  ///< The parallel axes along which the vector operand varies.
  double vector_bytes = 0;
  double broadcast_bytes = 0;
};

/// Describes a stage that multiplies vectors of one operand by single elements of another.
std::optional<Contraction> as_contraction(const Stage& stage, const Arrays& arrays) {
  const int vector = stage.vector_axis();
  if (!stage.contracts || vector < 0 || vector >= std::ssize(stage.parallel)) return std::nullopt;
  const Dependence dependence(stage);
  Contraction contraction;
  for (const Expression& load : stage.expressions) {
    const AxisSet axes = dependence.axes(load.dim);
    if (load.kind != Expression::Kind::load || (axes & stage.reduced_set()) == 0) continue;
    const double bytes = estimate(arrays[load.array].bytes());
    if (has(axes, vector)) {
      contraction.columns |= axes & stage.parallel_set();
      contraction.vector_bytes += bytes;
    } else {
      contraction.broadcast_bytes += bytes;
    }
  }
  return contraction.broadcast_bytes > 0 ? std::optional(contraction) : std::nullopt;
}

/// Moves the loops over the vector operand outwards, so that a panel of it serves many rows.
void hold_panels(Stage& stage, const Contraction& contraction) {
  std::vector<Axis> ordered;
  for (const bool columns : {true, false}) {
    for (const auto& [number, axis] : std::views::enumerate(stage.parallel)) {
      if (has(contraction.columns, number) == columns) ordered.push_back(axis);
    }
  }
  stage.parallel = std::move(ordered);
}

}  // namespace

std::vector<GridAxis> choose_tasks(Kernel& kernel, const SharedSteps& steps, const Arrays& arrays) {
  std::vector<Axis> order = std::ranges::find(kernel.stages, false, &Stage::is_prologue)->parallel;
  bool contracts = false;
  double least_tiles = 0;
  for (Stage& stage : kernel.stages) {
    const std::optional<Contraction> contraction = as_contraction(stage, arrays);
    if (!contraction) continue;
    contracts = true;
    hold_panels(stage, *contraction);
    // Threads divide the outermost axis, and should divide the larger operand between them.
    const bool panels_outermost =
        contraction->vector_bytes > std::min(resident_bytes, contraction->broadcast_bytes);
    if (panels_outermost) order = stage.parallel;
    // A task that takes all of a large operand from a far cache should use it more than once.
    const bool takes_all = !steps.contains(stage.axis(stage.vector_axis()).name());
    if (takes_all && contraction->vector_bytes > 2 * resident_bytes) least_tiles = 2;
  }
  std::erase_if(order, [&](const Axis& axis) { return !steps.contains(axis.name()); });

  // Tiles grow from the innermost axis outwards, until a task is worth its overhead.
  const double total = std::max(1.0, estimate(cycles(kernel)));
  double work = total;
  for (Axis& axis : order) {
    axis.tile = steps.at(axis.name());
    work *= std::min(1.0, static_cast<double>(axis.tile) / std::max(1.0, estimate(axis.extent)));
  }
  // A contraction wants several register tiles to a task, for its panels to be reused.
  constexpr double fewest_tasks = 32;
  if (total < fewest_tasks / 2 * work) least_tiles = 0;
  const double wanted =
      contracts ? std::max(least_tiles * work,
                           std::clamp(total / fewest_tasks, task_cycles, 4 * work + task_cycles))
                : std::min(task_cycles, total / 4);
  for (Axis& axis : order | std::views::reverse) {
    if (axis.numbers_tasks) continue;
    const double extent = std::max(1.0, estimate(axis.extent));
    const auto before = static_cast<double>(axis.tile);
    constexpr double largest_factor = 1 << 16;
    axis.tile *= static_cast<std::int64_t>(std::clamp(wanted / work, 1.0, largest_factor));
    work *= std::min(extent, static_cast<double>(axis.tile)) / std::min(extent, before);
    if (provably_at_most(axis.extent, axis.tile)) axis.tile = 0;
  }

  std::vector<GridAxis> grid;
  for (const Axis& axis : order) {
    if (axis.tile > 0) grid.push_back({axis, new_variable(ceil_divide(axis.extent, axis.tile))});
    for (Stage& stage : kernel.stages) {
      if (!stage.is_prologue)
        std::ranges::find(stage.parallel, axis.variable, &Axis::variable)->tile = axis.tile;
    }
  }
  if (kernel.slides) {
    Axis steps_taken = Axis::over(*kernel.slides);
    steps_taken.tile = 1;
    grid.push_back({steps_taken, new_variable(*kernel.slides)});
  }
  return grid;
}

}  // namespace tenon::jit
