#include <tenon/compile.hpp>

#include <fmt/format.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <tenon/machine/object_code.hpp>

#include "assembler.hpp"
#include "onednn/onednn.hpp"

namespace tenon {
namespace {

/// Adds the time since the last phase ended to a report.
class PhaseClock {
 public:
  explicit PhaseClock(CompileReport& report) : report_(&report) {}

  void end(std::string name) {
    const Clock::time_point start = std::exchange(start_, Clock::now());
    report_->phases.push_back({std::move(name), start_ - start});
  }

 private:
  using Clock = std::chrono::steady_clock;
  CompileReport* report_;
  Clock::time_point start_ = Clock::now();
};

int thread_count(int requested) {
  constexpr int most = 1024;
  if (requested < 0 || requested > most) {
    throw InputError(
        fmt::format("{} threads were asked for; the range is 1 to {}, or 0 for as many "
                    "as there are cores",
                    requested, most));
  }
  return requested > 0 ? requested : tbb::info::default_concurrency();
}

void run_jobs(std::span<std::function<void()>> jobs, int threads) {
  // A job that has run releases what it holds, such as the weights as they were before packing.
  const auto run = [&](std::size_t number) { std::exchange(jobs[number], {})(); };
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::task_arena(threads).execute([&] {
    tbb::parallel_for(std::size_t{0}, jobs.size(), run, tbb::simple_partitioner(), context);
  });
}

runtime::Linkage link(const runtime::Executable& executable) {
  jit::LinkedCode code = jit::link(executable.objects, executable.function_names);
  runtime::Linkage linkage{.code_owner = std::move(code.owner),
                           .prepare_library_call = jit::prepare_onednn_call};
  for (void* address : code.functions) {
    linkage.functions.push_back(reinterpret_cast<runtime::KernelFunction>(address));
  }
  return linkage;
}

}  // namespace

Program compile(const Graph& graph, const CompileOptions& options, CompileReport* report) {
  CompileReport record;
  PhaseClock clock(record);
  runtime::Executable executable{.threads = thread_count(options.threads),
                                 .poison = options.poison};

  PassResult optimised = run_passes(graph, default_passes(options.passes), options.passes);
  clock.end("optimise");

  const jit::Guesses guesses(optimised.graph);
  jit::Assembler assembler(options, executable);
  executable.main = assembler.assemble(optimised.graph);
  optimised.graph = {};
  clock.end("fuse and schedule");

  run_jobs(assembler.jobs, executable.threads);
  clock.end("generate code, pack weights");

  runtime::Linkage linkage = link(executable);
  record.distinct_kernels = static_cast<int>(linkage.functions.size());
  Program program(std::move(executable), std::move(linkage));
  clock.end("link, analyse liveness");

  record.passes = std::move(optimised.reports);
  if (report) *report = std::move(record);
  return program;
}

}  // namespace tenon
