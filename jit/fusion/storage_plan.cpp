#include "fusion/storage_plan.hpp"

#include <algorithm>
#include <set>

#include "loops/stage.hpp"

namespace tenon::jit {
namespace {

using namespace primitive;

// Limits that keep a stage quick to compile, and the recursion that builds it shallow.
constexpr int most_nodes_in_a_stage = 160;
constexpr int most_copies = 16;
constexpr std::size_t most_inlined_parts = 4;

double size_of(Value value) {
  return estimate(product(value.shape()));
}

bool is_source(const Node& node) {
  return node.is<Input>() || node.is<Constant>();
}

bool can_inline(const Node& node) {
  return is_view(node) || is_short_reduction(node) || node.is<Elementwise>() || node.is<Iota>() ||
         node.is<Dimensions>() || node.is<Pad>() || node.is<Gather>() ||
         (node.is<Concat>() && node.operands.size() <= most_inlined_parts);
}

/// What it would take to compute a value again.
struct Recipe {
  int cost = 0;
  std::set<int> large_reads;  ///< The stored values that it reads, and that are about its size.
  /// It is an elementwise function of a reduction of its own size, so storing it costs nothing:
  /// it takes the place of that reduction's own result.
  bool is_epilogue = false;

  bool is_cheap() const {
    // With nothing large to read, storing it would make a large array out of small ones.
    return cost <= (large_reads.empty() ? 8 : 2) && large_reads.size() <= 1 && !is_epilogue;
  }
};

/// Where a value is needed.
struct Demand {
  int count = 0;           ///< Of distinct places, up to two.
  Value stage{};           ///< The stored value that the first place computes.
  std::size_t path = 0;    ///< Tells apart the ways in which that stage addresses it.
  bool is_reread = false;  ///< Some place needs each element several times.
  int copies = 1;          ///< How often its code would be written out.
  int depth = 0;

  void merge(const Demand& other) {
    const bool same = stage == other.stage && path == other.path;
    if (count == 0) {
      *this = other;
      return;
    }
    count = same ? std::max(count, other.count) : 2;
    is_reread = is_reread || other.is_reread;
    copies = std::max(copies, other.copies);
    depth = std::max(depth, other.depth);
  }
};

class Planner {
 public:
  explicit Planner(const Graph& graph)
      : plan{std::vector<bool>(graph.value_count()), std::vector<int>(graph.value_count()),
             std::vector<Value>(graph.value_count())},
        recipes_(graph.value_count()),
        demands_(graph.value_count()),
        stage_sizes_(graph.value_count()),
        is_output_(graph.value_count()) {
    for (const Graph::Output& output : graph.outputs()) {
      ++plan.uses[output.value.id()];
      plan.stored[output.value.id()] = is_output_[output.value.id()] = true;
    }
    for (const Node& node : graph.nodes()) mark_unavoidable(node);
    for (const Node& node : graph.nodes()) write_recipe(node);
    for (const Node& node : graph.nodes() | std::views::reverse) decide(node);
  }

  StoragePlan plan;

 private:
  void mark_unavoidable(const Node& node) {
    if (!can_inline(node)) {
      for (const Value result : node.values()) plan.stored[result.id()] = true;
    }
    const bool computes_operands = can_inline(node) || node.is<Reduce>() || node.is<Scan>() ||
                                   node.is<Scatter>() || node.is<Concat>();
    for (Value operand : node.operands) {
      ++plan.uses[operand.id()];
      if (computes_operands) continue;
      while (is_view(operand.node())) operand = operand.node().operands[0];
      plan.stored[operand.id()] = true;
    }
  }

  void write_recipe(const Node& node) {
    if (!can_inline(node)) return;
    const Value value = node.result();
    Recipe& recipe = recipes_[value.id()];
    const auto* map = node.as<Elementwise>();
    recipe.cost = map ? cost(map->operation) : is_view(node) || node.operands.empty() ? 0 : 2;
    for (const Value operand : node.operands) {
      const Recipe& inner = recipes_[operand.id()];
      const bool is_large = 2 * size_of(operand) >= size_of(value) && size_of(operand) > 1;
      // An operand with several uses that is dear to repeat will be stored.
      if (plan.stored[operand.id()] || (plan.uses[operand.id()] > 1 && !inner.is_cheap())) {
        if (is_large) recipe.large_reads.insert(operand.id());
        const Node& producer = operand.node();
        const bool reduces = producer.is<MatMul>() || producer.is<Conv>() || producer.is<Reduce>();
        recipe.is_epilogue |=
            reduces && plan.uses[operand.id()] == 1 && size_of(operand) == size_of(value);
        continue;
      }
      constexpr int dear = 1000;
      recipe.cost = std::min(dear, recipe.cost + inner.cost * (is_short_reduction(node) ? 3 : 1));
      if (is_large && recipe.large_reads.size() < 2)
        recipe.large_reads.insert_range(inner.large_reads);
      recipe.is_epilogue |= inner.is_epilogue && size_of(operand) == size_of(value);
    }
  }

