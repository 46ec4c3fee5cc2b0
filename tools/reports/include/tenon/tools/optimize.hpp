// `tenon optimize`.
#pragma once

#include <tenon/tools/model.hpp>

namespace tenon::tools {

struct Optimisation {
  std::vector<PassReport> passes;
  std::filesystem::path file;
};

/// Runs the passes, and writes their result as ONNX. Only the sizes that `options` names are fixed.
Optimisation optimize_model(const ModelOptions& options, const std::filesystem::path& file,
                            Notes& notes);

}  // namespace tenon::tools
