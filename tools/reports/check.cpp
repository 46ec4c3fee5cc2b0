#include <tenon/tools/check.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <tenon/onnx.hpp>

namespace tenon::tools {
namespace {

Tensors recorded_outputs(const ModelOptions& options, const CheckOptions& check,
                         const Graph& graph) {
  const std::vector<std::string> names(
      std::from_range, graph.outputs() | std::views::transform(&Graph::Output::name));
  Tensors recorded = load_named_tensors(check.recorded_files, names, "output");
  if (!options.data_set) return recorded;
  for (const auto& [number, name] : std::views::enumerate(names)) {
    // Those that --keep adds come last, and have no file.
    const std::filesystem::path file = *options.data_set / fmt::format("output_{}.pb", number);
    if (number == 0 || exists(file)) recorded.try_emplace(name, load_onnx_tensor(file));
  }
  return recorded;
}

std::int64_t count_operations(const Graph& graph) {
  return std::ranges::count_if(graph.nodes(),
                               [](const Node& node) { return !node.operands.empty(); });
}

}  // namespace

const CheckedCase& Check::shown() const {
  const auto found = std::ranges::find_if_not(cases, &Comparison::agrees, &CheckedCase::comparison);
  return found == cases.end() ? cases.front() : *found;
}

Check check_model(const ModelOptions& options, const CheckOptions& check, Notes& notes) {
  const bool has_recording = options.data_set || !check.recorded_files.empty();
  if (check.seeds < 1) throw InputError("--seeds must be 1 or more");
  if (has_recording && (check.seeds > 1 || check.sweep))
    throw InputError("recorded outputs suit one set of inputs; leave out --seeds and --sweep");
  if (options.data_set && !options.only.empty())
    throw InputError("a data set has the model's own outputs; leave out --only");
  const Model model = load_model(options, notes);
  const CompareOptions settings{options.compile, check.tolerance,
                                recorded_outputs(options, check, model.graph)};

  Check result;
  for (const Bindings& sizes : model.inputs.sizes(options.sizes, check.sweep)) {
    for (int more = 0; more < check.seeds; ++more)
      result.cases.push_back({sizes, options.seed + more});
  }
  const auto inputs_of = [&](const CheckedCase& each) {
    return model.inputs.tensors(each.sizes, each.seed);
  };
  auto pending = result.cases.begin();
  const auto next = [&] {
    return pending == result.cases.end() ? std::nullopt : std::optional(inputs_of(*pending++));
  };
  for (auto&& [each, comparison] :
       std::views::zip(result.cases, compare_each(model.graph, next, settings)))
    each.comparison = std::move(comparison);

  if (!check.reduce_folder) return result;
  if (const std::optional<TestCase> small =
          reduce(model.graph, inputs_of(result.shown()), settings)) {
    save_test_case(*check.reduce_folder, *small);
    result.reduced = {*check.reduce_folder, format_as(small->graph), count_operations(model.graph),
                      count_operations(small->graph)};
  } else {
    notes.add("the JIT agrees with the interpreter, so there is nothing to reduce");
  }
  return result;
}

}  // namespace tenon::tools
