#include "pipeline.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Transforms/Scalar.h>

#include <tenon/error.hpp>

#include "step_addresses.hpp"

namespace tenon::jit::machine {
namespace {

/// LLVM's own switches for these are global, and a host may have an LLVM of its own.
constexpr auto needless_passes = std::to_array<std::string_view>(
    {// `step_addresses` stands in for these.
     "canon-freeze", "loop-reduce",
     // The emitter's order already hides latency within the registers that there are.
     "machine-scheduler", "post-RA-sched", "machine-combiner", "lrshrink",
     // These tune scalar code, calls and branches.
     "consthoist", "early-ifcvt", "expand-memcmp", "mergeicmps", "partially-inline-libcalls",
     "postra-machine-sink", "shrink-wrap", "x86-avoid-sfb", "x86-cf-opt", "x86-cmov-conversion",
     "x86-optimize-leas", "x86-partial-reduction",
     // These serve features that kernels never use, but first ask for costly analyses.
     "callbrprepare", "dwarf-eh-prepare", "livedebugvalues", "objc-arc-contract",
     "regallocscoringpass", "replace-with-veclib", "safe-stack", "shadow-stack-gc-lowering",
     "stack-frame-layout", "tilepreconfig", "x86-lower-tile-copy", "x86-lvi-load",
     "x86-tile-config"});

}  // namespace

Pipeline::Pipeline(llvm::TargetMachine& machine, llvm::raw_pwrite_stream& output,
                   llvm::CodeGenFileType kind) {
  // Kernels arrive vectorised, unrolled and in SSA form, so a full optimiser would only cost time.
  add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  add(llvm::createEarlyCSEPass());
  add(llvm::createLICMPass());
  add(create_step_addresses_pass());
  add(llvm::createDeadCodeEliminationPass());
  if (machine.addPassesToEmitFile(*this, output, nullptr, kind)) {
    throw InternalError("LLVM cannot write code for " + machine.getTargetTriple().str());
  }
}

void Pipeline::add(llvm::Pass* pass) {
  std::unique_ptr<llvm::Pass> owned(pass);
  const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
  if (info && std::ranges::contains(needless_passes, std::string_view(info->getPassArgument()))) {
    return;
  }
  PassManager::add(owned.release());
}

}  // namespace tenon::jit::machine
