// Keeps the table in docs/operators.md true. With TENON_WRITE_DOCS set, it rewrites that table.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <onnx/defs/schema.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>

#include <tenon/onnx.hpp>

namespace tenon::test {
namespace {

constexpr int oldest_opset = 7;

/// For each operator of ONNX's own, the opsets in which it changed.
std::map<std::string, std::set<int>> versions() {
  std::map<std::string, std::set<int>> all;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas_with_history()) {
    if (schema.domain().empty())
      all[schema.Name()].insert(std::max(schema.since_version(), oldest_opset));
  }
  return all;
}

std::string table() {
  std::map<std::string, std::set<int>> missing = versions();
  std::string rows;
  std::vector<std::string> others;
  for (const std::string& name : onnx_operators()) {
    if (const auto known = missing.extract(name)) {
      rows += fmt::format("| {} | {} |\n", name, fmt::join(known.mapped(), ", "));
    } else {
      others.push_back(name);
    }
  }
  return fmt::format(
      "\n\nRefused by name: {}.\n\nBeyond ONNX's own list: {}.\n\n"
      "| operator | versions, by their first opset |\n| --- | --- |\n{}",
      fmt::join(std::views::keys(missing), ", "), fmt::join(others, ", "), rows);
}

TEST_CASE("the manual lists the operators that the importer has") {
  const char* const path = TENON_SOURCE_DIR "/docs/operators.md";
  constexpr std::string_view marker = "<!-- tests/conformance/table_test.cpp writes the rest. -->";
  std::ifstream file(path);
  const std::string page(std::istreambuf_iterator<char>(file), {});
  REQUIRE(page.contains(marker));
  const std::string wanted = page.substr(0, page.find(marker) + marker.size()) + table();
  if (std::getenv("TENON_WRITE_DOCS")) std::ofstream(path) << wanted;
  INFO("run this test with TENON_WRITE_DOCS=1");
  CHECK((page == wanted));
}

}  // namespace
}  // namespace tenon::test
