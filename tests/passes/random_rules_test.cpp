// Draws graphs from each built-in rule's own pattern, so that a new rule is tested as it is added.
#include <algorithm>

#include "checks.hpp"
#include "pattern_instances.hpp"

namespace tenon::test {
namespace {

bool accumulates(const Node& node) {
  return node.is<primitive::MatMul>() || node.is<primitive::Conv>() || node.is<primitive::Reduce>();
}

/// Sums get small whole numbers, NaN and infinity, on which their order makes no difference.
/// Everything else gets the type's extremes too.
Tensors awkward_inputs(const Graph& graph, Random& random) {
  const bool has_sums = std::ranges::any_of(graph.nodes(), accumulates);
  Tensors inputs = random.inputs(graph, {{"n", 3}});
  for (auto& [name, tensor] : inputs) {
    if (!has_sums || !is_float(tensor.type())) {
      tensor = random.awkward_tensor(tensor.type(), tensor.extents());
      continue;
    }
    tensor = random.integers(tensor.type(), tensor.extents(), -4, 4);
    dispatch(tensor.type(), [&]<class T>(T) {
      if constexpr (std::floating_point<T>) {
        for (T& element : tensor.elements<T>()) {
          if (random.chance(0.03))
            element = random.pick(std::array{infinity, -infinity, not_a_number});
        }
      }
    });
  }
  return inputs;
}

void check_same_values(const Graph& before, const Graph& after, Random& random) {
  // Only a softmax gives numbers that are not exact.
  const Tolerance tolerance = before.records().empty() ? exactly : Tolerance{};
  for (int trial = 0; trial < 3; ++trial) {
    const Tensors inputs = awkward_inputs(before, random);
    const std::string fault =
        difference(interpret(after, inputs), interpret(before, inputs), tolerance);
    if (!fault.empty())
      FAIL(fault << "\nbefore:\n" << format_as(before) << "after:\n" << format_as(after));
  }
}

TEST_CASE("every built-in rule fires, and keeps values") {
  constexpr int wanted = 60;
  for (const Rule& rule : built_in_rules()) {
    CAPTURE(rule.name);
    Random random(1);
    int fired = 0;
    for (int trial = 0; trial < 100'000 && fired < wanted; ++trial) {
      const std::optional<Graph> drawn = random_instance(rule.pattern, random);
      if (!drawn || !match(rule.pattern, drawn->find("y"))) continue;
      const Graph graph = remove_dead_nodes(*drawn);
      RuleCounts counts;
      const Graph rewritten = apply_rules(graph, std::span(&rule, 1), &counts);
      if (counts.empty()) continue;
      ++fired;
      check_same_values(graph, rewritten, random);

      const Graph optimised = run_passes(graph, default_passes()).graph;
      check_same_values(graph, optimised, random);
      counts.clear();
      simplify(optimised, false, &counts);
      CHECK(counts.empty());
    }
    CHECK(fired == wanted);
  }
}

}  // namespace
}  // namespace tenon::test
