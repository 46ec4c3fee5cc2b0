#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tenon/machine/target.hpp>

namespace llvm {
class Module;
}

namespace tenon::jit {

/// Verifies `module` and compiles it to a position-independent object file for `target`.
/// Modules in different LLVM contexts may be compiled at the same time.
/// Throws InternalError if the module is ill-formed.
std::string compile_object(llvm::Module& module, const Target& target);

/// As `compile_object`, but gives assembly text for people to read.
std::string assembly(llvm::Module& module, const Target& target);

/// Object code that ORC has linked into this process.
struct LinkedCode {
  std::vector<void*> functions;
  std::shared_ptr<void> owner;  ///< The code is freed with the last copy of this.
};

/// Links `objects`, and looks up `names` in them. They may call the C library. Thread-safe.
/// Throws InternalError if an object is damaged or a symbol is missing.
LinkedCode link(std::span<const std::string> objects, std::span<const std::string> names);

/// How many times this process has called `compile_object`, `assembly` or `link`, the only ways
/// into LLVM's code generator and linker.
std::int64_t llvm_call_count();

}  // namespace tenon::jit
