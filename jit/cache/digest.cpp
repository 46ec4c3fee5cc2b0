#include "cache/digest.hpp"

#include <unistd.h>
#include <xxhash.h>

#include <deque>
#include <memory>
#include <vector>

#include <tenon/internal/files.hpp>
#include <tenon/runtime/threads.hpp>

namespace tenon::jit {
namespace {

/// What one job hashes.
constexpr std::size_t piece_bytes = 2 << 20;

Digest digest(const void* data, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.high64, hash.low64};
}

Digest digest(const std::deque<Digest>& pieces) {
  const std::vector all(std::from_range, pieces);
  return digest(all.data(), all.size() * sizeof(Digest));
}

}  // namespace

Digest digest_parts(std::span<const std::string_view> parts) {
  constexpr std::size_t fewest_for_a_job = 64 << 10;
  std::deque<Digest> pieces;
  runtime::Jobs jobs;
  for (const std::string_view part : parts) {
    pieces.push_back({part.size()});
    for (std::size_t start = 0; start < part.size(); start += piece_bytes) {
      const auto job = [&result = pieces.emplace_back(), piece = part.substr(start, piece_bytes)] {
        result = digest(piece.data(), piece.size());
      };
      part.size() < fewest_for_a_job ? job() : jobs.add(job);
    }
  }
  jobs.wait();
  return digest(pieces);
}

Digest digest_file(const std::filesystem::path& path) {
  // It is read, not mapped: a mapped file that someone shortens ends the process.
  const auto size = static_cast<std::size_t>(open_file(path).seekg(0, std::ios::end).tellg());
  const Descriptor file(path);
  std::deque<Digest> pieces;
  runtime::Jobs jobs;
  for (std::size_t start = 0; start < size; start += piece_bytes) {
    jobs.add([&, &result = pieces.emplace_back(), start] {
      constexpr std::size_t block_bytes = 64 << 10;  // Stays in the cache until it is hashed.
      const auto block = std::make_unique_for_overwrite<char[]>(block_bytes);
      std::deque<Digest> blocks;
      for (std::size_t next = start; next < std::min(start + piece_bytes, size);
           next += block_bytes) {
        const auto wanted = static_cast<ssize_t>(std::min(block_bytes, size - next));
        if (pread(file.number(), block.get(), wanted, static_cast<off_t>(next)) != wanted)
          refuse_file(path, "could not be read to its end");
        blocks.push_back(digest(block.get(), wanted));
      }
      result = digest(blocks);
    });
  }
  jobs.wait();
  return digest(pieces);
}

}  // namespace tenon::jit
