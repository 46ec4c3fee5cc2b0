#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tenon::test {

/// A new temporary folder, removed with its contents at the end of the test.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }
  /// The full path of `name`.
  std::string operator/(std::string_view name) const { return path_ / name; }
  /// Writes a file, and gives its full path.
  std::string write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tenon::test
