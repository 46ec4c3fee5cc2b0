#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include <tenon/runtime/executable.hpp>

namespace tenon::runtime {

/// A generated step with its sizes evaluated.
struct ReadyKernel {
  KernelFunction function = nullptr;
  const KernelCall* call = nullptr;
  std::byte* const* arguments = nullptr;
  std::vector<std::int64_t> parameters;
  std::int64_t tasks = 0;
  std::int64_t cycles = 0;
  /// Whether it must wait for those before it. If not, it may run beside those since the last that
  /// did.
  bool waits = true;

  /// Gives 0, or what to `report`.
  std::int32_t run(std::int64_t begin, std::int64_t end, std::byte* scratch,
                   const std::stop_token& stop) const {
    return stop.stop_possible() ? run_in_pieces(begin, end, scratch, stop)
                                : function(arguments, parameters.data(), begin, end, scratch);
  }
  /// Looks at `stop` every few milliseconds.
  std::int32_t run_in_pieces(std::int64_t begin, std::int64_t end, std::byte* scratch,
                             const std::stop_token& stop) const;
  [[noreturn]] void report(std::int32_t fault) const;
};

/// How many of `threads` the kernels repay waking.
int team_size(std::span<const ReadyKernel> kernels, int threads);

/// Takes some threads through a run of kernels, with one fork and join in all.
///
/// Each member has the same share of every kernel, so that it finds its data in its own cache. No
/// member is needed, though: the others take over the work of one that is slow, or never comes.
class Team {
 public:
  /// The kernels must outlive the team, and keep their sizes.
  Team(std::span<const ReadyKernel> kernels, int size);

  /// Runs on the caller's TBB arena. Each member's scratch space is `stride` after the last one's.
  void run(std::byte* scratch, std::int64_t stride, const std::stop_token& stop = {});

 private:
  struct Job {
    const ReadyKernel* kernel;
    std::int64_t begin;
    std::int64_t end;
    int wave;  ///< Jobs of one wave may run in any order, once all earlier waves are done.
  };

  struct alignas(64) Member {
    std::atomic<std::size_t> claimed;  ///< How many of its jobs somebody has taken.
    std::vector<Job> jobs;
  };

  /// What all members write, apart from what they only read.
  struct alignas(64) Progress {
    std::atomic<int> done;  ///< A count of jobs.
    std::atomic_flag has_failed;
    const ReadyKernel* failed = nullptr;
    std::int32_t fault = 0;
  };

  void deal(const ReadyKernel& kernel, int wave, std::span<std::int64_t> loads);
  void work(std::size_t member, std::byte* scratch, const std::stop_token& stop);
  void take_jobs(Member& owner, int wave, std::byte* scratch, const std::stop_token& stop);
  bool ends_soon(int wave, int patience) const;

  std::span<const ReadyKernel> kernels_;
  std::vector<Member> members_;
  std::vector<int> wave_ends_;  ///< The jobs that are done when each wave is.
  std::unique_ptr<Progress> progress_;
};

}  // namespace tenon::runtime
