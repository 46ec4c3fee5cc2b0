#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <tenon/tensor.hpp>

namespace tenon::test {

/// A copy that ends, or else starts, at a page that may not be touched. Unless it is writable, it
/// may only be read.
inline Tensor guarded(const Tensor& tensor, bool at_end, bool writable) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t inner = (tensor.byte_size() + page - 1) / page * page;
  void* mapping = mmap(nullptr, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::byte* const first = static_cast<std::byte*>(mapping) + page;
  std::byte* const data = at_end ? first + inner - tensor.byte_size() : first;
  mprotect(first, inner, PROT_READ | PROT_WRITE);
  std::copy_n(tensor.data(), tensor.byte_size(), data);
  if (!writable) mprotect(first, inner, PROT_READ);
  return {tensor.type(), tensor.extents(), {data, [=](std::byte*) {
                                              munmap(mapping, inner + 2 * page);
                                            }}};
}

}  // namespace tenon::test