  bool should_store(const Node& node, const Demand& demand) const {
    if (demand.depth > most_nodes_in_a_stage) return true;
    // Padding costs a mask, so it is its operand that may be worth storing.
    if (is_view(node) || node.is<Pad>() || node.operands.empty()) return false;
    // A contraction can write its part of a concatenation in place.
    const auto ends_contraction = [&](Value operand) {
      return recipes_[operand.id()].is_epilogue || operand.node().is<Conv>() ||
             operand.node().is<MatMul>();
    };
    if (node.is<Concat>() && std::ranges::any_of(node.operands, ends_contraction)) return true;
    if ((demand.stage && stage_sizes_[demand.stage.id()] > most_nodes_in_a_stage) ||
        demand.copies > most_copies) {
      return true;
    }
    return (demand.count > 1 || demand.is_reread) && !recipes_[node.result().id()].is_cheap();
  }

  void decide(const Node& node) {
    if (is_source(node)) return;
    if (node.results.size() != 1) {
      for (const Value operand : node.operands) demands_[operand.id()].merge({.count = 2});
      return;
    }
    const Value value = node.result();
    Demand demand = demands_[value.id()];
    if (plan.stored[value.id()] || should_store(node, demand)) {
      if (demand.count == 1 && demand.path == 0 && !is_output_[value.id()])
        plan.epilogue_ends[value.id()] = demand.stage;
      plan.stored[value.id()] = true;
      demand = {.count = 1, .stage = value};
    }
    if (demand.stage) stage_sizes_[demand.stage.id()] += demand.copies;
    ++demand.depth;
    for (const auto& [position, operand] : std::views::enumerate(node.operands)) {
      Demand passed = demand;
      const bool stretches = product(operand.shape()) != product(value.shape());
      if (!node.is<Elementwise>() || operand.shape() != value.shape()) {
        passed.path = (passed.path * 1'000'003 + node.position) * 31 + position + 1;
      }
      if (node.is<Elementwise>() || node.is<Broadcast>()) {
        passed.is_reread |= stretches;
      } else if (node.is<Window>() || node.is<Gather>()) {
        passed.is_reread |= size_of(value) > size_of(operand);
      } else if (is_short_reduction(node)) {
        passed.copies *= static_cast<int>(size_of(operand) / std::max(size_of(value), 1.0));
      } else if (node.is<Concat>() && plan.stored[value.id()] && !is_view(operand.node())) {
        plan.stored[operand.id()] = true;
      }
      demands_[operand.id()].merge(passed);
    }
  }

  std::vector<Recipe> recipes_;
  std::vector<Demand> demands_;
  std::vector<int> stage_sizes_;
  std::vector<bool> is_output_;
};

}  // namespace

bool StoragePlan::is_fusable_product(Value value) const {
  const auto* map = value.node().as<Elementwise>();
  return map && map->operation == ScalarOperation::multiply && is_float(value.element_type()) &&
         uses[value.id()] == 1 && !stored[value.id()];
}

StoragePlan plan_storage(const Graph& graph) {
  return std::move(Planner(graph).plan);
}

bool is_view(const Node& node) {
  return node.is<Reshape>() || node.is<Transpose>() || node.is<Broadcast>() || node.is<Slice>() ||
         node.is<Window>();
}

bool is_short_reduction(const Node& node) {
  const auto* reduce = node.as<Reduce>();
  if (!reduce) return false;
  Dim count = 1;
  for (const int axis : reduce->axes) count = count * node.operands[0].shape()[axis];
  constexpr int longest = 4;
  return count.is_static() && count.value() <= longest;
}

}  // namespace tenon::jit
