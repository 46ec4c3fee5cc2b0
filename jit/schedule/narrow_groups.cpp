#include "schedule/narrow_groups.hpp"

#include <algorithm>

#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

/// The stage with the two axes joined, if all its accesses then suit vectors along the new axis.
std::optional<Stage> with_groups_joined(Stage stage, const Axis& groups, const Axis& columns,
                                        int lanes) {
  const Axis joined = Axis::over(groups.extent * columns.extent);
  stage.substitute({{groups.name(), joined.variable / columns.extent},
                    {columns.name(), joined.variable % columns.extent}});
  bool suits = joined.extent % lanes == 0;
  stage.for_each_dim([&](const Dim& dim) {
    suits = suits && (dim.slope(joined.variable) || repeats_within_vector(dim, joined, lanes));
  });
  std::erase_if(stage.parallel, [&](const Axis& axis) { return axis.variable == groups.variable; });
  std::ranges::replace(stage.parallel, columns.variable, joined, &Axis::variable);
  return suits ? std::optional(std::move(stage)) : std::nullopt;
}

}  // namespace

void fill_vectors_with_groups(Kernel& kernel, const Target& target) {
  const bool shares_all = kernel.stages.size() == 1 && !kernel.shared.empty();
  for (Stage& stage : kernel.stages) {
    if (!stage.contracts) continue;
    const Store& store = stage.stores.back();
    const auto lanes =
        static_cast<int>(target.vector_bytes / size_of(stage.expressions[store.value].type));
    const auto with_stride = [&](const Dim& stride) {
      return std::ranges::find_if(stage.parallel, [&](const Axis& axis) {
        return store.offset.slope(axis.variable) == stride && !axis.goes_singly() &&
               (shares_all ||
                !std::ranges::contains(kernel.shared, axis.variable, &Axis::variable));
      });
    };
    const auto columns = with_stride(1);
    if (columns == stage.parallel.end() || !provably_at_most(columns->extent, lanes / 2)) continue;
    const auto groups = with_stride(columns->extent);
    if (groups == stage.parallel.end() || groups == columns) continue;
    if (std::optional<Stage> joined = with_groups_joined(stage, *groups, *columns, lanes)) {
      stage = std::move(*joined);
      if (shares_all) kernel.shared = stage.parallel;
    }
  }
}

}  // namespace tenon::jit
