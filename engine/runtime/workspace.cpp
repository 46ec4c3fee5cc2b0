#include "workspace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <tenon/dim.hpp>

namespace tenon::runtime {

Workspace Workspace::within(std::span<std::byte> arena) {
  if (reinterpret_cast<std::uintptr_t>(arena.data()) % cache_line != 0) {
    throw InputError(fmt::format("the arena must be aligned to {} bytes", cache_line));
  }
  return {Source::caller, true, arena};
}

std::shared_ptr<std::byte> Workspace::take(std::int64_t bytes) {
  std::shared_ptr<std::byte> memory;
  if (source_ == Source::heap) {
    memory = allocate(bytes);
  } else {
    const std::int64_t end = (used_ + round_up(bytes, cache_line)).value();
    if (source_ == Source::caller && end > std::ssize(arena_)) {
      throw InputError(fmt::format(
          "the arena's {} bytes are too few for these sizes; `required_bytes` gives the number",
          arena_.size()));
    }
    memory = {std::shared_ptr<void>(), arena_.empty() ? nowhere() : arena_.data() + used_};
    used_ = end;
  }
  if (touches_) std::fill_n(memory.get(), bytes, std::byte{});
  return memory;
}

std::byte* nowhere() {
  alignas(cache_line) static std::byte place;
  return &place;
}

}  // namespace tenon::runtime
