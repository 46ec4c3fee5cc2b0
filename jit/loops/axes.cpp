#include "loops/axes.hpp"

#include <algorithm>
#include <cmath>

namespace tenon::jit {
namespace {

/// The inner extents that would let some division along `axis` come out even.
std::vector<Dim> split_candidates(const Stage& stage, const Axis& axis) {
  std::vector<Dim> factors;
  const auto consider = [&](const Dim::Atom& atom) {
    if (atom.kind != Dim::Atom::Kind::quotient && atom.kind != Dim::Atom::Kind::remainder) return;
    const std::optional<Dim> slope = atom.left.slope(axis.variable);
    if (!slope || slope->range().high <= 0 || slope->range().low < 0 || atom.right % *slope != 0) {
      return;
    }
    const Dim factor = atom.right / *slope;
    if (factor != 1 && factor != axis.extent && axis.extent % factor == 0 &&
        !std::ranges::contains(factors, factor)) {
      factors.push_back(factor);
    }
  };
  stage.for_each_dim([&](const Dim& dim) { dim.for_each_atom(consider); });
  return factors;
}

bool split_one_axis(Stage& stage) {
  const int divisions = stage.division_count();
  constexpr int most_axes = 40;  // An AxisSet must hold them.
  if (divisions == 0 || stage.axis_count() >= most_axes) return false;
  for (const auto list : {&Stage::parallel, &Stage::reduced}) {
    for (int number = 0; number < std::ssize(stage.*list); ++number) {
      const Axis axis = (stage.*list)[number];
      for (const Dim& factor : split_candidates(stage, axis)) {
        const Axis outer = Axis::over(axis.extent / factor);
        const Axis inner = Axis::over(factor);
        Stage split = stage;
        split.substitute({{axis.name(), outer.variable * factor + inner.variable}});
        if (split.division_count() >= divisions) continue;
        (split.*list)[number] = inner;
        (split.*list).insert((split.*list).begin() + number, outer);
        stage = std::move(split);
        return true;
      }
    }
  }
  return false;
}

bool runs_as_one(const Stage& stage, const Axis& outer, const Axis& inner) {
  bool all = true;
  stage.for_each_dim([&](const Dim& dim) {
    if (!all || dim.is_static()) return;
    const std::optional<Dim> outer_slope = dim.slope(outer.variable);
    const std::optional<Dim> inner_slope = dim.slope(inner.variable);
    all = outer_slope && inner_slope && *outer_slope == *inner_slope * inner.extent;
  });
  return all;
}

/// Joins one pair of `candidates`, which all of `stages` have.
bool join_one_pair(std::span<Stage> stages, std::vector<Axis>& candidates, bool keep_order) {
  for (const Axis& outer : candidates) {
    for (const Axis& inner : candidates) {
      const auto allows = [&](const Stage& stage) { return runs_as_one(stage, outer, inner); };
      if (&outer == &inner || outer.goes_singly() || inner.goes_singly() ||
          (keep_order && &inner != &outer + 1) || !std::ranges::all_of(stages, allows)) {
        continue;
      }
      const Axis joined = Axis::over(outer.extent * inner.extent);
      const Substitution replacements{{outer.name(), 0}, {inner.name(), joined.variable}};
      const auto replace = [&, gone = outer.variable, kept = inner.variable](auto& axes) {
        std::erase_if(axes, [&](const Axis& axis) { return axis.variable == gone; });
        std::ranges::replace(axes, kept, joined, &Axis::variable);
      };
      for (Stage& stage : stages) {
        stage.substitute(replacements);
        replace(stage.parallel);
        replace(stage.reduced);
      }
      replace(candidates);
      return true;
    }
  }
  return false;
}

}  // namespace

void split_axes(Stage& stage) {
  while (split_one_axis(stage)) {
  }
}

void join_axes(std::span<Stage> stages, std::vector<Axis>& shared) {
  while (join_one_pair(stages, shared, false)) {
  }
  for (Stage& stage : stages) {
    std::vector<Axis> own = stage.parallel;
    std::erase_if(own, [&](const Axis& axis) {
      return std::ranges::contains(shared, axis.variable, &Axis::variable);
    });
    while (join_one_pair({&stage, 1}, own, false)) {
    }
    join_reduced_axes(stage);
  }
}

void join_reduced_axes(Stage& stage) {
  std::vector<Axis> reduced = stage.reduced;
  while (join_one_pair({&stage, 1}, reduced, stage.ordered)) {
  }
}

const DenseAccess::Digit* DenseAccess::find(const Axis& axis) const {
  const auto found = std::ranges::find(digits, axis.variable,
                                       [](const Digit& each) { return each.axis.variable; });
  return found == digits.end() ? nullptr : &*found;
}

Dim DenseAccess::solve(const Digit& digit, const Dim& offset) const {
  const Dim above = (offset - start) / digit.stride;
  return &digit == &digits.back() ? above : above % digit.axis.extent;
}

std::optional<DenseAccess> as_dense(const Stage& stage, const Dim& offset) {
  const Dependence dependence(stage);
  if (!dependence.checks(offset).empty()) return std::nullopt;
  DenseAccess access{.start = offset, .size = 1};
  while (access.axes != dependence.axes(offset)) {
    int number = 0;
    while (number < stage.axis_count() &&
           (has(access.axes, number) || offset.slope(stage.axis(number).variable) != access.size)) {
      ++number;
    }
    if (number == stage.axis_count()) return std::nullopt;
    const Axis& axis = stage.axis(number);
    access.digits.push_back({axis, access.size});
    access.axes |= AxisSet{1} << number;
    access.start = access.start - axis.variable * access.size;
    access.size = access.size * axis.extent;
  }
  return access;
}

Dim where_guards_hold(Guards guards, Dim offset, const std::function<Dim(const Dim&)>& rewrite) {
  // Each guarded coordinate becomes a variable, whose bounds the algebra can see.
  Substitution back;
  for (std::size_t number = 0; number < guards.size(); ++number) {
    const Dim guard = guards[number];
    if (provably_at_most(0, guard) || guard.range().high > max_symbolic_extent * 4) continue;
    const auto is_unit = [&](const Dim::Term& term) {
      const Dim symbol(Dim::Term{1, term.factors});
      const std::string* name = symbol.as_symbol();
      return name && is_variable(*name) && !back.contains(*name) &&
             std::abs(term.coefficient) == 1 && guard.slope(symbol) == Dim(term.coefficient);
    };
    const auto unit = std::ranges::find_if(guard.terms(), is_unit);
    if (unit == guard.terms().end()) continue;
    const Dim replaced(Dim::Term{1, unit->factors});
    Dim highest = guard.range().high;
    for (const Dim& other : guards) {
      const Dim sum = guard + other;
      if (std::ranges::none_of(sum.symbols(), is_variable)) highest = sum;
    }
    if (provably_at_most(highest, -1)) continue;
    const Dim coordinate = new_variable(highest + 1);
    const Substitution change{
        {*replaced.as_symbol(), replaced + (coordinate - guard) * unit->coefficient}};
    back[*coordinate.as_symbol()] = guard.substitute(back);
    offset = offset.substitute(change);
    for (Dim& other : guards) other = other.substitute(change);
  }
  return rewrite(offset).substitute(back);
}

std::optional<Dim> lane_stride(const Dim& offset, const Axis& axis, int lanes) {
  if (auto slope = offset.slope(axis.variable)) return slope;
  const Dim lane = new_variable(lanes);
  const Dim position = new_variable(ceil_divide(axis.extent, lanes)) * lanes + lane;
  return offset.substitute({{axis.name(), position}}).slope(lane);
}

bool repeats_within_vector(const Dim& offset, const Axis& axis, int lanes) {
  if (offset.slope(axis.variable) || axis.extent % lanes != 0) return false;
  const Dim lane = new_variable(lanes);
  const Dim first = new_variable(axis.extent / lanes) * lanes;
  const Dim distance =
      offset.substitute({{axis.name(), first + lane}}) - offset.substitute({{axis.name(), first}});
  return distance.symbols() == lane.symbols() && !distance.slope(lane) &&
         distance.range().low >= 0 && distance.range().high < lanes;
}

double first_stride(const Dim& offset, const Dim& variable) {
  const auto at = [&](int position) {
    return estimate(offset.substitute({{*variable.as_symbol(), position}}));
  };
  return std::abs(at(1) - at(0));
}

}  // namespace tenon::jit
