#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cache/digest.hpp"

namespace tenon::jit {

/// Byte strings in memory that `owner` keeps alive. Each starts on a cache line.
struct MappedParts {
  std::shared_ptr<std::byte> owner;
  std::vector<std::string_view> parts;
};

/// Lists of byte strings by key, a file for each. Any number of processes may share the folder: a
/// file appears whole or not at all, and is never changed.
class CacheFolder {
 public:
  /// Makes the folder if need be. Throws InputError if another user could write to it.
  CacheFolder(std::filesystem::path folder, std::int64_t most_bytes);

  /// Nothing if the entry is missing or damaged, or if another user could have written it.
  std::optional<MappedParts> find(const Digest& key) const;

  /// Drops the entries that have gone unused longest, to make room. Throws InputError if this one
  /// is too large or cannot be written.
  void store(const Digest& key, std::span<const std::string_view> parts) const;

 private:
  std::filesystem::path file_for(const Digest& key) const;
  void shrink_to(std::int64_t bytes) const;

  std::filesystem::path folder_;
  std::int64_t most_bytes_;
};

}  // namespace tenon::jit
