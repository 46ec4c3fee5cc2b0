#pragma once

#include <string>
#include <utility>

#include <tenon/machine/target.hpp>

#include "loops/function.hpp"

namespace tenon::jit {

/// Compiles `function` to an object file that defines it under `name`, with the signature of
/// runtime::KernelFunction. Thread-safe.
std::string generate(const Function& function, const std::string& name, const Target& target);

/// The same function as LLVM IR, and as assembly.
std::pair<std::string, std::string> list_code(const Function& function, const std::string& name,
                                              const Target& target);

}  // namespace tenon::jit
