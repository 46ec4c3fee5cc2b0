#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>

#include <tenon/tensor.hpp>

namespace tenon {

std::shared_ptr<std::byte> allocate(std::int64_t bytes) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const auto size = static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));
  const bool huge = size >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : cache_line, size) != 0) {
    throw Error(fmt::format("out of memory: {} bytes could not be allocated", bytes));
  }
  // Only advice: where the system declines, ordinary pages serve.
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), std::free};
}

}  // namespace tenon
