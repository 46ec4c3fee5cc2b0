#include <tenon/compile.hpp>

#include <fmt/format.h>
#include <oneapi/tbb/info.h>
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

runtime::Linkage link(const runtime::Executable& executable) {
  jit::LinkedCode code = jit::link(executable.objects, executable.function_names);
  runtime::Linkage linkage{.code_owner = std::move(code.owner),
                           .prepare_library_call = jit::prepare_onednn_call};
  for (void* address : code.functions) {
    linkage.functions.push_back(reinterpret_cast<runtime::KernelFunction>(address));
  }
  return linkage;
}

/// Fills in the executable's steps, code and weights, and frees the graph on the way.
void assemble(Graph graph, const CompileOptions& options, runtime::Executable& executable,
              PhaseClock& clock) {
  const jit::Guesses guesses(graph);
  jit::Assembler assembler(options, executable);
  executable.main = assembler.assemble(graph);
  graph = {};
  clock.end("fuse and schedule");
  assembler.finish();
  clock.end("generate code, pack weights");
}

/// Lets go of `graph` as soon as it can.
Program compile_shared(std::shared_ptr<const Graph> graph, const CompileOptions& options,
                       CompileReport* report) {
  CompileReport record;
  PhaseClock clock(record);
  runtime::Executable executable{.threads = thread_count(options.threads),
                                 .poison = options.poison};

  PassResult optimised = run_passes(*graph, default_passes(options.passes), options.passes);
  graph.reset();
  clock.end("optimise");

  tbb::task_arena(executable.threads).execute([&] {
    assemble(std::move(optimised.graph), options, executable, clock);
  });

  runtime::Linkage linkage = link(executable);
  record.distinct_kernels = static_cast<int>(linkage.functions.size());
  Program program(std::move(executable), std::move(linkage));
  clock.end("link, analyse liveness");

  record.passes = std::move(optimised.reports);
  if (report) *report = std::move(record);
  return program;
}

}  // namespace

Program compile(const Graph& graph, const CompileOptions& options, CompileReport* report) {
  return compile_shared({std::shared_ptr<void>(), &graph}, options, report);
}

Program compile(Graph&& graph, const CompileOptions& options, CompileReport* report) {
  return compile_shared(std::make_shared<Graph>(std::exchange(graph, {})), options, report);
}

}  // namespace tenon
