#include <fmt/format.h>

#include <algorithm>

#include <tenon/graph.hpp>

#include "shape_rules.hpp"

namespace tenon {
namespace {

void verify_node(const Graph& graph, const Node& node) {
  for (const Value operand : node.operands) {
    if (&operand.graph() != &graph || operand.node().position >= node.position) {
      throw GraphError("an operand is not an earlier value of the same graph");
    }
  }
  if (!std::ranges::equal(infer(node.primitive, node.operands).results, node.results, {}, {},
                          &Node::Result::type)) {
    throw GraphError("its results' types do not follow from its operands");
  }
}

void verify_region(const Graph& graph, std::set<std::string> bound) {
  // All inputs are bound before anything runs, wherever they stand.
  for (const Value input : graph.inputs()) bound.insert_range(input.node().binds);
  const auto check_bound = [&](const auto& symbols) {
    for (const std::string& symbol : symbols) {
      if (!bound.contains(symbol)) {
        throw GraphError(fmt::format("no input or earlier node gives '{}' a value", symbol));
      }
    }
  };
  for (const Node& node : graph.nodes()) {
    try {
      verify_node(graph, node);
      for (const Graph* region : regions(node.primitive)) verify_region(*region, bound);
      bound.insert_range(node.binds);
      check_bound(symbols_used(node));
    } catch (const GraphError& error) {
      throw GraphError(fmt::format("{}: {}", describe(node), error.what()));
    }
  }
  for (const Requirement& requirement : graph.requirements()) {
    check_bound(requirement.left.symbols());
    check_bound(requirement.right.symbols());
  }
}

}  // namespace

void verify(const Graph& graph) {
  verify_region(graph, {});
}

}  // namespace tenon
