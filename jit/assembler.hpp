#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <tenon/compile.hpp>
#include <tenon/machine/target.hpp>
#include <tenon/runtime/executable.hpp>
#include <tenon/runtime/threads.hpp>

#include "loops/function.hpp"
#include "loops/work.hpp"
#include "schedule/weights.hpp"

namespace tenon::jit {

/// Turns graphs into blocks of steps. Meanwhile, the other threads of the caller's TBB arena
/// generate the functions.
class Assembler {
 public:
  /// With `kept`, the functions are put there instead.
  Assembler(const CompileOptions& options, Target target, runtime::Executable& executable,
            std::vector<Function>* kept)
      : target_(std::move(target)), options_(&options), executable_(&executable), kept_(kept) {}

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
  std::vector<Function>* kept_;
  std::map<std::string, int> numbers_;  ///< By a function's text.
  std::deque<std::string> objects_;     ///< Each stays in its place while a job writes it.
  std::vector<std::function<void()>> weight_jobs_;
  runtime::Jobs jobs_;  ///< Last, so that after an error it stops first.
};

}  // namespace tenon::jit
