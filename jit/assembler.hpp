#pragma once

#include <oneapi/tbb/task_group.h>

#include <deque>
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

/// Turns graphs into blocks of steps. Meanwhile, the other threads of the caller's TBB arena
/// generate the functions.
class Assembler {
 public:
  Assembler(const CompileOptions& options, runtime::Executable& executable)
      : target_(host_target(options.instruction_set)),
        options_(&options),
        executable_(&executable) {}

  runtime::Block assemble(const Graph& graph);

  /// Fills in the weights and waits for the functions, which completes the executable. Each weight
  /// that no graph holds any longer is freed once it is packed.
  void finish();

 private:
  LoweredGraph fuse(const Graph& graph) const;
  runtime::Step assemble(Call call, Arrays& arrays, Weights& weights);
  /// The function's number. Equal functions are generated once.
  int request(Function function);

  Target target_;
  const CompileOptions* options_;
  runtime::Executable* executable_;
  std::map<std::string, int> numbers_;  ///< By a function's text.
  std::deque<std::string> objects_;     ///< Each stays in its place while a job writes it.
  std::vector<std::function<void()>> weight_jobs_;
  tbb::task_group_context context_{tbb::task_group_context::isolated};
  tbb::task_group jobs_{context_};  ///< Last, so that after an error it stops first.
};

}  // namespace tenon::jit
