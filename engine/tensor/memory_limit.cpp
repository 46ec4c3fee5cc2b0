#include <tenon/memory_limit.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>

#include <tenon/error.hpp>

#include "accounting.hpp"

namespace tenon {
namespace {

constinit std::atomic<std::int64_t> in_use = 0;

std::int64_t machine_bytes() {
  const std::int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // The file holds a word if the container has no limit.
  std::int64_t allowed = 0;
  std::ifstream("/sys/fs/cgroup/memory.max") >> allowed;
  return allowed > 0 ? std::min(allowed, physical) : physical;
}

std::atomic<std::int64_t>& limit() {
  static std::atomic<std::int64_t> bytes = machine_bytes();
  return bytes;
}

}  // namespace

std::int64_t memory_limit() {
  return limit();
}

void set_memory_limit(std::int64_t bytes) {
  if (bytes <= 0) throw InputError(fmt::format("a memory limit of {} is not positive", bytes));
  limit() = bytes;
}

std::int64_t memory_in_use() {
  return in_use;
}

void charge(std::int64_t bytes) {
  std::int64_t before = in_use.load(std::memory_order_relaxed);
  do {
    if (bytes > limit() - before) {
      throw Error(fmt::format(
          "out of memory: {} more bytes are needed, but {} of the limit of {} are in use; try "
          "smaller sizes, or raise the memory limit",
          bytes, before, limit().load()));
    }
  } while (!in_use.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
}

void refund(std::int64_t bytes) {
  in_use.fetch_sub(bytes, std::memory_order_relaxed);
}

}  // namespace tenon
