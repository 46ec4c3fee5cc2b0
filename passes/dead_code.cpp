#include "dead_code.hpp"

#include <algorithm>

#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

namespace tenon {
using namespace primitive;

std::vector<bool> live_nodes(const Graph& graph,
                             const std::function<bool(const Node&)>& must_stay) {
  std::vector<bool> is_live(graph.nodes().size());
  for (const Graph::Output& output : graph.outputs()) is_live[output.value.node().position] = true;
  // A node also depends on whichever binds the symbols that it uses.
  std::set<std::string> symbols;
  for (const Requirement& requirement : graph.requirements()) {
    symbols.insert_range(requirement.left.symbols());
    symbols.insert_range(requirement.right.symbols());
  }
  const auto is_used = [&](const std::string& symbol) { return symbols.contains(symbol); };
  for (const Node& node : graph.nodes() | std::views::reverse) {
    if (must_stay(node) || std::ranges::any_of(node.binds, is_used)) is_live[node.position] = true;
    if (!is_live[node.position]) continue;
    for (const Value operand : node.operands) is_live[operand.node().position] = true;
    symbols.merge(symbols_used(node));
  }
  return is_live;
}

namespace {

Graph sweep(const Graph& graph, const std::function<bool(const Node&)>& must_stay) {
  const std::vector<bool> is_live = live_nodes(graph, must_stay);
  return Rewriter::rewrite(graph, [&](Rewriter& rewriter, const Node& node) {
    if (is_live[node.position]) rewriter.copy(node);
  });
}

}  // namespace

Graph remove_dead_nodes(const Graph& graph) {
  return sweep(graph, [](const Node& node) {
    return node.is<Input>() || node.is<Constant>() || node.has_effects();
  });
}

Graph remove_unused_constants(const Graph& graph) {
  return sweep(graph, [](const Node& node) { return !node.is<Constant>(); });
}

}  // namespace tenon
