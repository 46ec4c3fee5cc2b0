#include <tenon/machine/object_code.hpp>

#include <memory>
#include <string>

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include <tenon/error.hpp>

#include "enter_llvm.hpp"
#include "pipeline.hpp"

namespace tenon::jit {
namespace {

/// LLVM ends the process on some ill-formed modules, and miscompiles others.
void verify(const llvm::Module& module) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(module, &stream)) {
    throw InternalError("generated code is ill-formed: " + faults);
  }
}

std::unique_ptr<llvm::TargetMachine> make_machine(const Target& target) {
  const llvm::Triple triple(target.triple);
  std::string fault;
  const llvm::Target* back_end = llvm::TargetRegistry::lookupTarget(triple, fault);
  if (back_end == nullptr) throw InternalError("cannot generate code: " + fault);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      back_end->createTargetMachine(triple, target.cpu, target.features, options, llvm::Reloc::PIC_,
                                    llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

/// A machine builds its tables for a CPU on first use, which takes as long as a small kernel does.
/// So each thread keeps its last one.
llvm::TargetMachine& machine_for(const Target& target) {
  thread_local std::unique_ptr<llvm::TargetMachine> last;
  if (!last || last->getTargetTriple().str() != target.triple ||
      last->getTargetCPU() != target.cpu || last->getTargetFeatureString() != target.features) {
    last = make_machine(target);
  }
  return *last;
}

void set_attributes(llvm::Function& function, const Target& target) {
  function.addFnAttr("target-cpu", target.cpu);
  function.addFnAttr("target-features", target.features);
  // Without these, 512-bit vectors are split in two on Intel's CPUs.
  const std::string vector_bits = std::to_string(target.vector_bytes * 8);
  function.addFnAttr("min-legal-vector-width", vector_bits);
  function.addFnAttr("prefer-vector-width", vector_bits);
  // A large frame must not step over the stack's guard page.
  function.addFnAttr("probe-stack", "inline-asm");
  function.addFnAttr("no-jump-tables", "true");
  function.setDoesNotThrow();
}

std::string generate(llvm::Module& module, const Target& target, llvm::CodeGenFileType kind) {
  machine::enter_llvm();
  llvm::TargetMachine& machine = machine_for(target);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  verify(module);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) set_attributes(function, target);
  }

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  machine::Pipeline(machine, stream, kind).run(module);
  return std::string(output);
}

}  // namespace

std::string compile_object(llvm::Module& module, const Target& target) {
  return generate(module, target, llvm::CodeGenFileType::ObjectFile);
}

std::string assembly(llvm::Module& module, const Target& target) {
  return generate(module, target, llvm::CodeGenFileType::AssemblyFile);
}

}  // namespace tenon::jit
