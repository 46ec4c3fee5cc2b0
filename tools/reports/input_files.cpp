#include "input_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tenon/npy.hpp>
#include <tenon/onnx.hpp>

namespace tenon::tools {
namespace {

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

}  // namespace

Tensors load_named_tensors(std::span<const std::string> texts, std::span<const std::string> names,
                           std::string_view kind) {
  return resolve(texts | std::views::transform(readings_of) | std::ranges::to<std::vector>(), names,
                 kind);
}

InputFiles::InputFiles(const ModelOptions& options) {
  std::vector<std::string> files = options.input_files;
  if (options.data_set) {
    for (const auto& [number, name] : std::views::enumerate(required_onnx_inputs(options.path)))
      files.push_back(fmt::format("{}={}/input_{}.pb", name, options.data_set->string(), number));
  }
  for (const std::string& text : files) {
    for (const InputFile& file : arguments_.emplace_back(readings_of(text))) {
      if (file.tensor) examples_[file.name] = *file.tensor;
    }
  }
}

Tensors InputFiles::tensors_for(std::span<const primitive::Input> inputs, Notes& notes) const {
  const std::vector names(std::from_range, inputs | std::views::transform(&primitive::Input::name));
  Tensors given = resolve(arguments_, names, "input");
  convert_inputs(given, inputs, notes);
  return given;
}

}  // namespace tenon::tools
