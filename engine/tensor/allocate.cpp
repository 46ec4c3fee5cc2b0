#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>
#include <mutex>
#include <set>

#include <tenon/internal/pages.hpp>
#include <tenon/tensor.hpp>

#include "accounting.hpp"

namespace tenon {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::int64_t fewest_paged_bytes = 64 << 10;

thread_local int paged_scopes = 0;

[[noreturn]] void out_of_memory(std::int64_t bytes) {
  refund(bytes);
  throw Error(fmt::format("out of memory: {} bytes could not be allocated", bytes));
}

/// The live results of `allocate_pages`. Each shares the list, since it may be in a static object.
struct PageList {
  std::mutex mutex;
  std::set<const std::byte*> starts;
};

const std::shared_ptr<PageList>& page_list() {
  static const auto list = std::make_shared<PageList>();
  return list;
}

}  // namespace

std::shared_ptr<std::byte> allocate(std::int64_t bytes) {
  if (paged_scopes > 0 && bytes >= fewest_paged_bytes) return allocate_pages(bytes);
  const auto size = static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));
  const bool huge = size >= huge_page;
  charge(bytes);
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : std::size_t{cache_line}, size) != 0)
    out_of_memory(bytes);
  // Only advice: where the system declines, ordinary pages serve.
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), [bytes](std::byte* data) {
            std::free(data);
            refund(bytes);
          }};
}

std::shared_ptr<std::byte> allocate_pages(std::int64_t bytes) {
  if (bytes < fewest_paged_bytes) return allocate(bytes);
  const auto size = static_cast<std::size_t>(bytes);
  const std::size_t in_huge_pages = size / huge_page * huge_page;
  const std::size_t length = size + (in_huge_pages > 0 ? huge_page : 0);
  charge(bytes);
  void* mapping = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) out_of_memory(bytes);

  void* aligned = mapping;
  if (std::size_t space = length; in_huge_pages > 0) std::align(huge_page, size, aligned, space);
  auto* start = static_cast<std::byte*>(aligned);
  madvise(start, in_huge_pages, MADV_HUGEPAGE);
  // The small pages cost half as much in one call as in a fault for each.
  madvise(start + in_huge_pages, size - in_huge_pages, MADV_POPULATE_WRITE);

  const auto release = [list = page_list(), mapping, length, bytes](const std::byte* data) {
    const std::scoped_lock lock(list->mutex);
    list->starts.erase(data);
    munmap(mapping, length);
    refund(bytes);
  };
  std::shared_ptr<std::byte> memory(start, release);
  const std::scoped_lock lock(page_list()->mutex);
  page_list()->starts.insert(start);
  return memory;
}

bool starts_pages(const std::byte* data) {
  const std::scoped_lock lock(page_list()->mutex);
  return page_list()->starts.contains(data);
}

PagedTensors::PagedTensors() {
  ++paged_scopes;
}

PagedTensors::~PagedTensors() {
  --paged_scopes;
}

}  // namespace tenon
