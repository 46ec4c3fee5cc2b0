#pragma once

#include <concepts>
#include <functional>

namespace tenon {

/// Refers to a `tbb::task_arena` of the host's, without making TBB's headers a part of Tenon's.
class HostArena {
 public:
  using Work = std::function<void()>;

  /// The arena must outlive all that is compiled for it.
  template <class Arena>
    requires(!std::same_as<Arena, HostArena>) &&
                requires(Arena& arena, const Work& work) { arena.execute(work); }
  HostArena(Arena& arena)
      : concurrency_(arena.max_concurrency()),
        execute_([&arena](const Work& work) { arena.execute(work); }) {}

  int concurrency() const { return concurrency_; }
  void enter(const Work& work) const { execute_(work); }

 private:
  int concurrency_;
  std::function<void(const Work&)> execute_;
};

}  // namespace tenon
