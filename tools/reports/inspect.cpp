#include <tenon/tools/inspect.hpp>

#include <fmt/format.h>

#include <tenon/tools/reports.hpp>

namespace tenon::tools {
namespace {

std::int64_t intermediate_bytes(const Graph& graph, const Bindings& sizes) {
  std::int64_t bytes = 0;
  for (const Node& node : graph.nodes()) {
    if (node.is<primitive::Input>() || node.is<primitive::Constant>()) continue;
    for (const Value value : node.values()) {
      if (std::ranges::contains(graph.outputs(), value, &Graph::Output::value)) continue;
      bytes += value.type().bytes().try_evaluate(sizes).value_or(0);
    }
  }
  return bytes;
}

KernelText code_of(const Inspection& inspection, int number) {
  if (number >= std::ssize(inspection.steps) || inspection.steps[number].listing.ir.empty()) {
    throw InputError(
        fmt::format("there is no generated step {}; `tenon inspect` lists the steps", number));
  }
  return inspection.steps[number].listing;
}

}  // namespace

Inspection inspect_model(const ModelOptions& options, const InspectOptions& wanted, Notes& notes) {
  const Model model = load_model(options, notes);
  Inspection inspection{.inputs = model.inputs.declarations(),
                        .sizes = model.inputs.sizes(options.sizes),
                        .load_time = model.load_time};

  CompileOptions compile_options = options.compile;
  std::vector<Listing> graphs;
  const auto list = [&](const std::string& title, const Graph& graph) {
    if (wanted.each_pass || wanted.graph) graphs.push_back({title, format_as(graph)});
    if (wanted.graphviz) inspection.graphviz = as_graphviz(graph);
  };
  list("Graph as loaded", model.graph);
  compile_options.passes.dump = [&](const std::string& pass, const Graph& graph) {
    list("Graph after " + pass, graph);
  };
  compile_options.lists_code = !wanted.ir.empty() || !wanted.assembly.empty();
  const Program program = compile(model.graph, compile_options, &inspection.compilation);

  inspection.outputs.assign_range(program.outputs());
  inspection.dead_constants = find_dead_constants(model.graph);
  inspection.threads = program.threads();
  inspection.steps = program.steps();
  inspection.memory = program.memory(inspection.sizes);
  inspection.intermediate_bytes = intermediate_bytes(model.graph, inspection.sizes);
  inspection.constant_bytes = program.constant_bytes();

  if (wanted.each_pass) inspection.listings = graphs;
  if (wanted.graph) inspection.listings.push_back({"Optimised graph", graphs.back().text});
  for (const auto& [number, step] : std::views::enumerate(inspection.steps)) {
    if (!wanted.loops || step.listing.loops.empty()) continue;
    inspection.listings.push_back({fmt::format("Loops of step {}", number), step.listing.loops});
  }
  for (const int number : wanted.ir)
    inspection.listings.push_back(
        {fmt::format("LLVM IR of step {}", number), code_of(inspection, number).ir});
  for (const int number : wanted.assembly) {
    std::string text = code_of(inspection, number).assembly;
    std::ranges::replace(text, '\t', ' ');
    inspection.listings.push_back({fmt::format("Assembly of step {}", number), std::move(text)});
  }
  return inspection;
}

}  // namespace tenon::tools
