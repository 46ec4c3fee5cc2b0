// Runs the real `tenon` command.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <string_view>
#include <vector>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/npy.hpp>

#include <support/folder.hpp>

namespace tenon::test {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

inline const std::string demo_model = TENON_DEMO_MODEL;

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

class Process {
 public:
  explicit Process(const Words& command);
  /// Waits for it. Fails the test if it ends by a signal.
  Outcome finish() const;

 private:
  Folder folder_;
  pid_t id_ = 0;
};

Outcome run_tenon(Words arguments);

/// Writes ONNX text, given from the graph's signature on, and gives the file's path.
std::string write_model(const Folder& folder, std::string_view graph);

/// Saves `tensor`, and gives the flag that passes it as the input `name`.
std::string input_flag(const Folder& folder, const std::string& name, const Tensor& tensor);

}  // namespace tenon::test
