// Hashes of 128 bits. Large inputs are shared among the threads that the caller has entered.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace tenon::jit {

using Digest = std::array<std::uint64_t, 2>;

/// It covers where each part ends, too.
Digest digest_parts(std::span<const std::string_view> parts);

/// Of the contents. Throws InputError if the file cannot be read.
Digest digest_file(const std::filesystem::path& path);

inline std::string_view bytes_of(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), sizeof digest};
}

}  // namespace tenon::jit
