#include <tenon/tools/optimize.hpp>

#include <tenon/interface.hpp>
#include <tenon/internal/files.hpp>
#include <tenon/onnx.hpp>

namespace tenon::tools {

Optimisation optimize_model(const ModelOptions& options, const std::filesystem::path& file,
                            Notes& notes) {
  if (std::error_code ignored; equivalent(file, options.path, ignored))
    throw InputError("the output would replace the model itself; name another file");
  if (has_extension(file, ".onnxtxt"))
    throw InputError("the output is binary ONNX; give it a name that ends in .onnx");
  const Graph graph = with_sizes(load_model(options, notes).graph, options.sizes);
  const PassOptions& settings = options.compile.passes;
  PassResult result = run_passes(graph, default_passes(settings), settings);
  save_onnx(file, result.graph);
  return {std::move(result.reports), file};
}

}  // namespace tenon::tools
