#include "files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <iterator>
#include <system_error>

#include <tenon/pages.hpp>

namespace tenon::importer {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, std::string_view complaint) {
  throw InputError(fmt::format("'{}' {}", path.string(), complaint));
}

std::int64_t byte_count(const std::map<std::string, std::string>& entries, const std::string& key,
                        std::int64_t fallback) {
  if (!entries.contains(key)) return fallback;
  const std::string& text = entries.at(key);
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0) {
    throw GraphError(fmt::format("its external {} '{}' is not a number of bytes", key, text));
  }
  return count;
}

/// Null if the file cannot be mapped. The mapping is private, so writing to it spares the file.
std::shared_ptr<std::byte> map_file(const fs::path& path, std::int64_t offset, std::int64_t bytes) {
  const std::int64_t lead = offset % sysconf(_SC_PAGESIZE);
  const auto length = static_cast<std::size_t>(lead + bytes);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* mapping = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file,
                       offset - lead);
  close(file);
  if (mapping == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(mapping) + lead,
          [=](const std::byte*) { munmap(mapping, length); }};
}

}  // namespace

std::ifstream open_file(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (status.type() == fs::file_type::not_found) refuse(path, "does not exist; check the path");
  if (fs::is_directory(status)) refuse(path, "is a directory; name a file in it");
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, "cannot be read: " + std::generic_category().message(errno));
  if (file.peek() == EOF) refuse(path, "is empty; download or export it again");
  if (!fs::is_regular_file(status)) return file;  // A pipe cannot be rewound.

  constexpr std::string_view pointer = "version https://git-lfs.";
  std::string start(pointer.size(), '\0');
  file.read(start.data(), std::ssize(start));
  if (start == pointer)
    refuse(path, "is a Git LFS pointer; fetch its contents with `git lfs pull`");
  file.clear();
  file.seekg(0);
  return file;
}

std::string read_text_file(const fs::path& path) {
  std::ifstream file = open_file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::shared_ptr<std::byte> external_data(const fs::path& folder,
                                         const std::map<std::string, std::string>& entries,
                                         const Tensor& header) {
  const std::int64_t bytes = header.byte_size();
  const fs::path location =
      fs::path(entries.contains("location") ? entries.at("location") : "").lexically_normal();
  if (location.empty() || location.has_root_path() || *location.begin() == "..") {
    throw GraphError(
        fmt::format("its external location '{}' must be a relative path within the model's folder",
                    location.string()));
  }
  const std::int64_t offset = byte_count(entries, "offset", 0);
  if (const std::int64_t length = byte_count(entries, "length", bytes); length != bytes) {
    throw GraphError(
        fmt::format("it needs {} bytes, but its external length is {}", bytes, length));
  }
  if (bytes == 0) return allocate(0);

  const fs::path path = folder / location;
  if (std::error_code ignored; fs::is_other(path, ignored)) refuse(path, "is not a regular file");
  std::ifstream file = open_file(path);
  const std::int64_t size = file.seekg(0, std::ios::end).tellg();
  if (size - bytes < offset) {
    refuse(path, fmt::format("has {} bytes, too few for {} at offset {}; download it again", size,
                             bytes, offset));
  }
  constexpr std::int64_t fewest_mapped_bytes = 64 << 10;
  if (bytes >= fewest_mapped_bytes && offset % size_of(header.type()) == 0) {
    if (std::shared_ptr<std::byte> mapped = map_file(path, offset, bytes)) return mapped;
  }
  std::shared_ptr<std::byte> data = allocate_pages(bytes);
  if (!file.seekg(offset).read(reinterpret_cast<char*>(data.get()), bytes)) {
    refuse(path, "could not be read to its end");
  }
  return data;
}

}  // namespace tenon::importer
