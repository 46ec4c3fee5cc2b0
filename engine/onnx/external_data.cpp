#include "external_data.hpp"

#include <fmt/format.h>

#include <charconv>
#include <system_error>

#include <tenon/internal/files.hpp>
#include <tenon/internal/pages.hpp>

namespace tenon::importer {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

fs::path external_file(const fs::path& folder, const std::string& location) {
  const fs::path name = fs::path(location).lexically_normal();
  if (name.empty() || name.has_root_path() || *name.begin() == "..") {
    throw GraphError(
        fmt::format("its external location '{}' must be a relative path within the model's folder",
                    name.string()));
  }
  return folder / name;
}

std::shared_ptr<std::byte> external_data(const fs::path& folder,
                                         const std::map<std::string, std::string>& entries,
                                         const Tensor& header) {
  const std::int64_t bytes = header.byte_size();
  const fs::path path =
      external_file(folder, entries.contains("location") ? entries.at("location") : "");
  const std::int64_t offset = byte_count(entries, "offset", 0);
  if (const std::int64_t length = byte_count(entries, "length", bytes); length != bytes) {
    throw GraphError(
        fmt::format("it needs {} bytes, but its external length is {}", bytes, length));
  }
  if (bytes == 0) return allocate(0);

  if (std::error_code ignored; fs::is_other(path, ignored))
    refuse_file(path, "is not a regular file");
  std::ifstream file = open_file(path);
  const std::int64_t size = file.seekg(0, std::ios::end).tellg();
  if (size - bytes < offset) {
    refuse_file(path, fmt::format("has {} bytes, too few for {} at offset {}; download it again",
                                  size, bytes, offset));
  }
  constexpr std::int64_t fewest_mapped_bytes = 64 << 10;
  if (bytes >= fewest_mapped_bytes && offset % size_of(header.type()) == 0) {
    if (std::shared_ptr<std::byte> mapped = Descriptor(path).map(offset, bytes)) return mapped;
  }
  std::shared_ptr<std::byte> data = allocate_pages(bytes);
  if (!file.seekg(offset).read(reinterpret_cast<char*>(data.get()), bytes)) {
    refuse_file(path, "could not be read to its end");
  }
  return data;
}

}  // namespace tenon::importer
