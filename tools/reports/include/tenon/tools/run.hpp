// `tenon run`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <tenon/tools/model.hpp>

namespace tenon::tools {

struct OutputSummary {
  std::string name;
  Tensor tensor;
  /// Of the finite elements, and NaN if there are none.
  double minimum = 0;
  double maximum = 0;
  double mean = 0;
  std::int64_t nan_count = 0;
  std::int64_t infinity_count = 0;
  /// Where it was saved, if it was.
  std::filesystem::path file;
};

OutputSummary summarise(std::string name, const Tensor& tensor);

struct Run {
  Engine engine = Engine::jit;
  Seconds load_time{};
  Seconds compile_time{};
  Seconds run_time{};
  CacheOutcome cache = CacheOutcome::unused;
  std::vector<OutputSummary> outputs;  ///< In the graph's order.
};

/// Runs the model once. Given a folder, it creates that and saves output K there as output_K.npy.
Run run_model(const ModelOptions& options, const std::optional<std::filesystem::path>& folder,
              Notes& notes);

}  // namespace tenon::tools
