// Weights in external files.
#include <fmt/format.h>

#include <fstream>

#include <tenon/tenon.hpp>

#include "process.hpp"

namespace tenon::test {
namespace {

namespace fs = std::filesystem;

/// A model that looks up `at` in a table of floats, which lies in the file "table.bin".
std::string lookup(std::int64_t length, std::int64_t offset, std::string_view more_inputs = "") {
  return fmt::format(R"((int64[n] at {}) => (y)
      <float[{}] table = ["location": "table.bin", "offset": "{}"]> {{ y = Gather(table, at) }})",
                     more_inputs, length, offset);
}

std::string_view bytes_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.data()),
          static_cast<std::size_t>(tensor.byte_size())};
}

bool is_mapped(const std::string& path) {
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator<char>(maps), {}).contains(path);
}

TEST_CASE("a graph maps its external weights, and a program outlives their file") {
  constexpr std::int64_t length = 2'000'000;
  for (const std::int64_t offset : {0, 4100, 3}) {
    for (const std::string_view as_default : {"", ", float[m] table"}) {
      const Folder folder;
      const std::string file =
          folder.write("table.bin", std::string(offset, 'x').append(bytes_of(counting({length}))));
      Graph graph = load_onnx(write_model(folder, lookup(length, offset, as_default)));
      CHECK(is_mapped(file) == (offset % 4 == 0 && as_default.empty()));
      Context context(compile(std::move(graph)));
      CHECK_FALSE(is_mapped(file));
      fs::resize_file(file, 0);
      CHECK(context.run({{"at", longs({1, -1})}}).at("y") == floats({1, length - 1}));
    }
  }
}

TEST_CASE("a weight may be larger than 2 GiB, and lie beyond 4 GiB") {
  constexpr std::int64_t length = 600'000'000;
  constexpr std::int64_t offset = 5'000'000'000;
  const Folder folder;
  // The file is sparse: only its last element takes any space.
  std::ofstream(folder / "table.bin", std::ios::binary).seekp(offset + 4 * (length - 1))
      << bytes_of(floats({7}));
  const Graph graph = load_onnx(write_model(folder, lookup(length, offset)));
  CHECK(interpret(graph, {{"at", longs({0, -1})}}).at("y") == floats({0, 7}));
}

TEST_CASE("a model opens from a cache in which each file is a link to a blob") {
  const Folder folder;
  const fs::path snapshot = folder / "snapshots/main";
  fs::create_directories(snapshot);
  folder.write("blob", bytes_of(counting({20'000})));
  fs::create_symlink("../../blob", snapshot / "table.bin");
  fs::create_symlink(write_model(folder, lookup(20'000, 0)), snapshot / "linked.onnxtxt");
  CHECK(interpret(load_onnx(snapshot / "linked.onnxtxt"), {{"at", longs({9})}}).at("y") ==
        floats({9}));
}

}  // namespace
}  // namespace tenon::test
