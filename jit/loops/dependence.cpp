#include <algorithm>

#include "loops/stage.hpp"

namespace tenon::jit {

using Kind = Expression::Kind;

Dependence::Dependence(const Stage& stage) : stage_(&stage) {
  for (int number = 0; number < stage.axis_count(); ++number) {
    axis_numbers_[stage.axis(number).name()] = number;
  }
  for (const Expression& expression : stage.expressions) {
    std::vector<int> inputs = expression.operands;
    AxisSet set = 0;
    const auto use = [&](const Dim& dim) {
      set |= axes(dim);
      inputs.append_range(checks(dim));
    };
    std::ranges::for_each(expression.guards, use);
    if (expression.kind == Kind::check) {
      checks_[*expression.dim.as_symbol()] = static_cast<int>(axes_.size());
    } else {
      use(expression.dim);
    }
    bool follows = expression.kind == Kind::reduce;
    for (const int input : inputs) {
      set |= axes_[input];
      follows = follows || follows_reduction_[input];
    }
    if (expression.kind == Kind::reduce) {
      set = stage.ordered ? set | stage.reduced_set() : set & stage.parallel_set();
    }
    axes_.push_back(set);
    follows_reduction_.push_back(follows);
    inputs_.push_back(std::move(inputs));
  }
}

AxisSet Dependence::axes(const Dim& dim) const {
  AxisSet set = 0;
  dim.for_each_atom([&](const Dim::Atom& atom) {
    if (const auto axis = axis_numbers_.find(atom.name); axis != axis_numbers_.end()) {
      set |= AxisSet{1} << axis->second;
    } else if (const auto check = checks_.find(atom.name); check != checks_.end()) {
      set |= axes_[check->second];
    }
  });
  return set;
}

std::vector<int> Dependence::checks(const Dim& dim) const {
  std::vector<int> found;
  dim.for_each_atom([&](const Dim::Atom& atom) {
    if (const auto check = checks_.find(atom.name); check != checks_.end()) {
      found.push_back(check->second);
    }
  });
  return found;
}

bool Dependence::is_inner(const Dim& dim) const {
  return (axes(dim) & stage_->reduced_set()) != 0;
}

bool Dependence::is_inner(int expression) const {
  return stage_->expressions[expression].kind == Kind::reduce ||
         (axes_[expression] & stage_->reduced_set()) != 0;
}

bool Dependence::is_inner(const Store& store) const {
  return stage_->ordered || is_inner(store.offset);
}

std::vector<bool> Dependence::needed_by(std::span<const int> roots, bool through_reductions) const {
  std::vector<bool> needed(axes_.size());
  for (const int root : roots) needed[root] = true;
  for (int position = static_cast<int>(needed.size()) - 1; position >= 0; --position) {
    if (!needed[position]) continue;
    if (stage_->expressions[position].kind == Kind::reduce && !through_reductions) continue;
    for (const int input : inputs_[position]) needed[input] = true;
  }
  return needed;
}

}  // namespace tenon::jit
