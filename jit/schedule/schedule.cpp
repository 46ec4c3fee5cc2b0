#include "schedule/schedule.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "loops/axes.hpp"
#include "schedule/narrow_groups.hpp"
#include "schedule/prefetch.hpp"
#include "schedule/register_tile.hpp"
#include "schedule/scratch.hpp"
#include "schedule/tasks.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

/// The position of `item`, which is appended if it is new.
template <class T>
int intern(std::vector<T>& list, const T& item) {
  if (!std::ranges::contains(list, item)) list.push_back(item);
  return static_cast<int>(std::ranges::find(list, item) - list.begin());
}

/// The bytes that a kernel reads and writes, outside its own scratch space.
Dim bytes_touched(const Kernel& kernel, const Arrays& arrays,
                  const std::function<bool(ArrayId)>& is_private) {
  std::map<ArrayId, Dim> touched;
  for (const Stage& stage : kernel.stages) {
    const Dependence dependence(stage);
    const auto add = [&](ArrayId array, const Dim& offset) {
      if (stage.needs_alarm ||
          (arrays[arrays.root(array)].home == Home::arena && is_private(arrays.root(array))))
        return;
      Dim bytes = size_of(arrays[array].type.element);
      for (int number = 0; number < stage.axis_count(); ++number) {
        if (has(dependence.axes(offset), number)) bytes = bytes * stage.axis(number).extent;
      }
      touched[array] = touched[array] + bytes;
    };
    for (const Expression& load : stage.expressions) {
      if (load.kind == Kind::load) add(load.array, load.dim);
    }
    for (const Store& store : stage.stores) add(store.array, store.offset);
  }
  Dim total;
  for (const auto& [array, bytes] : touched) total = total + min(bytes, arrays[array].bytes());
  return total;
}

StepDescription describe(const Kernel& kernel, const Arrays& arrays) {
  StepDescription description{.backend = "llvm"};
  std::vector<std::string_view> words;
  std::set<std::string_view> seen;
  for (const Stage& stage : kernel.stages) {
    if (stage.needs_alarm) {
      words.insert(words.begin(), "winograd");
      continue;
    }
    for (const Expression& e : stage.expressions) {
      if (e.kind == Kind::apply) intern(words, format_as(e.operation));
      if (e.kind == Kind::multiply_add) intern<std::string_view>(words, "multiply_add");
      if (e.kind == Kind::check)
        intern<std::string_view>(words, stage.ordered ? "scatter" : "gather");
      if (e.kind != Kind::reduce) continue;
      intern<std::string_view>(words, stage.contracts ? "contract"
                                      : stage.ordered ? "scan"
                                                      : "reduce");
    }
    for (const std::string& origin : stage.origins) {
      if (seen.insert(origin).second) description.origins.push_back(origin);
    }
    description.operations = description.operations + operations(stage);
  }
  description.summary = words.empty() ? "copy" : fmt::format("{}", fmt::join(words, " "));
  description.result = arrays[kernel.stages.back().stores.back().array].type;
  return description;
}

/// Lists the step's buffers, and has the function's stages refer to memory by their places.
void number_memories(Function& function, runtime::Step& step, const Scratch& scratch,
                     const Arrays& arrays) {
  std::vector<ArrayId> roots;
  const auto renumber = [&](ArrayId& array) { array = intern(roots, arrays.root(array)); };
  std::set<ArrayId> written;
  for (Stage& stage : function.stages) {
    for (Expression& expression : stage.expressions) {
      if (expression.kind == Kind::load) renumber(expression.array);
    }
    for (Prefetch& prefetch : stage.prefetches) renumber(prefetch.array);
    for (Store& store : stage.stores) {
      written.insert(arrays.root(store.array));
      renumber(store.array);
    }
  }
  for (const ArrayId root : roots) {
    if (!scratch.offsets.contains(root))
      (written.contains(root) ? step.writes : step.reads).push_back(root);
  }
  std::vector<ArrayId> arguments = step.reads;
  arguments.append_range(step.writes);
  for (const ArrayId root : roots) {
    Function::Memory& memory = function.memories.emplace_back();
    if (scratch.offsets.contains(root)) {
      memory.scratch_offset = scratch.offsets.at(root);
      continue;
    }
    memory.argument = intern(arguments, root);
    if (arrays[root].home == Home::constant) {
      memory.constant_elements = product(arrays[root].type.shape).value();
    }
  }
}

/// Gives every symbol a name that depends on the function's structure alone.
class Renamer {
 public:
  explicit Renamer(Function& function) : function_(&function) {}

  /// Returns the symbols of the graph that have become parameters.
  std::vector<Dim> rename() && {
    for (auto& [axis, tile_number] : function_->grid) {
      declare(axis);
      declare(tile_number, "t", ceil_divide(axis.extent, axis.tile));
    }
    for (Stage& stage : function_->stages) {
      for (int number = 0; number < stage.axis_count(); ++number) declare(stage.axis(number));
      for (Expression& expression : stage.expressions) {
        if (expression.kind != Kind::check) continue;
        Dim symbol = expression.dim;
        Dim extent = expression.extent;
        apply(extent);
        declare(symbol, "g", extent);
        expression.bits = intern(function_->faults, expression.fault);
      }
      stage.for_each_dim([&](Dim& dim) { apply(dim); });
    }
    for (Function::Memory& memory : function_->memories) apply(memory.scratch_offset);
    return std::move(parameters_);
  }

 private:
  void declare(Axis& axis) {
    apply(axis.extent);
    declare(axis.variable, "i", axis.extent);
  }

  void declare(Dim& variable, std::string_view prefix, const Dim& extent) {
    const Dim renamed = Dim::symbol(fmt::format("{}{}", prefix, names_.size()), 0, extent - 1);
    variable = names_.try_emplace(*variable.as_symbol(), renamed).first->second;
  }

  void apply(Dim& dim) {
    dim.for_each_atom([&](const Dim::Atom& atom) {
      if (atom.kind != Dim::Atom::Kind::symbol || names_.contains(atom.name)) return;
      function_->parameters.push_back(fmt::format("p{}", parameters_.size()));
      parameters_.emplace_back(atom);
      names_[atom.name] =
          Dim::symbol(function_->parameters.back(), atom.range.low, atom.range.high);
    });
    dim = dim.substitute(names_);
  }

  Function* function_;
  Substitution names_;
  std::vector<Dim> parameters_;
};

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
  runtime::Step step{.description = describe(kernel, arrays)};
  step.description.bytes = bytes_touched(kernel, arrays, is_private);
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
  number_memories(function, step, scratch, arrays);
  std::erase_if(step.overwrites, [&](const std::pair<int, int>& pair) {
    return !std::ranges::contains(step.writes, pair.first) ||
           !std::ranges::contains(step.reads, pair.second);
  });
  call.parameters = Renamer(function).rename();
  call.faults = function.faults;
  step.description.tasks = call.tasks;
  step.action = std::move(call);
  return {std::move(function), std::move(step)};
}

}  // namespace tenon::jit
