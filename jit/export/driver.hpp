#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tenon/runtime/executable.hpp>
#include <tenon/shape_binder.hpp>

namespace llvm {
class Module;
}

namespace tenon::jit {

/// What the caller of an exported model must know.
struct Driver {
  std::int64_t arena_bytes = 0;
  std::vector<std::string> faults;  ///< The meanings of its results, from 1 on.
};

/// Adds the weights to a module that holds the executable's kernels, and a function that does what
/// a Context would at these sizes: `int name(inputs, outputs, arena)`.
Driver emit_driver(const runtime::Executable& executable, const ShapeBinder& sizes,
                   const std::string& name, llvm::Module& module);

}  // namespace tenon::jit
