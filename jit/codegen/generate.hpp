#pragma once

#include <string>
#include <utility>

#include <tenon/machine/target.hpp>

#include "loops/function.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace tenon::jit {

/// Adds `function` to the module under `name`, with the signature of runtime::KernelFunction.
llvm::Function& emit_function(const Function& function, const std::string& name,
                              const Target& target, llvm::Module& module);

/// Compiles `function` to an object file that defines just that. Thread-safe.
std::string generate(const Function& function, const std::string& name, const Target& target);

/// The same function as LLVM IR, and as assembly.
std::pair<std::string, std::string> list_code(const Function& function, const std::string& name,
                                              const Target& target);

}  // namespace tenon::jit
