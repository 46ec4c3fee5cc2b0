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

/// Turns modules into one kind of file for one target, a module at a time.
class Generator {
 public:
  Generator(const Target& target, llvm::CodeGenFileType kind)
      : target_(target), machine_(make_machine(target)), pipeline_(*machine_, stream_, kind) {}

  bool serves(const Target& target) const {
    return target.triple == target_.triple && target.cpu == target_.cpu &&
           target.features == target_.features && target.vector_bytes == target_.vector_bytes;
  }

  std::string generate(llvm::Module& module) {
    module.setTargetTriple(machine_->getTargetTriple());
    module.setDataLayout(machine_->createDataLayout());
    verify(module);
    for (llvm::Function& function : module) {
      if (!function.isDeclaration()) set_attributes(function, target_);
    }
    output_.clear();
    pipeline_.run(module);
    // Moved out, so that the buffer does not keep the size of the largest file.
    return std::string(llvm::SmallString<0>(std::move(output_)));
  }

 private:
  Target target_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::SmallString<0> output_;
  llvm::raw_svector_ostream stream_{output_};
  machine::Pipeline pipeline_;
};

}  // namespace

std::string compile_object(llvm::Module& module, const Target& target) {
  machine::enter_llvm();
  // Making a generator takes longer than a small kernel does, so each thread keeps its last one.
  thread_local std::unique_ptr<Generator> last;
  if (!last || !last->serves(target)) {
    last = std::make_unique<Generator>(target, llvm::CodeGenFileType::ObjectFile);
  }
  return last->generate(module);
}

std::string assembly(llvm::Module& module, const Target& target) {
  machine::enter_llvm();
  return Generator(target, llvm::CodeGenFileType::AssemblyFile).generate(module);
}

}  // namespace tenon::jit
