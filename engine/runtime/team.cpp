#include "team.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

#include <tenon/runtime/threads.hpp>

namespace tenon::runtime {
namespace {

/// The least work that repays waking another thread: a few forks and joins.
constexpr std::int64_t cycles_to_wake = 10'000;
/// The least work that repays a share for a thread that is awake, and likely to hold the data.
constexpr std::int64_t cycles_per_share = 1'000;
/// The least work that repays a job of its own, which a faster thread could take.
constexpr std::int64_t cycles_per_job = 30'000;
constexpr std::int64_t most_jobs_in_a_share = 32;

/// The fault of a kernel that has been stopped.
constexpr std::int32_t cancelled = -1;

// In pauses, of about 20 ns.
constexpr int patience_before_helping = 50;
constexpr int patience_before_sleeping = 10'000;

void pause() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  std::this_thread::yield();
#endif
}

}  // namespace

std::int32_t ReadyKernel::run_in_pieces(std::int64_t begin, std::int64_t end, std::byte* scratch,
                                        const std::stop_token& stop) const {
  constexpr std::int64_t cycles_per_piece = 4'000'000;
  const std::int64_t piece = std::max<std::int64_t>(tasks / (cycles / cycles_per_piece + 1), 1);
  for (; !stop.stop_requested(); begin += piece) {
    const std::int64_t next = std::min(begin + piece, end);
    const std::int32_t fault = function(arguments, parameters.data(), begin, next, scratch);
    if (fault != 0 || next == end) return fault;
  }
  return cancelled;
}

void ReadyKernel::report(std::int32_t fault) const {
  if (fault == cancelled) throw Cancelled();
  throw InputError(call->faults[fault - 1]);
}

int team_size(std::span<const ReadyKernel> kernels, int threads) {
  std::int64_t most = 1;
  std::int64_t side_by_side = 0;
  for (const ReadyKernel& kernel : kernels) {
    if (kernel.waits) side_by_side = 0;
    side_by_side += std::min(kernel.tasks, kernel.cycles / cycles_to_wake);
    most = std::max(most, side_by_side);
  }
  return static_cast<int>(std::min<std::int64_t>(most, threads));
}

Team::Team(std::span<const ReadyKernel> kernels, int size) : kernels_(kernels) {
  if (size == 1) return;
  members_ = std::vector<Member>(size);
  progress_ = std::make_unique<Progress>();
  std::vector<std::int64_t> loads(size);
  for (const ReadyKernel& kernel : kernels) {
    if (kernel.waits || wave_ends_.empty()) {
      wave_ends_.push_back(wave_ends_.empty() ? 0 : wave_ends_.back());
      std::ranges::fill(loads, 0);
    }
    deal(kernel, static_cast<int>(wave_ends_.size()) - 1, loads);
  }
}

/// Gives out a kernel's tasks. `loads` holds the cycles that each member has in this wave.
void Team::deal(const ReadyKernel& kernel, int wave, std::span<std::int64_t> loads) {
  const std::int64_t shares =
      std::min({kernel.tasks, std::max<std::int64_t>(kernel.cycles / cycles_per_share, 1),
                std::ssize(loads)});
  if (shares == 0) return;
  // A kernel that cannot occupy them all goes to those with least to do.
  const std::int64_t first =
      std::ranges::min_element(loads.first(loads.size() - shares + 1)) - loads.begin();
  const std::int64_t cycles = kernel.cycles / shares;
  const std::int64_t jobs =
      kernel.call->has_prologue
          ? 1
          : std::clamp<std::int64_t>(cycles / cycles_per_job, 1,
                                     std::min(kernel.tasks / shares, most_jobs_in_a_share));
  const auto boundary = [&](std::int64_t job) { return kernel.tasks * job / (shares * jobs); };
  for (std::int64_t job = 0; job < shares * jobs; ++job) {
    members_[first + job / jobs].jobs.push_back({&kernel, boundary(job), boundary(job + 1), wave});
    ++wave_ends_.back();
  }
  for (std::int64_t& load : loads.subspan(first, shares)) load += cycles;
}

void Team::run(std::byte* scratch, std::int64_t stride, const std::stop_token& stop) {
  if (members_.empty()) {
    for (const ReadyKernel& kernel : kernels_) {
      if (const std::int32_t fault = kernel.run(0, kernel.tasks, scratch, stop))
        kernel.report(fault);
    }
    return;
  }
  for (Member& member : members_) member.claimed = 0;
  progress_->done = 0;
  progress_->has_failed.clear();
  const auto join_in = [&](int member) { work(member, scratch + member * stride, stop); };
  fork_and_join(static_cast<int>(members_.size()), std::cref(join_in));
  if (progress_->has_failed.test()) progress_->failed->report(progress_->fault);
}

void Team::work(std::size_t member, std::byte* scratch, const std::stop_token& stop) {
  for (int wave = 0; wave < std::ssize(wave_ends_); ++wave) {
    take_jobs(members_[member], wave, scratch, stop);
    if (ends_soon(wave, patience_before_helping)) continue;
    for (std::size_t turn = 1; turn < members_.size(); ++turn) {
      take_jobs(members_[(member + turn) % members_.size()], wave, scratch, stop);
    }
    if (ends_soon(wave, patience_before_sleeping)) continue;
    for (int done = 0; (done = progress_->done) < wave_ends_[wave];) progress_->done.wait(done);
  }
}

/// Runs those of the owner's jobs in this wave that nobody has claimed.
void Team::take_jobs(Member& owner, int wave, std::byte* scratch, const std::stop_token& stop) {
  int count = 0;
  std::size_t next = owner.claimed;
  while (next < owner.jobs.size() && owner.jobs[next].wave == wave) {
    if (!owner.claimed.compare_exchange_weak(next, next + 1)) continue;
    const Job& job = owner.jobs[next++];
    ++count;
    // After a fault the rest runs on wrong values, which is safe: each kernel checks its indices.
    const std::int32_t fault = job.kernel->run(job.begin, job.end, scratch, stop);
    if (fault != 0 && !progress_->has_failed.test_and_set()) {
      progress_->failed = job.kernel;
      progress_->fault = fault;
    }
  }
  if (count > 0 && progress_->done.fetch_add(count) + count == wave_ends_[wave])
    progress_->done.notify_all();
}

bool Team::ends_soon(int wave, int patience) const {
  for (; patience > 0 && progress_->done < wave_ends_[wave]; --patience) pause();
  return patience > 0;
}

}  // namespace tenon::runtime
