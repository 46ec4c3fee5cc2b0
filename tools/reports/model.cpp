#include <tenon/tools/model.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tenon/compile_onnx.hpp>
#include <tenon/interface.hpp>
#include <tenon/npy.hpp>
#include <tenon/onnx.hpp>
#include <tenon/shape_binder.hpp>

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
    throw InputError(fmt::format("a file is given as NAME=FILE, but '{}' has no '='", text));
  }
  return readings;
}

/// The reading that has one of the names. If several do, one whose file exists, and then the
/// longest.
const InputFile& choose(const std::vector<InputFile>& readings, std::span<const std::string> names,
                        std::string_view kind) {
  const InputFile* chosen = nullptr;
  for (const InputFile& file : readings) {
    if (!std::ranges::contains(names, file.name)) continue;
    if (!chosen || file.tensor || !chosen->tensor) chosen = &file;
  }
  if (chosen) return *chosen;
  throw InputError(
      fmt::format("there is no {} '{}'; {}", kind, readings.front().name,
                  names.empty() ? "the model takes none"
                                : fmt::format("the {}s are '{}'", kind, fmt::join(names, "', '"))));
}

Tensors resolve(std::span<const std::vector<InputFile>> arguments,
                std::span<const std::string> names, std::string_view kind) {
  Tensors given;
  for (const std::vector<InputFile>& readings : arguments) {
    const auto& [name, path, tensor] = choose(readings, names, kind);
    if (given.contains(name)) throw InputError(fmt::format("{} '{}' is given twice", kind, name));
    given[name] = tensor ? *tensor : load_tensor(path);
  }
  return given;
}

/// The files for a model's inputs, read before the model is.
struct InputFiles {
  explicit InputFiles(const ModelOptions& options) {
    std::vector<std::string> files = options.input_files;
    if (options.data_set) {
      for (const auto& [number, name] : std::views::enumerate(required_onnx_inputs(options.path)))
        files.push_back(fmt::format("{}={}/input_{}.pb", name, options.data_set->string(), number));
    }
    for (const std::string& text : files) {
      for (const InputFile& file : arguments.emplace_back(readings_of(text))) {
        if (file.tensor) examples[file.name] = *file.tensor;
      }
    }
  }

  Tensors tensors_for(std::span<const primitive::Input> inputs, Notes& notes) const {
    const std::vector names(std::from_range,
                            inputs | std::views::transform(&primitive::Input::name));
    Tensors given = resolve(arguments, names, "input");
    convert_inputs(given, inputs, notes);
    return given;
  }

  std::vector<std::vector<InputFile>> arguments;
  Tensors examples;
};

CompiledModel compile_file(const ModelOptions& options, Notes& notes, CompileReport& report) {
  const InputFiles files(options);
  const Stopwatch starting;
  const Program program = compile_onnx(options.path, options.compile, files.examples, &report);
  const Seconds total = starting.elapsed();
  const auto load = std::ranges::find(report.phases, "load", &CompileReport::Phase::name);
  const Seconds load_time = load == report.phases.end() ? Seconds() : load->time;
  return {program, Inputs(program, files.tensors_for(program.inputs(), notes), notes), load_time,
          total - load_time, report.cache};
}

CompiledModel compile_graph(const ModelOptions& options, Notes& notes, CompileReport& report) {
  Model model = load_model(options, notes);
  const Stopwatch compiling;
  const Program program = compile(std::move(model.graph), options.compile, &report);
  return {program, std::move(model.inputs), model.load_time, compiling.elapsed(), report.cache};
}

}  // namespace

Tensors load_named_tensors(std::span<const std::string> texts, std::span<const std::string> names,
                           std::string_view kind) {
  return resolve(texts | std::views::transform(readings_of) | std::ranges::to<std::vector>(), names,
                 kind);
}

std::string_view format_as(Engine engine) {
  return engine == Engine::jit ? "jit" : "interpreter";
}

std::string_view name_of(CacheOutcome outcome) {
  return std::array{"unused", "hit", "stored", "not stored"}.at(std::to_underlying(outcome));
}

Model load_model(const ModelOptions& options, Notes& notes) {
  const InputFiles files(options);
  const Stopwatch loading;
  Graph graph = load_onnx(options.path, files.examples);
  const Seconds load_time = loading.elapsed();

  Tensors given = files.tensors_for(input_declarations(graph), notes);
  if (!options.only.empty()) graph = with_outputs(graph, options.only);
  for (const std::string& name : options.kept) graph.keep(name);
  if (options.keep_all) keep_all(graph);
  for (const std::string& name : options.frozen) {
    const auto file = given.extract(name);
    graph = freeze(graph, name, file ? std::optional(file.mapped()) : std::nullopt);
  }
  Inputs inputs(graph, std::move(given), notes);
  return {std::move(graph), std::move(inputs), load_time};
}

CompiledModel compile_model(const ModelOptions& options, Notes& notes) {
  const bool is_edited =
      options.keep_all || !options.kept.empty() || !options.only.empty() || !options.frozen.empty();
  // Loading first reports a wrong input before the wait for the compiler.
  const auto way = is_edited || options.compile.cache_folder.empty() ? compile_graph : compile_file;
  CompileReport report;
  CompiledModel model = way(options, notes, report);
  if (report.cache == CacheOutcome::not_stored)
    notes.add("the program was not cached: " + report.cache_complaint);
  return model;
}

}  // namespace tenon::tools
