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

#include "folder.hpp"

namespace tenon::test {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

inline const std::string demo_model = TENON_DEMO_MODEL;

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

/// Fails the test if the process ends by a signal.
Outcome run_tenon(const Words& arguments);

/// Writes ONNX text, given from the graph's signature on, and gives the file's path.
std::string write_model(const Folder& folder, std::string_view graph);

/// Saves `tensor`, and gives the flag that passes it as the input `name`.
std::string input_flag(const Folder& folder, const std::string& name, const Tensor& tensor);

}  // namespace tenon::test
