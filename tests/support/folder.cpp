#include <support/folder.hpp>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>

namespace tenon::test {

Folder::Folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "tenon-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()));
  path_ = pattern;
}

Folder::~Folder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::string Folder::write(std::string_view name, std::string_view bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return *this / name;
}

std::string Folder::read(std::string_view name) const {
  std::ifstream file(path_ / name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace tenon::test
