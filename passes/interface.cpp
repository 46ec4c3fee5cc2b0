#include <fmt/format.h>

#include <algorithm>

#include <tenon/interface.hpp>
#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>
#include <tenon/shape_binder.hpp>

namespace tenon {
namespace {

bool measures(const Node& node) {
  return node.is<primitive::Measure>();
}

/// Fixes the sizes that the graph would take from data, where that data follows from constants.
Graph with_constant_sizes(Graph graph) {
  while (std::ranges::any_of(graph.nodes(), measures)) {
    graph = fold_constants(fold_shapes(graph));
    const auto is_settled = [](const Node& node) {
      return measures(node) && node.operands[0].constant();
    };
    ShapeBinder binder;
    for (const Node& node : graph.nodes() | std::views::filter(is_settled)) {
      for (const auto& [symbol, size] :
           std::views::zip(node.as<primitive::Measure>()->symbols,
                           node.operands[0].constant()->elements<std::int64_t>()))
        binder.bind(symbol, size, describe(node));
    }
    if (binder.values().empty()) break;
    const auto rule = [&](Rewriter& rewriter, const Node& node) {
      if (!is_settled(node)) rewriter.copy(node);
    };
    graph =
        Rewriter::rewrite(graph, rule, {.sizes = {binder.values().begin(), binder.values().end()}});
  }
  return graph;
}

}  // namespace

Graph with_outputs(const Graph& graph, const std::vector<std::string>& names) {
  std::vector<Graph::Output> outputs;
  outputs.reserve(names.size());
  for (const std::string& name : names) outputs.push_back({name, graph.find(name)});
  return remove_dead_nodes(clone(graph, {.outputs = outputs}));
}

void keep_all(Graph& graph) {
  std::set<std::string> taken;
  for (const Graph::Output& output : graph.outputs()) taken.insert(output.name);
  const auto keep = [&](const std::string& name, Value value) {
    const bool is_computed = !value.constant() && !value.node().is<primitive::Input>();
    if (is_computed && taken.insert(name).second) graph.output(name, value);
  };
  for (const Graph::Label& label : graph.labels()) keep(label.name, label.value);
  if (!graph.labels().empty()) return;
  for (const Node& node : graph.nodes()) {
    for (const Value value : node.values()) keep(fmt::format("%{}", value.id()), value);
  }
}

Graph with_sizes(const Graph& graph, const Bindings& sizes) {
  for (const auto& [symbol, size] : sizes) {
    const auto binds = [&](Value input) {
      return std::ranges::contains(input.node().binds, symbol);
    };
    if (std::ranges::none_of(graph.inputs(), binds)) {
      throw InputError(fmt::format("no input has a dimension named '{}'", symbol));
    }
  }
  return clone(graph, {.sizes = {sizes.begin(), sizes.end()}});
}

Graph freeze(const Graph& graph, const std::string& input, std::optional<Tensor> value) {
  const std::vector<primitive::Input> inputs = input_declarations(graph);
  const auto declared = std::ranges::find(inputs, input, &primitive::Input::name);
  if (declared == inputs.end())
    throw InputError(fmt::format("there is no input '{}' to freeze", input));
  if (!value) value = declared->default_value;
  if (!value)
    throw InputError(fmt::format("input '{}' has no default, so freezing it needs a value", input));
  for (const Dim& size : declared->type.shape) {
    const auto stands_bare = [&](const std::string& symbol) {
      return std::ranges::any_of(declared->type.shape, [&](const Dim& other) {
        return other.as_symbol() && *other.as_symbol() == symbol;
      });
    };
    if (std::ranges::all_of(size.symbols(), stands_bare)) continue;
    throw InputError(fmt::format(
        "input '{}' has the size {}, which other inputs decide; fix that before freezing it", input,
        size));
  }
  ShapeBinder binder;
  binder.bind_inputs({&*declared, 1}, std::array{view(*value)});

  const Value frozen = graph.inputs()[declared - inputs.begin()];
  const auto rule = [&](Rewriter& rewriter, const Node& node) {
    if (&node != &frozen.node()) {
      rewriter.copy(node);
      return;
    }
    const Value constant = rewriter.graph().constant(*value);
    rewriter.graph().label({input, constant});
    rewriter.replace(frozen, constant);
  };
  return with_constant_sizes(
      Rewriter::rewrite(graph, rule, {.sizes = {binder.values().begin(), binder.values().end()}}));
}

}  // namespace tenon
