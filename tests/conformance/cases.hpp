// ONNX's own node tests, as the onnx Python package stores them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tenon::test {

struct NodeCase {
  std::string name;
  std::filesystem::path model;
  /// Holds input_K.pb and output_K.pb, numbered as in these two lists.
  std::filesystem::path data;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// The case in `folder`, if it uses only the default domain, and takes and gives only tensors of
/// NumPy's number types.
std::optional<NodeCase> read_case(const std::filesystem::path& folder);

}  // namespace tenon::test
