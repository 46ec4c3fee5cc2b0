// What all commands share: a model, its inputs, and how to run it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/compile.hpp>
#include <tenon/tools/inputs.hpp>
#include <tenon/tools/timing.hpp>

namespace tenon::tools {

enum class Engine : std::uint8_t { jit, interpreter };

std::string_view format_as(Engine engine);
/// "unused", "hit", "stored" or "not stored".
std::string_view name_of(CacheOutcome outcome);

struct ModelOptions {
  std::filesystem::path path;
  /// Each is NAME=FILE, for a .npy or a .pb file. Both parts may hold '=' themselves.
  std::vector<std::string> input_files;
  /// A folder of input_K.pb and output_K.pb, as ONNX's tests have them.
  std::optional<std::filesystem::path> data_set;
  /// Values to give as well as the outputs, or in their place; and inputs to make constants of.
  std::vector<std::string> kept;
  std::vector<std::string> only;
  std::vector<std::string> frozen;
  bool keep_all = false;
  Bindings sizes;
  std::uint64_t seed = 0;
  Engine engine = Engine::jit;
  CompileOptions compile;
};

struct Model {
  Graph graph;
  Inputs inputs;
  /// The time to read the model, without its input files.
  Seconds load_time;
};

/// Reads files that are given as NAME=FILE, each for one of `names`. Errors call those a `kind`.
Tensors load_named_tensors(std::span<const std::string> texts, std::span<const std::string> names,
                           std::string_view kind);

/// Reads the model and the input files. Throws InputError for a name that is no input's, or that is
/// given twice.
Model load_model(const ModelOptions& options, Notes& notes);

struct CompiledModel {
  Program program;
  Inputs inputs;
  Seconds load_time;
  Seconds compile_time;
  CacheOutcome cache;
};

/// The same, and compiles the model. A hit in the cache may spare loading it.
CompiledModel compile_model(const ModelOptions& options, Notes& notes);

}  // namespace tenon::tools
