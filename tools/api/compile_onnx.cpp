#include <tenon/compile_onnx.hpp>

#include <tenon/internal/files.hpp>
#include <tenon/internal/onnx_source.hpp>

namespace tenon {

Program compile_onnx(const std::filesystem::path& path, const CompileOptions& options,
                     const Tensors& examples, CompileReport* report) {
  // A pipe can be read only once.
  if (std::error_code ignored; !is_regular_file(path, ignored))
    return compile(load_onnx(path, examples), options, report);

  const auto load = [&] {
    GraphSource::Loaded loaded;
    loaded.graph = load_onnx(path, examples, loaded.has_other_causes);
    return loaded;
  };
  GraphSource source{.settings = has_extension(path, ".onnxtxt") ? "text" : "binary", .load = load};
  if (!options.cache_folder.empty()) source.files = onnx_files(path);
  return compile(source, options, report);
}

}  // namespace tenon
