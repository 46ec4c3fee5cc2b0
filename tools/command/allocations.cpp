// Stands in for the C allocator's entry points, counts each call, and hands it on to glibc. Only
// the command does this: the library leaves its host's allocator alone.
#include "allocations.hpp"

#include <atomic>
#include <bit>
#include <cerrno>
#include <cstddef>

namespace {

constinit std::atomic<std::int64_t> count = 0;
constinit std::atomic<bool> is_counting = false;

void* counted(void* memory) {
  // Threads that compile side by side would fight over the counter.
  if (is_counting.load(std::memory_order_relaxed)) count.fetch_add(1, std::memory_order_relaxed);
  return memory;
}

}  // namespace

std::int64_t tenon::command::allocation_count() {
  is_counting.store(true, std::memory_order_relaxed);
  return count.load(std::memory_order_relaxed);
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// A sanitizer stands in for the allocator itself, and tells of each call.
extern "C" void __sanitizer_malloc_hook(void* memory, std::size_t) {
  counted(memory);
}

#else

extern "C" {

void* glibc_malloc(std::size_t size) asm("__libc_malloc");
void* glibc_calloc(std::size_t number, std::size_t size) asm("__libc_calloc");
void* glibc_realloc(void* memory, std::size_t size) asm("__libc_realloc");
void* glibc_memalign(std::size_t alignment, std::size_t size) asm("__libc_memalign");
void glibc_free(void* memory) asm("__libc_free");

void* malloc(std::size_t size) noexcept {
  return counted(glibc_malloc(size));
}

void* calloc(std::size_t number, std::size_t size) noexcept {
  return counted(glibc_calloc(number, size));
}

void* realloc(void* memory, std::size_t size) noexcept {
  return counted(glibc_realloc(memory, size));
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return counted(glibc_memalign(alignment, size));
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* memory = memalign(alignment, size);
  if (!memory) return ENOMEM;
  *result = memory;
  return 0;
}

// Not counted. It is here so that a preloaded allocator is never handed glibc's memory.
void free(void* memory) noexcept {
  glibc_free(memory);
}

}  // extern "C"

#endif
