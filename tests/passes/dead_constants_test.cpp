#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/dead_constants.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/onnx.hpp>
#include <tenon/operators.hpp>

namespace tenon::test {
namespace {

std::int64_t resident_bytes() {
  std::int64_t all = 0;
  std::int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

/// Every bit pattern in turn, NaNs with payloads among them.
Tensor patterned(std::int64_t count) {
  Tensor tensor(f32, {count});
  std::uint32_t bits = 0;
  for (float& element : tensor.elements<float>())
    element = std::bit_cast<float>(bits += 2'654'435'761U);
  return tensor;
}

}  // namespace

TEST_CASE("a dead constant of 100 MB leaves memory, and comes back bit for bit") {
  constexpr std::int64_t count = 25'000'000;
  Graph graph;
  const Value x = graph.input("x", f32, {});
  const Value table = graph.constant(patterned(count));
  graph.label({"table", table});
  exp(table * x);
  graph.output("y", x + 1);

  const std::int64_t before = resident_bytes();
  const RemovedConstants removed = remove_dead_constants(graph);
  CHECK(before - resident_bytes() > 95'000'000);
  REQUIRE(removed.list().size() == 1);
  CHECK(removed.list()[0].bytes == 4 * count);
  CHECK(graph.nodes().size() == 3);
  CHECK(removed.recover("table") == patterned(count));
  CHECK_THROWS_AS(removed.recover("other"), InputError);
}

TEST_CASE("a model's dead weights come back from its file, unless that has changed") {
  const auto path =
      std::filesystem::temp_directory_path() / ("tenon-" + std::to_string(getpid()) + ".onnxtxt");
  const auto write = [&](const char* unused) {
    std::ofstream(path)
        << R"(<ir_version: 9, opset_import: ["": 18]> g (float[2] x) => (float[2] y))"
        << "<float[2] used = {1, 2}, float[2] unused = {" << unused << "}> { y = Add(x, used) }";
  };
  write("3, 4");
  Graph graph = load_onnx(path);
  // No spill file is needed, so the folder need not exist.
  const RemovedConstants removed = remove_dead_constants(graph, "/no/such/folder");
  CHECK(removed.recover("unused") == floats({3, 4}));
  CHECK(interpret(graph, {{"x", floats({1, 1})}}).at("y") == floats({2, 3}));
  write("3, 5");
  CHECK_THROWS_WITH(removed.recover("unused"), Catch::Matchers::ContainsSubstring("has changed"));
  std::filesystem::remove(path);
}

TEST_CASE("nothing is removed if it cannot be spilled") {
  Graph graph;
  graph.constant(floats({7}));
  graph.output("y", graph.input("x", f32, {}));
  CHECK_THROWS_AS(remove_dead_constants(graph, "/no/such/folder"), InputError);
  CHECK(find_dead_constants(graph).size() == 1);
  CHECK(remove_dead_constants(graph).recover("%0") == floats({7}));
}

}  // namespace tenon::test
