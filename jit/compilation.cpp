// The pipeline: optimise, fuse and schedule, generate code and pack weights, link.
#include "compilation.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/info.h>

#include <tenon/machine/object_code.hpp>
#include <tenon/runtime/realtime.hpp>
#include <tenon/runtime/threads.hpp>

#include "assembler.hpp"
#include "onednn/onednn.hpp"

namespace tenon::jit {

namespace {

/// The options with their defaults and consequences spelled out.
CompileOptions settled(CompileOptions options) {
  constexpr int most = 1024;
  if (options.threads < 0 || options.threads > most) {
    throw InputError(
        fmt::format("{} threads were asked for; the range is 1 to {}, or 0 for as many "
                    "as there are cores",
                    options.threads, most));
  }
  if (options.cache_limit_bytes < 0)
    throw InputError(fmt::format("a cache limit of {} is negative", options.cache_limit_bytes));
  if (options.realtime) {
    options.threads = 1;
    options.kernels = Kernels::llvm;
  }
  if (options.threads == 1) options.arena.reset();
  if (options.arena) {
    options.threads =
        std::min(options.threads > 0 ? options.threads : most, options.arena->concurrency());
  }
  if (options.threads == 0) options.threads = tbb::info::default_concurrency();
  return options;
}

}  // namespace

Compilation::Compilation(Loader load, const CompileOptions& options, Target target)
    : load_(std::move(load)), options_(settled(options)), target_(std::move(target)) {}

Compilation::Loader Compilation::borrow(const Graph& graph) {
  return [&graph] { return std::shared_ptr<const Graph>(std::shared_ptr<void>(), &graph); };
}

void Compilation::with_threads(const std::function<void()>& work) const {
  runtime::Threads(options_.threads, options_.arena).enter(work);
}

const Graph& Compilation::given() {
  if (!given_) given_ = std::exchange(load_, {})();
  return *given_;
}

const Graph& Compilation::optimised() {
  if (optimised_) return *optimised_;
  PassResult result = run_passes(given(), default_passes(options_.passes), options_.passes);
  given_.reset();
  report_.passes = std::move(result.reports);
  end_phase("optimise");
  return optimised_.emplace(std::move(result.graph));
}

runtime::Executable Compilation::assemble(std::vector<Function>* kept) {
  runtime::Executable executable{.threads = options_.threads,
                                 .poison = options_.poison,
                                 .is_realtime = options_.realtime,
                                 .flushes_subnormals = options_.flush_denormals};
  const Guesses guesses(optimised());
  Assembler assembler(options_, target_, executable, kept);
  executable.main = assembler.assemble(optimised());
  optimised_.reset();
  if (options_.realtime) runtime::check_realtime(executable.main);
  end_phase("fuse and schedule");
  assembler.finish();
  end_phase("generate code, pack weights");
  return executable;
}

Program Compilation::link(runtime::Executable executable) {
  LinkedCode code = jit::link(executable.objects, executable.function_names);
  runtime::Linkage linkage{.code_owner = std::move(code.owner),
                           .prepare_library_call = prepare_onednn_call,
                           .arena = options_.arena};
  for (void* address : code.functions) {
    linkage.functions.push_back(reinterpret_cast<runtime::KernelFunction>(address));
  }
  report_.distinct_kernels = static_cast<int>(linkage.functions.size());
  Program program(std::move(executable), std::move(linkage));
  end_phase("link, analyse liveness");
  return program;
}

void Compilation::end_phase(std::string name) {
  const Clock::time_point start = std::exchange(phase_start_, Clock::now());
  report_.phases.push_back({std::move(name), phase_start_ - start});
}

}  // namespace tenon::jit
