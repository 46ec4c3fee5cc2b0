#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <tenon/compile.hpp>
#include <tenon/machine/target.hpp>
#include <tenon/runtime/executable.hpp>

#include "fusion/work.hpp"
#include "loops/function.hpp"
#include "schedule/weights.hpp"

namespace tenon::jit {

/// Turns graphs into blocks of steps. It leaves the slow parts, generating the functions and
/// filling in the weights, as jobs that can run side by side.
class Assembler {
 public:
  Assembler(const CompileOptions& options, runtime::Executable& executable)
      : target_(host_target(options.instruction_set)),
        options_(&options),
        executable_(&executable) {}

  runtime::Block assemble(const Graph& graph);

  /// The executable is complete once each of these has run.
  std::vector<std::function<void()>> jobs;

 private:
  LoweredGraph fuse(const Graph& graph) const;
  runtime::Step assemble(Call call, Arrays& arrays, Weights& weights);
  /// The function's number. Equal functions are generated once.
  int request(Function function);

  Target target_;
  const CompileOptions* options_;
  runtime::Executable* executable_;
  std::map<std::string, int> numbers_;  ///< By a function's text.
};

}  // namespace tenon::jit
