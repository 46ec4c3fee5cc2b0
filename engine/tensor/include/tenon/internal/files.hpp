// Reading and writing files. Each function throws an InputError that names the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tenon {

[[noreturn]] void refuse_file(const std::filesystem::path& path, std::string_view complaint);

/// Refuses a file that is missing, unreadable, empty, a directory or a Git LFS pointer.
std::ifstream open_file(const std::filesystem::path& path);

std::string read_text_file(const std::filesystem::path& path);

/// Whether the name ends in this lower-case extension, or in the same with capitals.
bool has_extension(const std::filesystem::path& path, const char* extension);

/// A file that is open for reading.
class Descriptor {
 public:
  /// Does not throw: `number` is negative if it failed.
  explicit Descriptor(const std::filesystem::path& path);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  /// Null if the file cannot be mapped. The mapping is private, so writing to it spares the file.
  std::shared_ptr<std::byte> map(std::int64_t offset, std::int64_t bytes) const;

 private:
  int number_;
};

/// Makes the folder and those above it, unless they are there.
void make_folder(const std::filesystem::path& folder);

/// Writes a draft beside `path` and then renames it. A failure thus leaves an older file whole, a
/// reader never sees half a file, and of two writers one wins. The draft's name starts with the
/// file's. `mode` is narrowed by the umask.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write,
                unsigned mode = 0666);
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace tenon
