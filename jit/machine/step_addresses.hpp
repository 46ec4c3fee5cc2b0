#pragma once

namespace llvm {
class Pass;
}

namespace tenon::jit::machine {

/// A pass that has innermost loops advance their addresses by additions, in the place of computing
/// them from the counter. Loop invariants must have been hoisted. LLVM's own strength reduction
/// searches for the same result, which takes nearly half of its back end's time.
llvm::Pass* create_step_addresses_pass();

}  // namespace tenon::jit::machine
