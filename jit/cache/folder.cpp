// An entry is a Header, the size of each part, and the parts.
#include "cache/folder.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <tenon/dim.hpp>
#include <tenon/internal/files.hpp>

namespace tenon::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".tenon";

struct Header {
  Digest key;
  Digest checksum;
  std::int64_t part_count;
};

std::int64_t aligned(std::int64_t offset) {
  return round_up(offset, cache_line).value();
}

/// Entries hold code, so whoever can write them can act as this user.
bool is_trusted(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// An entry, or the draft of one.
bool is_ours(std::string_view name) {
  constexpr std::size_t digits = 2 * sizeof(Digest);
  return name.find_first_not_of("0123456789abcdef") == digits &&
         name.substr(digits).starts_with(extension);
}

std::optional<std::vector<std::string_view>> parts_of(std::string_view entry, const Digest& key) {
  Header header{};
  if (entry.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, entry.data(), sizeof header);
  const std::int64_t most_parts = (std::ssize(entry) - std::int64_t{sizeof header}) / 8;
  if (header.key != key || header.part_count < 1 || header.part_count > most_parts)
    return std::nullopt;

  const std::span sizes(reinterpret_cast<const std::int64_t*>(entry.data() + sizeof header),
                        header.part_count);
  std::vector<std::string_view> parts;
  auto end = static_cast<std::int64_t>(sizeof header + sizes.size_bytes());
  for (const std::int64_t size : sizes) {
    const std::int64_t start = aligned(end);
    if (size < 0 || size > std::ssize(entry) - start) return std::nullopt;
    parts.push_back(entry.substr(start, size));
    end = start + size;
  }
  if (end != std::ssize(entry) || digest_parts(parts) != header.checksum) return std::nullopt;
  return parts;
}

}  // namespace

CacheFolder::CacheFolder(fs::path folder, std::int64_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
  make_folder(folder_.parent_path());
  mkdir(folder_.c_str(), S_IRWXU);
  make_folder(folder_);  // Says why, if that has failed.
  struct stat status{};
  if (stat(folder_.c_str(), &status) != 0 || !is_trusted(status)) {
    refuse_file(folder_,
                "cannot be the cache, which holds code, since others can write to it; use a folder "
                "of your own, after `chmod go-w`");
  }
}

fs::path CacheFolder::file_for(const Digest& key) const {
  return folder_ / fmt::format("{:016x}{:016x}{}", key[0], key[1], extension);
}

std::optional<MappedParts> CacheFolder::find(const Digest& key) const {
  // It is the open file that is judged, so nothing is gained by swapping the folder.
  const Descriptor file(file_for(key));
  struct stat status{};
  if (fstat(file.number(), &status) != 0 || !is_trusted(status)) return std::nullopt;
  const std::shared_ptr<std::byte> memory = file.map(0, status.st_size);
  if (!memory) return std::nullopt;
  madvise(memory.get(), status.st_size, MADV_POPULATE_READ);
  auto parts = parts_of(
      {reinterpret_cast<const char*>(memory.get()), static_cast<std::size_t>(status.st_size)}, key);
  if (!parts) return std::nullopt;
  futimens(file.number(), nullptr);  // Its time is that of its last use.
  return MappedParts{memory, *std::move(parts)};
}

void CacheFolder::store(const Digest& key, std::span<const std::string_view> parts) const {
  const Header header{key, digest_parts(parts), std::ssize(parts)};
  const std::vector<std::int64_t> sizes(std::from_range,
                                        parts | std::views::transform(std::ranges::ssize));
  const auto table_bytes = static_cast<std::int64_t>(std::span(sizes).size_bytes());
  std::int64_t total = std::int64_t{sizeof header} + table_bytes;
  for (const std::int64_t size : sizes) total = aligned(total) + size;
  if (total > most_bytes_) {
    throw InputError(
        fmt::format("its {} bytes are more than the cache's limit of {}", total, most_bytes_));
  }

  shrink_to(most_bytes_ - total);
  const auto write = [&](std::ostream& file) {
    file.write(reinterpret_cast<const char*>(&header), sizeof header);
    file.write(reinterpret_cast<const char*>(sizes.data()), table_bytes);
    std::int64_t end = std::int64_t{sizeof header} + table_bytes;
    for (const std::string_view part : parts) {
      file << std::string(aligned(end) - end, '\0') << part;
      end = aligned(end) + std::ssize(part);
    }
  };
  write_file(file_for(key), write, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
  shrink_to(most_bytes_);  // Others may have written meanwhile.
}

void CacheFolder::shrink_to(std::int64_t bytes) const {
  struct Entry {
    fs::file_time_type last_use;
    std::int64_t size;
    fs::path path;
  };
  // Any file may vanish at any time, which is no error.
  std::error_code error;
  std::vector<Entry> entries;
  for (fs::directory_iterator file(folder_, error); file != end(file); file.increment(error)) {
    if (!is_ours(file->path().filename().native())) continue;
    const auto size = static_cast<std::int64_t>(file->file_size(error));
    if (!error) entries.push_back({file->last_write_time(error), size, file->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::last_use);
  for (const Entry& entry : entries) {
    bytes -= entry.size;
    if (bytes < 0) remove(entry.path, error);
  }
}

}  // namespace tenon::jit
