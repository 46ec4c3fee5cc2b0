// Memory for weights, which must leave the process when it is freed. The C allocator would keep it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tenon {

/// As `allocate`, but unless `bytes` is small, in whole pages that come straight from the system
/// and go straight back.
std::shared_ptr<std::byte> allocate_pages(std::int64_t bytes);

/// Whether `data` is the start of such pages, and thus of no mapped file.
bool starts_pages(const std::byte* data);

/// While it lives, `allocate` on this thread is `allocate_pages`, so new tensors suit as weights.
class PagedTensors {
 public:
  PagedTensors();
  PagedTensors(const PagedTensors&) = delete;
  PagedTensors& operator=(const PagedTensors&) = delete;
  ~PagedTensors();
};

}  // namespace tenon
