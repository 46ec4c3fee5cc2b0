#include <algorithm>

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

/// Finds the axis of `consumer` that runs with each shared axis of `kernel`, in the sense that a
/// point of the consumer reads only what the kernel's stages write at the same position along it.
class AxisMatcher {
 public:
  AxisMatcher(const Kernel& kernel, const Stage& consumer, const Arrays& arrays)
      : shared(kernel.shared), consumer_(&consumer) {
    for (const Expression& load : consumer.expressions) {
      if (load.kind != Kind::load) continue;
      for (const Stage& producer : kernel.stages) {
        for (const Store& store : producer.stores) {
          if (store.array == load.array) {
            match(producer, store, load);
            passed_bytes = std::max(passed_bytes, estimate(arrays[load.array].bytes()));
          } else if (std::ranges::contains(arrays.lineage(store.array), load.array)) {
            shared.clear();
          }
        }
      }
    }
  }

  /// Renames the consumer's axes after the shared ones.
  Stage renamed() const {
    Stage stage = *consumer_;
    Substitution replacements;
    for (const Axis& axis : shared) {
      Axis& own = stage.parallel[partners_.at(axis.name())];
      replacements[own.name()] = axis.variable;
      own = axis;
    }
    stage.substitute(replacements);
    return stage;
  }

  std::vector<Axis> shared;
  double passed_bytes = -1;  ///< The largest array that passes; negative if none does.

 private:
  void match(const Stage& producer, const Store& store, const Expression& load) {
    const std::optional<DenseAccess> written = as_dense(producer, store.offset);
    std::erase_if(shared, [&](const Axis& axis) {
      if (!written) return true;
      const auto digit = std::ranges::find(written->digits, axis.variable,
                                           [](const auto& each) { return each.axis.variable; });
      if (digit == written->digits.end()) return true;
      const auto own =
          std::ranges::find(consumer_->parallel, written->solve(*digit, load.dim), &Axis::variable);
      if (own == consumer_->parallel.end() || own->extent != axis.extent) return true;
      const int number = static_cast<int>(own - consumer_->parallel.begin());
      const auto taken = [&](const auto& pair) {
        return (pair.first == axis.name()) != (pair.second == number);
      };
      if (std::ranges::any_of(partners_, taken)) return true;
      partners_[axis.name()] = number;
      return false;
    });
  }

  const Stage* consumer_;
  std::map<std::string, int> partners_;
};

/// The bytes that the contractions read for each point of the shared axes.
double contraction_footprint(const Kernel& kernel, const Arrays& arrays) {
  double bytes = 0;
  for (const Stage& stage : kernel.stages) {
    if (!stage.contracts) continue;
    const Dependence dependence(stage);
    for (const Expression& load : stage.expressions) {
      if (load.kind != Kind::load) continue;
      double touched = static_cast<double>(size_of(load.type));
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
  const double rows = estimate(points(joined.shared));
  if (joined.shared.empty()) return false;
  if (std::ranges::none_of(joined.stages, &Stage::contracts)) return rows >= 4;
  // A register tile takes several rows, and the threads need several tiles each.
  if (rows < 48) return false;
  // Each tile reads all of a contraction's other operand. That must be cheap, or at least cheaper
  // than sending the array between the stages through memory.
  const double footprint = contraction_footprint(joined, arrays);
  return footprint <= resident_bytes || passed_bytes >= 4 * footprint;
}

bool is_small(const Kernel& kernel) {
  const Dim work = cycles(kernel);
  return work.is_static() && estimate(work) <= small_kernel_cycles;
}

}  // namespace

void group_stages(LoweredGraph& graph) {
  join_kernels(graph, [&](Kernel& earlier, const Kernel& next) {
    const Stage& stage = next.stages.front();
    if (stage.ordered || earlier.stages.front().ordered || earlier.stages.size() >= most_stages) {
      return false;
    }
    const AxisMatcher matcher(earlier, stage, graph.arrays);
    if (matcher.passed_bytes < 0) return false;
    Kernel joined{earlier.stages, matcher.shared};
    joined.stages.push_back(matcher.renamed());
    if (!is_worthwhile(joined, matcher.passed_bytes, graph.arrays)) return false;
    earlier = std::move(joined);
    return true;
  });
}

void chain_small_kernels(LoweredGraph& graph) {
  constexpr std::size_t longest_chain = 64;
  std::vector<Work> chained;
  bool last_is_small = false;
  for (Work& work : graph.work) {
    auto* kernel = std::get_if<Kernel>(&work);
    const bool small = kernel && is_small(*kernel);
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
