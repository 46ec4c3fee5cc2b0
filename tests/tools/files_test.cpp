#include <tenon/internal/files.hpp>

#include "process.hpp"

namespace tenon::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a write that fails leaves the older file whole, and no draft") {
  const Folder folder;
  const std::string file = folder.write("file", "older");
  const auto fail = [](std::ostream& stream) { (stream << "half").setstate(std::ios::badbit); };
  CHECK_THROWS_WITH(write_file(file, fail), ContainsSubstring("cannot be written"));
  CHECK(folder.read("file") == "older");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a write keeps a link a link, and a private file private") {
  const Folder folder;
  constexpr fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("file", "older"), own);
  fs::create_symlink("file", folder / "link");
  write_file(folder / "link", "newer");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(folder.read("file") == "newer");
  CHECK(fs::status(folder / "file").permissions() == own);
}

}  // namespace
}  // namespace tenon::test
