// All of Tenon's use of TBB. Work is isolated from the host's, whose cancellations must not cut it
// short, and runs in the floating-point mode of the thread that hands it out.
#pragma once

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <functional>
#include <optional>

#include <tenon/host_arena.hpp>

namespace tenon::runtime {

/// The threads that some work may use. None starts before work is handed out.
class Threads {
 public:
  /// Those of `host`, which must outlive this, or else up to `count`, the caller's included.
  Threads(int count, const std::optional<HostArena>& host, bool flushes_subnormals = false);

  /// Calls `work`, within which `fork_and_join` and `Jobs` use these threads.
  void enter(const std::function<void()>& work);

 private:
  tbb::task_arena own_;
  const std::optional<HostArena>* host_;
  bool flushes_subnormals_;
};

/// Calls `work` for each number below `count`. A thread gets the same numbers every time, and the
/// caller takes up no other work while it waits.
void fork_and_join(int count, const std::function<void(int)>& work);

/// Work for other threads to do meanwhile. The destructor drops what has not begun.
class Jobs {
 public:
  Jobs();
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  ~Jobs() noexcept;

  void add(std::function<void()> job);
  /// Helps until all are done. Throws what the first to fail has thrown.
  void wait();

 private:
  tbb::task_group_context context_;
  tbb::task_group group_{context_};
};

}  // namespace tenon::runtime
