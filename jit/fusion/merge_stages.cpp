#include <algorithm>

#include "fusion/fusion.hpp"
#include "fusion/timeline.hpp"
#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

// Beyond these, compile time and register pressure cost more than another pass over memory.
constexpr std::size_t most_expressions = 256;
constexpr std::size_t most_stores = 8;

bool reduces(const Stage& stage) {
  return !stage.reduced.empty() ||
         std::ranges::contains(stage.expressions, Kind::reduce, &Expression::kind);
}

/// Expresses the guest's axes in the host's, so that the two offsets visit the same elements.
std::optional<Substitution> align(const Stage& host, const Dim& host_offset, const Stage& guest,
                                  const Dim& guest_offset) {
  const std::optional<DenseAccess> target = as_dense(host, host_offset);
  const std::optional<DenseAccess> source = as_dense(guest, guest_offset);
  if (!target || !source || target->start != source->start || target->size != source->size ||
      source->axes != (guest.parallel_set() | guest.reduced_set())) {
    return std::nullopt;
  }
  const bool spans_all = target->axes == (host.parallel_set() | host.reduced_set());
  if (!spans_all && (target->axes != host.parallel_set() || reduces(guest))) return std::nullopt;
  if (reduces(guest) && points(guest.reduced) != points(host.reduced)) return std::nullopt;

  const Dependence dependence(host);
  Substitution replacements;
  for (const DenseAccess::Digit& digit : source->digits) {
    const Dim position = source->solve(digit, host_offset);
    const bool is_reduced =
        std::ranges::contains(guest.reduced, digit.axis.variable, &Axis::variable);
    const AxisSet foreign = is_reduced ? host.parallel_set() : host.reduced_set();
    if (reduces(guest) && (dependence.axes(position) & foreign) != 0) return std::nullopt;
    replacements[digit.axis.name()] = position;
  }
  return replacements;
}

/// Appends `second` to `first`, over the same axes. What it loads of the first's stores must be
/// what was stored at the same point.
std::optional<Stage> append(Stage first, const Stage& second, const Arrays& arrays) {
  std::vector<int> moved;
  for (Expression expression : second.expressions) {
    const auto feeds = [&](const Store& store) {
      return expression.kind == Kind::load &&
             std::ranges::contains(arrays.lineage(store.array), expression.array);
    };
    if (const auto store = std::ranges::find_if(first.stores, feeds); store != first.stores.end()) {
      if (store->array != expression.array || store->offset != expression.dim) return std::nullopt;
      moved.push_back(store->value);
      continue;
    }
    for (int& operand : expression.operands) operand = moved[operand];
    moved.push_back(first.add(std::move(expression)));
  }
  for (Store store : second.stores) {
    store.value = moved[store.value];
    first.stores.push_back(std::move(store));
  }
  first.contracts = first.contracts || second.contracts;
  first.nonzero_where.append_range(second.nonzero_where);
  first.origins.append_range(second.origins);
  return first;
}

/// Whether nothing inside the reduced loops needs their result.
bool has_one_pass(const Stage& stage) {
  const Dependence dependence(stage);
  const auto follows = [&](int expression) { return dependence.follows_reduction(expression); };
  for (int position = 0; position < std::ssize(stage.expressions); ++position) {
    if (dependence.is_inner(position) && std::ranges::any_of(dependence.inputs(position), follows))
      return false;
  }
  return std::ranges::none_of(stage.stores, [&](const Store& store) {
    return dependence.is_inner(store) && follows(store.value);
  });
}

/// Whether one vector axis suits all the stores that happen at the same depth.
bool stores_agree(const Stage& stage) {
  const Dependence dependence(stage);
  std::array<int, 2> innermost{-1, -1};
  for (const Store& store : stage.stores) {
    for (int number = 0; number < stage.axis_count(); ++number) {
      if (first_stride(store.offset, stage.axis(number).variable) != 1) continue;
      int& agreed = innermost.at(dependence.is_inner(store));
      if (agreed >= 0 && agreed != number) return false;
      agreed = number;
    }
  }
  return true;
}

