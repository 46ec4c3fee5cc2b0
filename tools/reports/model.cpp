#include <tenon/tools/model.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tenon/interface.hpp>
#include <tenon/npy.hpp>
#include <tenon/onnx.hpp>

namespace tenon::tools {
namespace {

struct InputFile {
  std::string name;
  std::filesystem::path path;
  std::optional<Tensor> tensor;  ///< If there is such a file.
};

Tensor load_tensor(const std::filesystem::path& path) {
  return path.extension() == ".pb" ? load_onnx_tensor(path) : load_npy(path);
}

/// Each way to take NAME=FILE apart, shortest name first. Only the model can say which is meant,
/// yet loading it may need the tensor, to learn a rank or an axis.
std::vector<InputFile> readings_of(const std::string& text) {
  std::vector<InputFile> readings;
  for (const auto [position, character] : std::views::enumerate(text)) {
    if (character != '=') continue;
    InputFile& file = readings.emplace_back(text.substr(0, position), text.substr(position + 1));
    std::error_code ignored;
    if (is_regular_file(file.path, ignored)) file.tensor = load_tensor(file.path);
  }
  if (readings.empty()) {
    throw InputError(fmt::format("--input takes NAME=FILE, but '{}' has no '='", text));
  }
  return readings;
}

/// The reading that names an input. If several do, one whose file exists, and then the longest.
const InputFile& choose(const std::vector<InputFile>& readings, const Graph& graph) {
  std::vector<std::string> names;
  for (const Value input : graph.inputs())
    names.push_back(input.node().as<primitive::Input>()->name);
  const InputFile* chosen = nullptr;
  for (const InputFile& file : readings) {
    if (!std::ranges::contains(names, file.name)) continue;
    if (!chosen || file.tensor || !chosen->tensor) chosen = &file;
  }
  if (chosen) return *chosen;
  throw InputError(fmt::format("there is no input '{}'; {}", readings.front().name,
                               names.empty()
                                   ? "the model takes none"
                                   : fmt::format("the inputs are '{}'", fmt::join(names, "', '"))));
}

}  // namespace

std::string_view format_as(Engine engine) {
  return engine == Engine::jit ? "jit" : "interpreter";
}

Model load_model(const ModelOptions& options, Notes& notes) {
  std::vector<std::vector<InputFile>> arguments;
  Tensors examples;
  for (const std::string& text : options.input_files) {
    for (const InputFile& file : arguments.emplace_back(readings_of(text))) {
      if (file.tensor) examples[file.name] = *file.tensor;
    }
  }

  const Stopwatch loading;
  Graph graph = load_onnx(options.path, examples);
  const Seconds load_time = loading.elapsed();

  Tensors given;
  for (const std::vector<InputFile>& readings : arguments) {
    const auto& [name, path, tensor] = choose(readings, graph);
    if (given.contains(name)) throw InputError(fmt::format("input '{}' is given twice", name));
    given[name] = tensor ? *tensor : load_tensor(path);
  }
  convert_inputs(given, graph, notes);
  if (!options.only.empty()) graph = with_outputs(graph, options.only);
  for (const std::string& name : options.kept) graph.keep(name);
  if (options.keep_all) keep_all(graph);
  for (const std::string& name : options.frozen) {
    const auto file = given.extract(name);
    graph = freeze(graph, name, file ? std::optional(file.mapped()) : std::nullopt);
  }
  Inputs inputs(graph, std::move(given), options.seed, notes);
  return {std::move(graph), std::move(inputs), load_time};
}

}  // namespace tenon::tools
