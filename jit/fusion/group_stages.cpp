#include <algorithm>
#include <cmath>
#include <set>

#include "fusion/fusion.hpp"
#include "fusion/join.hpp"
#include "fusion/timeline.hpp"
#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t most_stages = 24;
/// What a tile can keep reading, over and over, from the second-level cache.
constexpr double resident_bytes = 384 << 10;
/// An array that would take much of that cache by itself.
constexpr double large_bytes = 256 << 10;

/// Whether one task runs through all of a stage's axis.
bool is_own(const Axis& axis, const Kernel& kernel) {
  return !axis.reach && !std::ranges::contains(kernel.shared, axis.variable, &Axis::variable);
}

/// The bytes that the contractions read for each point of the shared axes.
double contraction_footprint(const Kernel& kernel, const Arrays& arrays) {
  double bytes = 0;
  for (const Stage& stage : kernel.stages) {
    if (!stage.contracts) continue;
    const Dependence dependence(stage);
    for (const Expression& load : stage.expressions) {
      if (load.kind != Kind::load) continue;
      auto touched = static_cast<double>(size_of(load.type));
      for (int number = 0; number < stage.axis_count(); ++number) {
        const Axis& axis = stage.axis(number);
        if (has(dependence.axes(load.dim), number) && is_own(axis, kernel)) {
          touched *= estimate(axis.extent);
        }
      }
      bytes += std::min(touched, estimate(arrays[load.array].bytes()));
    }
  }
  return bytes;
}

bool is_worthwhile(const Kernel& joined, double passed_bytes, const Arrays& arrays) {
  // The blocks of a split reduction must stay tasks.
  const auto is_serialised = [&](const Axis& axis) {
    return axis.numbers_tasks && is_own(axis, joined);
  };
  if (joined.shared.empty() || is_short_of_tasks(joined) ||
      std::ranges::any_of(joined.stages.front().parallel, is_serialised)) {
    return false;
  }
  if (std::ranges::none_of(joined.stages, &Stage::contracts)) return true;
  // Each tile reads all of a contraction's other operand. That must be cheap, or at least cheaper
  // than sending the array between the stages through memory.
  const double footprint = contraction_footprint(joined, arrays);
  return footprint <= resident_bytes || passed_bytes >= 4 * footprint;
}

bool slides_well(const Kernel& kernel, const Arrays& arrays) {
  const auto suits = [&](const Stage& stage) {
    // A register tile needs rows as well as vectors, and a step must repay its set-up.
    int long_axes = 0;
    double row = 1;
    for (const Axis& axis : stage.parallel) {
      if (!is_own(axis, kernel)) continue;
      long_axes += estimate(axis.extent) >= 8;
      row *= estimate(axis.extent);
    }
    // Each thread computes the overlap again.
    const Axis& rows = *stage.sliding_axis();
    return long_axes >= (stage.contracts ? 2 : 1) && row >= 256 &&
           7 * static_cast<double>(rows.reach->overlap()) <= estimate(rows.extent) &&
           std::ranges::none_of(stage.parallel, &Axis::numbers_tasks);
  };
  return std::ranges::all_of(kernel.stages, suits) &&
         contraction_footprint(kernel, arrays) <= resident_bytes;
}

std::optional<Kernel> join(const Kernel& earlier, const Kernel& next, double passed_bytes,
                           const Arrays& arrays) {
  if (earlier.slides || next.slides || passed_bytes >= large_bytes) {
    std::optional<Kernel> slid = join_by_sliding(earlier, next, arrays);
    if (slid && slides_well(*slid, arrays)) {
      // A small array stays in the cache anyway, and is not worth any recomputing.
      const bool is_free = earlier.slides && slid->stages.front().sliding_axis()->reach ==
                                                 earlier.stages.front().sliding_axis()->reach;
      if (is_free || passed_bytes >= large_bytes * estimate(points(slid->shared))) return slid;
    }
    if (earlier.slides || next.slides) return std::nullopt;
  }
  Kernel tiled = join_by_tiles(earlier, next, arrays);
  return is_worthwhile(tiled, passed_bytes, arrays) ? std::optional(std::move(tiled))
                                                    : std::nullopt;
}

/// Arrays within a factor of four of each other count as equally large.
int size_class(const Array& array) {
  return std::ilogb(estimate(array.bytes()) + 1) / 2;
}

bool try_grouping(Kernel& earlier, const Kernel& next, int least_class, const Arrays& arrays) {
  if (next.stages.front().ordered || earlier.stages.front().ordered ||
      earlier.stages.size() + next.stages.size() > most_stages) {
    return false;
  }
  double passed_bytes = -1;
  const std::vector<ArrayId> written = arrays_written(earlier);
  for (const ArrayId array : arrays_read(next)) {
    if (std::ranges::contains(written, array) && size_class(arrays[array]) >= least_class) {
      passed_bytes = std::max(passed_bytes, estimate(arrays[array].bytes()));
    }
  }
  if (passed_bytes < 0) return false;
  std::optional<Kernel> joined = join(earlier, next, passed_bytes, arrays);
  if (joined) earlier = std::move(*joined);
  return joined.has_value();
}

}  // namespace

void group_stages(LoweredGraph& graph) {
  // A join gives up axes, and so may rule out another. The largest arrays get the first chance.
  std::set<int, std::greater<>> classes;
  for (const Work& work : graph.work) {
    for (const ArrayId array : arrays_written(work))
      classes.insert(size_class(graph.arrays[array]));
  }
  for (const int least_class : classes) {
    join_kernels(graph, [&](Kernel& earlier, const Kernel& next) {
      return try_grouping(earlier, next, least_class, graph.arrays);
    });
  }
}

}  // namespace tenon::jit
