#include <tenon/runtime/threads.hpp>

#include <oneapi/tbb/parallel_for.h>

#include <tenon/internal/float_mode.hpp>

// ThreadSanitizer cannot see how libtbb hands work over. It is told, if the process has it.
[[gnu::weak]] void sanitizer_release(void* baton) asm("__tsan_release");
[[gnu::weak]] void sanitizer_acquire(void* baton) asm("__tsan_acquire");

namespace tenon::runtime {
namespace {

void give(void* baton) {
  if (sanitizer_release) sanitizer_release(baton);
}

void take(void* baton) {
  if (sanitizer_acquire) sanitizer_acquire(baton);
}

/// Takes one baton now, and gives another at the end of its scope.
class Relay {
 public:
  Relay(void* taken, void* given) : given_(given) { take(taken); }
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() { give(given_); }

 private:
  void* given_;
};

/// Orders what its `Relay`s cover after its own start and before its end.
class Handover {
 public:
  Handover() { give(&start_); }
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover() { take(&end_); }

  Relay relay() { return {&start_, &end_}; }

 private:
  char start_{};
  char end_{};
};

using Context = tbb::task_group_context;
constexpr auto with_callers_mode = Context::default_traits | Context::fp_settings;

}  // namespace

Threads::Threads(int count, const std::optional<HostArena>& host, bool flushes_subnormals)
    : own_(count), host_(&host), flushes_subnormals_(flushes_subnormals) {}

void Threads::enter(const std::function<void()>& work) {
  Handover handover;  // A full arena has one of its own threads do the work.
  const auto inside = [&] {
    const Relay relay = handover.relay();
    const FloatMode mode(flushes_subnormals_);  // An arena imposes the mode that it started with.
    work();
  };
  *host_ ? (*host_)->enter(std::cref(inside)) : own_.execute(inside);
}

void fork_and_join(int count, const std::function<void(int)>& work) {
  Context context(Context::isolated, with_callers_mode);
  Handover handover;
  const auto share = [&](int number) {
    const Relay relay = handover.relay();
    work(number);
  };
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(0, count, share, tbb::static_partitioner(), context); });
}

Jobs::Jobs() : context_(Context::isolated, with_callers_mode) {}

Jobs::~Jobs() noexcept {
  group_.cancel();
  try {
    wait();
  } catch (...) {  // NOLINT(bugprone-empty-catch): an earlier error is on its way out.
  }
}

void Jobs::add(std::function<void()> job) {
  auto owned = std::make_unique<std::function<void()>>(std::move(job));
  give(&context_);
  group_.run([this, owned = std::move(owned)] {
    const Relay relay(&context_, &group_);
    std::exchange(*owned, {})();  // What it holds is released at once.
  });
}

void Jobs::wait() {
  group_.wait();
  take(&group_);
}

}  // namespace tenon::runtime
