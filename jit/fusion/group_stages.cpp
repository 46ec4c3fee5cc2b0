#include <algorithm>
#include <cmath>
#include <set>

#include "fusion/fusion.hpp"
#include "fusion/timeline.hpp"
#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t most_stages = 24;
/// A kernel below this gains less from a second thread than the fork and join cost.
constexpr double small_kernel_cycles = 12'000;
/// What a tile can keep reading, over and over, from the second-level cache.
constexpr double resident_bytes = 384 << 10;

/// Pairs the shared axes of two kernels, such that a point of the consumer reads only what the
/// producer writes at the same position along each pair.
class AxisMatcher {
 public:
  AxisMatcher(const Kernel& producer, const Kernel& consumer, const Arrays& arrays)
      : producer_(&producer), consumer_(&consumer), shared_(producer.shared) {
    for (const Stage& reader : consumer.stages) {
      for (const Expression& load : reader.expressions) {
        if (load.kind == Kind::load) match(load, arrays);
      }
    }
  }

  /// One kernel of the two, which shares the axes that have found a partner.
  Kernel joined() const {
    Kernel kernel{producer_->stages, shared_};
    Substitution replacements;
    for (const Axis& axis : shared_) replacements[partners_.at(axis.name())] = axis.variable;
    for (Stage stage : consumer_->stages) {
      stage.substitute(replacements);
      for (Axis& axis : stage.parallel) axis.variable = axis.variable.substitute(replacements);
      kernel.stages.push_back(std::move(stage));
    }
    return kernel;
  }

 private:
  void match(const Expression& load, const Arrays& arrays) {
    for (const Stage& writer : producer_->stages) {
      for (const Store& store : writer.stores) {
        if (!std::ranges::contains(arrays.lineage(store.array), load.array)) continue;
        const auto written =
            store.array == load.array ? as_dense(writer, store.offset) : std::nullopt;
        std::erase_if(
            shared_, [&](const Axis& axis) { return !written || !pair(axis, *written, load.dim); });
      }
    }
  }

  bool pair(const Axis& axis, const DenseAccess& written, const Dim& offset) {
    const auto digit = std::ranges::find(written.digits, axis.variable,
                                         [](const auto& each) { return each.axis.variable; });
    if (digit == written.digits.end()) return false;
    const auto own =
        std::ranges::find(consumer_->shared, written.solve(*digit, offset), &Axis::variable);
    if (own == consumer_->shared.end() || own->extent != axis.extent) return false;
    const auto conflicts = [&](const auto& known) {
      return (known.first == axis.name()) != (known.second == own->name());
    };
    if (std::ranges::any_of(partners_, conflicts)) return false;
    partners_[axis.name()] = own->name();
    return true;
  }

  const Kernel* producer_;
  const Kernel* consumer_;
  std::vector<Axis> shared_;
  std::map<std::string, std::string> partners_;
};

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
        if (has(dependence.axes(load.dim), number) &&
            !std::ranges::contains(kernel.shared, axis.variable, &Axis::variable)) {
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
    return axis.tile == 1 && !std::ranges::contains(joined.shared, axis.variable, &Axis::variable);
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
  Kernel joined = AxisMatcher(earlier, next, arrays).joined();
  if (!is_worthwhile(joined, passed_bytes, arrays)) return false;
  earlier = std::move(joined);
  return true;
}

/// The most cycles of a kernel that is to run on one thread.
double serial_limit(const LoweredGraph& graph) {
  const auto is_large = [](const Work& work) {
    const auto* kernel = std::get_if<Kernel>(&work);
    return kernel && estimate(cycles(*kernel)) > 2 * small_kernel_cycles;
  };
  // Among parallel steps, the threads are awake and hold the data.
  return std::ranges::any_of(graph.work, is_large) ? small_kernel_cycles / 6 : small_kernel_cycles;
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

void chain_small_kernels(LoweredGraph& graph) {
  constexpr std::size_t longest_chain = 64;
  const double limit = serial_limit(graph);
  std::vector<Work> chained;
  bool last_is_small = false;
  for (Work& work : graph.work) {
    auto* kernel = std::get_if<Kernel>(&work);
    const bool small = kernel && !kernel->is_final && cycles(*kernel).is_static() &&
                       estimate(cycles(*kernel)) <= limit;
    if (small) kernel->shared.clear();
    if (small && last_is_small && std::get<Kernel>(chained.back()).stages.size() < longest_chain) {
      std::get<Kernel>(chained.back()).stages.append_range(kernel->stages | std::views::as_rvalue);
    } else {
      chained.push_back(std::move(work));
    }
    last_is_small = small;
  }
  graph.work = std::move(chained);
}

}  // namespace tenon::jit
