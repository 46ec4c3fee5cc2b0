// Who defines and who reads each name in a model's graph.
#include <fmt/format.h>

#include <unordered_map>

#include "model.hpp"

namespace tenon::importer {
namespace {

/// Where a name comes from: a node's position, or this for an input or an initializer.
constexpr int from_outside = -1;
using Definitions = std::unordered_map<std::string_view, int>;

Definitions definitions(const ModelGraph& graph) {
  Definitions sources;
  const auto define = [&](const std::string& name, int source) {
    if (name.empty() || sources.emplace(name, source).second) return;
    throw GraphError(fmt::format(
        "'{}' is defined twice{}; give each value a name of its own", name,
        source == from_outside ? ""
                               : ", the second time by node '" + graph.nodes[source].name + "'"));
  };
  for (const auto& [name, tensor] : graph.initializers) define(name, from_outside);
  // An input may share its name with the initializer that is its default.
  for (const Declaration& input : graph.inputs) sources.emplace(input.name, from_outside);
  for (int position = 0; position < std::ssize(graph.nodes); ++position) {
    for (const std::string& output : graph.nodes[position].outputs) define(output, position);
  }
  return sources;
}

std::set<std::string> names_read(const ModelNode& node) {
  std::set<std::string> names = captured_names(node);
  names.insert_range(node.inputs);
  names.erase("");
  return names;
}

}  // namespace

std::vector<const ModelGraph*> nested_graphs(const ModelNode& node) {
  std::vector<const ModelGraph*> graphs;
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* graph = std::get_if<std::shared_ptr<const ModelGraph>>(&attribute)) {
      graphs.push_back(graph->get());
    }
  }
  return graphs;
}

std::set<std::string> captured_names(const ModelNode& node) {
  std::set<std::string> captured;
  for (const ModelGraph* graph : nested_graphs(node)) {
    std::set<std::string> read;
    for (const ModelNode& inner : graph->nodes) read.merge(names_read(inner));
    for (const Declaration& output : graph->outputs) read.insert(output.name);
    for (const auto& [name, source] : definitions(*graph)) read.erase(std::string(name));
    captured.merge(read);
  }
  return captured;
}

std::vector<const ModelNode*> sorted_nodes(const ModelGraph& graph) {
  enum class Progress : std::uint8_t { waiting, started, placed };
  const Definitions sources = definitions(graph);
  std::vector<Progress> progress(graph.nodes.size(), Progress::waiting);
  std::vector<const ModelNode*> order;
  // A depth-first search with a stack of its own, since chains can be very long.
  std::vector<int> stack;
  for (int position = static_cast<int>(graph.nodes.size()); position-- > 0;) {
    stack.push_back(position);
  }
  while (!stack.empty()) {
    const int position = stack.back();
    const ModelNode& node = graph.nodes[position];
    if (progress[position] != Progress::waiting) {
      if (progress[position] == Progress::started) order.push_back(&node);
      progress[position] = Progress::placed;
      stack.pop_back();
      continue;
    }
    progress[position] = Progress::started;
    for (const std::string& name : names_read(node)) {
      const auto source = sources.find(name);
      if (source == sources.end() || source->second == from_outside) continue;
      if (progress[source->second] == Progress::started) {
        throw GraphError(fmt::format(
            "the graph has a cycle: node '{}' reads '{}', which depends on that node's own output; "
            "use a Loop to feed values back",
            node.name, name));
      }
      if (progress[source->second] == Progress::waiting) stack.push_back(source->second);
    }
  }
  return order;
}

}  // namespace tenon::importer
