// Runs ONNX's node tests on both engines. TENON_CASES, a regular expression, picks some by name.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>
#include <regex>
#include <set>

#include <support/closeness.hpp>
#include <tenon/compile.hpp>
#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/onnx.hpp>

#include "cases.hpp"

namespace tenon::test {
namespace {

namespace fs = std::filesystem;

constexpr Tolerance suite_tolerance{.relative = 1e-3, .absolute = 1e-7};
constexpr int suite_size = 1516;

std::set<std::string> known_failures() {
  std::ifstream file(TENON_SOURCE_DIR "/tests/conformance/known_failures.txt");
  REQUIRE(file.is_open());
  std::set<std::string> names;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && !line.starts_with('#')) names.insert(line);
  }
  return names;
}

Tensors load_tensors(const fs::path& folder, std::string_view kind,
                     const std::vector<std::string>& names) {
  Tensors tensors;
  for (const auto& [number, name] : std::views::enumerate(names)) {
    tensors[name] = load_onnx_tensor(folder / fmt::format("{}_{}.pb", kind, number));
  }
  return tensors;
}

Tensors run_interpreted(const Graph& graph, const Tensors& inputs) {
  return interpret(graph, inputs);
}

Tensors run_compiled(const Graph& graph, const Tensors& inputs) {
  return Context(compile(graph)).run(inputs);
}

/// What goes wrong, or nothing. As in `tenon run`, only inputs that decide a rank or an axis are
/// frozen: the rest arrive at run time.
std::string fault(const NodeCase& each, Tensors (*engine)(const Graph&, const Tensors&)) {
  try {
    const Tensors inputs = load_tensors(each.data, "input", each.inputs);
    return difference(engine(load_onnx(each.model, inputs), inputs),
                      load_tensors(each.data, "output", each.outputs), suite_tolerance);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST_CASE("ONNX's node tests pass on both engines, but for the known failures") {
  if (!fs::is_directory(TENON_NODE_TESTS)) {
    FAIL(TENON_NODE_TESTS " is missing; run ./dev test, or set TENON_NODE_TESTS in CMake");
  }
  const char* const chosen = std::getenv("TENON_CASES");
  const std::regex pattern(chosen ? chosen : "");
  std::set<std::string> listed = known_failures();
  int total = 0;
  int interpreted = 0;
  int compiled = 0;
  for (const fs::path& folder :
       std::set<fs::path>(fs::directory_iterator(TENON_NODE_TESTS), fs::directory_iterator())) {
    if (!std::regex_search(folder.filename().string(), pattern)) continue;
    const std::optional<NodeCase> each = read_case(folder);
    if (!each) continue;
    INFO(each->name);
    const std::string on_interpreter = fault(*each, run_interpreted);
    const std::string on_jit = fault(*each, run_compiled);
    ++total;
    interpreted += on_interpreter.empty();
    compiled += on_jit.empty();
    const bool passes = on_interpreter.empty() && on_jit.empty();
    const bool is_listed = listed.erase(each->name) > 0;
    if (passes && is_listed) FAIL_CHECK("it passes: remove it from known_failures.txt");
    if (!passes && !is_listed) FAIL_CHECK("interpreter: " << on_interpreter << "\nJIT: " << on_jit);
    if (!passes && is_listed && chosen) {
      fmt::print("{} is known to fail: {}\n", each->name, on_jit.empty() ? on_interpreter : on_jit);
    }
  }
  fmt::print("Of {} cases, {} pass on the interpreter and {} on the JIT.\n", total, interpreted,
             compiled);
  if (chosen) {
    CHECK(total > 0);
  } else {
    CHECK(total == suite_size);
    CAPTURE(listed);
    CHECK(listed.empty());
  }
}

}  // namespace
}  // namespace tenon::test
