#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace tenon::runtime {

/// Where one Context's arenas, scratch space and loops' buffers come from.
class Workspace {
 public:
  /// From the heap. If it `touches` the pages, no run has to wait for the system to supply them.
  static Workspace on_heap(bool touches) { return {Source::heap, touches, {}}; }
  /// From the caller's memory, one piece after the other. Throws InputError if that is misaligned.
  static Workspace within(std::span<std::byte> arena);
  /// Only counts what `within` would need, and gives memory that must not be used.
  static Workspace counting() { return {Source::none, false, {}}; }

  /// Aligned to a cache line. Throws InputError if the caller's memory is used up.
  std::shared_ptr<std::byte> take(std::int64_t bytes);
  /// Says that nothing that was taken is in use any more.
  void restart() { used_ = 0; }
  /// The caller's memory, if it has any.
  std::span<const std::byte> arena() const { return arena_; }
  std::int64_t used() const { return used_; }

 private:
  enum class Source : std::uint8_t { heap, caller, none };

  Workspace(Source source, bool touches, std::span<std::byte> arena)
      : source_(source), touches_(touches), arena_(arena) {}

  Source source_;
  bool touches_;
  std::span<std::byte> arena_;
  std::int64_t used_ = 0;
};

/// Stands for the address of something that has none yet.
std::byte* nowhere();

}  // namespace tenon::runtime
