#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tenon/compile.hpp>
#include <tenon/machine/target.hpp>
#include <tenon/runtime/executable.hpp>

#include "loops/function.hpp"

namespace tenon::jit {

/// One graph on its way to a program. Each stage is reached when it is first asked for, so a hit in
/// the cache skips the rest, and lets go of the stage before it, so few weights are held twice.
class Compilation {
 public:
  using Loader = std::function<std::shared_ptr<const Graph>()>;

  static Loader borrow(const Graph& graph);

  /// Throws InputError for unfit options.
  Compilation(Loader load, const CompileOptions& options, Target target);

  /// Calls `work` among the options' threads. Ask for the stages from there.
  void with_threads(const std::function<void()>& work) const;

  const CompileOptions& options() const { return options_; }
  const Target& target() const { return target_; }
  CompileReport& report() { return report_; }

  const Graph& given();
  const Graph& optimised();
  /// With `kept`, the kernels' functions are put there, and not generated.
  runtime::Executable assemble(std::vector<Function>* kept = nullptr);
  Program link(runtime::Executable executable);

  /// Adds the time since the last phase ended to the report.
  void end_phase(std::string name);

 private:
  using Clock = std::chrono::steady_clock;

  Loader load_;
  CompileOptions options_;
  Target target_;
  std::shared_ptr<const Graph> given_;
  std::optional<Graph> optimised_;
  CompileReport report_;
  Clock::time_point phase_start_ = Clock::now();
};

}  // namespace tenon::jit