/// Merges the stages at the points where they touch the same elements through the two offsets.
std::optional<Stage> merge_at(Stage first, const Dim& first_offset, Stage second,
                              const Dim& second_offset, const Arrays& arrays) {
  const int divisions = first.division_count() + second.division_count();
  // A reduction keeps its axes.
  const bool first_hosts = reduces(first) || !reduces(second);
  Stage& host = first_hosts ? first : second;
  Stage& guest = first_hosts ? second : first;
  const auto replacements = first_hosts ? align(host, first_offset, guest, second_offset)
                                        : align(host, second_offset, guest, first_offset);
  if (!replacements) return std::nullopt;
  guest.substitute(*replacements);
  guest.parallel = host.parallel;
  guest.reduced = host.reduced;

  std::optional<Stage> merged = append(std::move(first), second, arrays);
  if (!merged || !has_one_pass(*merged)) return std::nullopt;
  split_axes(*merged);
  if (merged->division_count() > divisions || !stores_agree(*merged)) return std::nullopt;
  return merged;
}

std::optional<Stage> merge(const Stage& first, const Stage& second, const Arrays& arrays) {
  if (first.ordered || second.ordered || (first.contracts && reduces(second)) ||
      (second.contracts && reduces(first)) ||
      first.expressions.size() + second.expressions.size() > most_expressions ||
      first.stores.size() + second.stores.size() > most_stores) {
    return std::nullopt;
  }
  for (const Expression& load : second.expressions) {
    if (load.kind != Kind::load || !load.guards.empty()) continue;
    const auto store = std::ranges::find(first.stores, load.array, &Store::array);
    if (store != first.stores.end())
      return merge_at(first, store->offset, second, load.dim, arrays);
  }
  // Neither needs the other, but one pass can serve both. A contraction has no registers to spare.
  if (first.contracts || second.contracts) return std::nullopt;
  for (const Expression& load : second.expressions) {
    if (load.kind != Kind::load || !load.guards.empty()) continue;
    const auto same = std::ranges::find(first.expressions, load.array, &Expression::array);
    if (same == first.expressions.end() || !same->guards.empty()) continue;
    if (auto merged = merge_at(first, same->dim, second, load.dim, arrays)) return merged;
  }
  return std::nullopt;
}

/// Drops the stores that nothing reads, and the stages that are left with none.
void remove_dead_stores(LoweredGraph& graph) {
  std::vector<bool> is_read(graph.arrays.size());
  const auto is_needed = [&](ArrayId array) {
    return is_read[array] || graph.arrays[array].home == Home::output;
  };
  for (Work& work : graph.work | std::views::reverse) {
    if (auto* kernel = std::get_if<Kernel>(&work); kernel && !kernel->is_final) {
      Stage& stage = kernel->stages.front();
      std::erase_if(stage.stores, [&](const Store& store) {
        return std::ranges::none_of(graph.arrays.lineage(store.array), is_needed);
      });
      stage.remove_unused();
      if (stage.stores.empty()) kernel->stages.clear();
    }
    for (const ArrayId array : arrays_read(work)) is_read[array] = true;
  }
  std::erase_if(graph.work, [](const Work& work) {
    return std::holds_alternative<Kernel>(work) && std::get<Kernel>(work).stages.empty();
  });
}

}  // namespace

void merge_stages(LoweredGraph& graph) {
  // Twice, since stores that the first round made dead count against merging.
  for (int round = 0; round < 2; ++round) {
    join_kernels(graph, [&](Kernel& earlier, const Kernel& next) {
      std::optional<Stage> merged = merge(earlier.stages[0], next.stages[0], graph.arrays);
      if (!merged) return false;
      earlier = Kernel::of(std::move(*merged));
      return true;
    });
    remove_dead_stores(graph);
  }
}

}  // namespace tenon::jit
