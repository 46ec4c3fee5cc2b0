#include "enter_llvm.hpp"

#include <atomic>
#include <cstdint>
#include <mutex>

#include <llvm/Support/TargetSelect.h>

#include <tenon/machine/object_code.hpp>

namespace tenon::jit {
namespace {

std::atomic<std::int64_t>& call_count() {
  static std::atomic<std::int64_t> count;
  return count;
}

}  // namespace

void machine::enter_llvm() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  ++call_count();
}

std::int64_t llvm_call_count() {
  return call_count();
}

}  // namespace tenon::jit
