#include "schedule/canonical.hpp"

#include <fmt/format.h>

#include <set>

#include "schedule/intern.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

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
      names_[atom.name] = function_->parameters.emplace_back(
          Dim::symbol(fmt::format("p{}", parameters_.size()), atom.range.low, atom.range.high));
      parameters_.emplace_back(atom);
    });
    dim = dim.substitute(names_);
  }

  Function* function_;
  Substitution names_;
  std::vector<Dim> parameters_;
};

}  // namespace

std::vector<Dim> make_canonical(Function& function, runtime::Step& step, const Scratch& scratch,
                                const Arrays& arrays) {
  number_memories(function, step, scratch, arrays);
  return Renamer(function).rename();
}

}  // namespace tenon::jit
