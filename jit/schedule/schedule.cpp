#include "schedule/schedule.hpp"

#include <algorithm>

#include "loops/axes.hpp"
#include "schedule/canonical.hpp"
#include "schedule/description.hpp"
#include "schedule/narrow_groups.hpp"
#include "schedule/prefetch.hpp"
#include "schedule/register_tile.hpp"
#include "schedule/scratch.hpp"
#include "schedule/tasks.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

/// Has each load count in its own elements, where it takes several of its array's at once.
void address_words(Stage& stage, const Arrays& arrays) {
  for (Expression& load : stage.expressions) {
    if (load.kind != Kind::load) continue;
    const std::int64_t elements = size_of(load.type) / size_of(arrays[load.array].type.element);
    if (elements > 1) load.dim = load.dim / elements;
  }
}

/// A slide starts afresh at each point of the shared axes, so a task cannot hold several.
void give_each_point_its_tasks(Kernel& kernel) {
  for (Stage& stage : kernel.stages) {
    for (Axis& axis : stage.parallel) {
      axis.numbers_tasks = std::ranges::contains(kernel.shared, axis.variable, &Axis::variable);
    }
  }
}

std::vector<std::pair<int, int>> find_overwrites(const Kernel& kernel, const Arrays& arrays) {
  std::vector<std::pair<int, int>> pairs;
  const std::vector<ArrayId> written = arrays_written(kernel);
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores) {
      for (const Expression& load : stage.expressions) {
        if (load.kind != Kind::load || std::ranges::contains(written, load.array)) continue;
        const ArrayId operand = arrays.root(load.array);
        if (may_overwrite(kernel, stage, store, operand, arrays))
          pairs.emplace_back(store.array, operand);
      }
    }
  }
  return pairs;
}

}  // namespace

ScheduledKernel schedule(Kernel kernel, Arrays& arrays, Weights& weights, const Target& target,
                         const std::function<bool(ArrayId)>& is_private) {
  runtime::Step step{.description = describe(kernel, arrays, is_private)};
  join_axes(kernel.stages, kernel.shared);

  fill_vectors_with_groups(kernel, target);
  if (kernel.slides) give_each_point_its_tasks(kernel);

  // Contractions choose first, since their tiles matter most.
  SharedSteps steps;
  for (const Axis& axis : kernel.shared) steps[axis.name()] = 1;
  for (const bool contractions : {true, false}) {
    for (Stage& stage : kernel.stages) {
      if (stage.contracts == contractions) choose_register_tile(stage, arrays, target, steps);
    }
  }
  runtime::KernelCall call{.tasks = 1,
                           .cycles = cycles(kernel),
                           .has_prologue = kernel.stages.front().is_prologue || kernel.slides};
  Function function{.grid = choose_tasks(kernel, steps, arrays)};
  for (const GridAxis& axis : function.grid) call.tasks = call.tasks * axis.tile_count();
  for (Stage& stage : kernel.stages) weights.pack(stage);

  step.overwrites = find_overwrites(kernel, arrays);
  const Scratch scratch = move_to_scratch(kernel, function.grid, arrays, is_private);
  call.scratch_bytes = scratch.bytes;
  for (Stage& stage : kernel.stages) address_words(stage, arrays);
  const auto is_distant = [&](ArrayId array) {
    constexpr double small_bytes = 32 << 10;
    const ArrayId root = arrays.root(array);
    return arrays[root].home != Home::constant && !scratch.offsets.contains(root) &&
           estimate(arrays[root].bytes()) >= small_bytes;
  };
  for (Stage& stage : kernel.stages) prefetch_activations(stage, is_distant);
  function.stages = std::move(kernel.stages);
  call.parameters = make_canonical(function, step, scratch, arrays);
  std::erase_if(step.overwrites, [&](const std::pair<int, int>& pair) {
    return !std::ranges::contains(step.writes, pair.first) ||
           !std::ranges::contains(step.reads, pair.second);
  });
  call.faults = function.faults;
  step.description.tasks = call.tasks;
  step.action = std::move(call);
  return {std::move(function), std::move(step)};
}

}  // namespace tenon::jit
