#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <tenon/internal/float_mode.hpp>
#include <tenon/internal/pages.hpp>
#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

namespace tenon {
namespace {

struct Census {
  std::int64_t nodes = 0;
  std::int64_t operations = 0;
  std::int64_t constant_bytes = 0;
  bool has_regions = false;

  void count(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      ++nodes;
      if (!node.operands.empty()) ++operations;
      if (const auto* constant = node.as<primitive::Constant>()) {
        constant_bytes += constant->tensor.byte_size();
      }
      for (const Graph* region : regions(node.primitive)) {
        has_regions = true;
        count(*region);
      }
    }
  }
};

Census census(const Graph& graph) {
  Census result;
  result.count(graph);
  return result;
}

/// Runs the pass on the innermost regions first.
Graph run_everywhere(const Graph& graph, const Pass& pass, RuleCounts& counts) {
  if (!census(graph).has_regions) return pass.run(graph, &counts);
  const auto run_inside = [&](const Graph& region) { return run_everywhere(region, pass, counts); };
  const Graph outer = Rewriter::rewrite(graph, [&](Rewriter& rewriter, const Node& node) {
    rewriter.copy(node, with_regions(node.primitive, run_inside));
  });
  return pass.run(outer, &counts);
}

void check_interface(const Graph& before, const Graph& after) {
  const auto same_input = [](Value a, Value b) { return a.node().primitive == b.node().primitive; };
  const auto same_output = [](const Graph::Output& a, const Graph::Output& b) {
    return a.name == b.name && a.value.type() == b.value.type();
  };
  if (!std::ranges::equal(before.inputs(), after.inputs(), same_input) ||
      !std::ranges::equal(before.outputs(), after.outputs(), same_output)) {
    throw GraphError("the inputs or the outputs have changed");
  }
}

Graph run_checked(const Graph& graph, const Pass& pass, RuleCounts& counts) try {
  Graph result = run_everywhere(graph, pass, counts);
  verify(result);
  check_interface(graph, result);
  return result;
} catch (const Error& error) {
  throw GraphError(fmt::format("the pass '{}' failed: {}", pass.name, error.what()));
}

}  // namespace

PassResult run_passes(const Graph& graph, std::span<const Pass> passes,
                      const PassOptions& options) {
  for (const std::string& name : options.disabled) {
    if (std::ranges::contains(passes, name, &Pass::name)) continue;
    throw InputError(fmt::format("there is no pass '{}'; the passes are {}", name,
                                 fmt::join(passes | std::views::transform(&Pass::name), ", ")));
  }
  verify(graph);
  const FloatMode mode;
  const PagedTensors folded_weights;
  PassResult result;
  const Graph* current = &graph;
  Census before = census(graph);
  for (const Pass& pass : passes) {
    if (std::ranges::contains(options.disabled, pass.name)) continue;
    RuleCounts counts;
    const auto start = std::chrono::steady_clock::now();
    result.graph = run_checked(*current, pass, counts);
    const auto time = std::chrono::steady_clock::now() - start;
    current = &result.graph;
    const Census after = census(*current);
    result.reports.push_back({pass.name, before.nodes, after.nodes, before.operations,
                              after.operations, before.constant_bytes, after.constant_bytes, time,
                              std::move(counts)});
    before = after;
    if (options.dump) options.dump(pass.name, *current);
  }
  if (current == &graph) result.graph = clone(graph);
  return result;
}

}  // namespace tenon
