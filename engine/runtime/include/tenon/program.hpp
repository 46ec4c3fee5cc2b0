#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

namespace runtime {
struct Executable;
struct Linkage;
struct LoadedProgram;
}  // namespace runtime

struct OutputDeclaration {
  std::string name;
  TensorType type;
};

/// A generated function, as text.
struct KernelText {
  std::string loops;
  // These need CompileOptions::lists_code.
  std::string ir{};  ///< LLVM's, as Tenon emits it.
  std::string assembly{};
};

/// One step of a program, as reports show it.
struct StepDescription {
  std::string backend;               ///< "llvm", "onednn", "host" or "control".
  std::string summary;               ///< What it computes, such as "matmul add maximum".
  TensorType result;                 ///< The type of its main result.
  std::vector<std::string> origins;  ///< The user's nodes that it stands for.
  Dim operations;                    ///< Arithmetic operations, a multiply-add counting as two.
  Dim bytes;                         ///< The size of the tensors that it reads and writes.
  Dim tasks = 1;                     ///< How many parallel tasks it offers.
  KernelText listing;                ///< For generated code.
};

/// The memory that a Context needs for given sizes. It leaves out nested regions, and tensors
/// whose sizes are known only during a run.
struct MemoryDescription {
  /// A part of the arena, which is in use from one step up to another.
  struct Slot {
    int first_step;
    int end_step;
    std::int64_t offset;
    std::int64_t bytes;
  };

  std::int64_t arena_bytes = 0;
  std::int64_t lower_bound_bytes = 0;  ///< The most bytes of the arena that are live at once.
  std::int64_t unplanned_bytes = 0;    ///< What its buffers would take with no reuse.
  std::int64_t scratch_bytes = 0;      ///< Per-thread working space of generated code, in all.
  std::vector<Slot> slots{};
};

/// A compiled graph. It never changes: copies share it, and any number of threads may run it, each
/// through a Context of its own.
class Program {
 public:
  /// Used by `compile`.
  Program(runtime::Executable executable, runtime::Linkage linkage);

  std::span<const primitive::Input> inputs() const;
  std::span<const OutputDeclaration> outputs() const;
  /// What the sizes must satisfy, beyond the inputs' types.
  std::span<const Requirement> requirements() const;
  /// The most threads that a run uses.
  int threads() const;

  /// The outermost steps, in order.
  std::vector<StepDescription> steps() const;
  /// The bytes of the weights that the program holds.
  std::int64_t constant_bytes() const;
  /// For a real-time program: the bytes of arena that a Context needs at these values of the
  /// inputs' symbols.
  std::int64_t required_bytes(const Bindings& sizes = {}) const;
  /// Plans the memory for the given values of the inputs' symbols.
  MemoryDescription memory(const Bindings& sizes = {}) const;

  /// Used by the runtime.
  const runtime::LoadedProgram& loaded() const { return *loaded_; }

 private:
  friend class Context;
  std::shared_ptr<const runtime::LoadedProgram> loaded_;
};

}  // namespace tenon
