#pragma once

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

namespace tenon::jit::machine {

/// The passes from a kernel's IR to its machine code: a light clean-up, then those of LLVM's back
/// end that can do something for it.
class Pipeline final : public llvm::legacy::PassManager {
 public:
  /// `run` will write to `output`. Throws InternalError if the machine cannot write that kind.
  Pipeline(llvm::TargetMachine& machine, llvm::raw_pwrite_stream& output,
           llvm::CodeGenFileType kind);

  void add(llvm::Pass* pass) override;
};

}  // namespace tenon::jit::machine
