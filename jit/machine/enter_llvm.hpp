#pragma once

namespace tenon::jit::machine {

/// Comes before each use of LLVM's code generator or linker: counts the use for `llvm_call_count`,
/// and registers the host's back end the first time.
void enter_llvm();

}  // namespace tenon::jit::machine
