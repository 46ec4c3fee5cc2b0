// What the compiler hands to the runtime: plain data, and the code that was linked for it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <tenon/graph.hpp>
#include <tenon/host_arena.hpp>
#include <tenon/program.hpp>
#include <tenon/runtime/buffer.hpp>

namespace tenon::runtime {

struct Block;

/// Runs the tasks from `begin` up to `end`. `buffers` holds the step's reads, then its writes.
/// Returns 0, or one more than the number of a fault.
using KernelFunction = std::int32_t (*)(std::byte* const* buffers, const std::int64_t* parameters,
                                        std::int64_t begin, std::int64_t end, std::byte* scratch);

struct KernelCall {
  int function = 0;
  std::vector<Dim> parameters;
  Dim tasks;
  Dim cycles;                       ///< A rough estimate, which decides whether to use threads.
  Dim scratch_bytes;                ///< For each thread.
  std::vector<std::string> faults;  ///< The messages of the errors that it can report.
  bool has_prologue = false;        ///< Each call has a fixed cost, so a thread makes only one.
};

/// A matrix product or convolution in f32 for a library. It reads two dense buffers and writes one.
/// A product's are row-major and of equal rank. A convolution's are channels-last.
struct LibraryCall {
  std::optional<primitive::Conv> convolution;
  Shape source;
  Shape weights;
  Shape destination;
  /// The library's own description of constant weights that it has reordered; otherwise empty.
  std::vector<std::uint8_t> weights_layout;
};

/// The primitives that keep their meaning at run time. Their buffers are dense and row-major.
struct Branch {
  std::shared_ptr<const Block> then_block;
  std::shared_ptr<const Block> else_block;
};
struct Repeat {
  std::shared_ptr<const Block> body;
  primitive::Loop loop;  ///< Without its graph.
};

/// Where a value of the optimised graph lies. The offset and the strides count elements.
struct StoredValue {
  int value = 0;
  TensorType type;
  int buffer = 0;
  Dim offset;
  Shape strides;
};

struct Step {
  std::variant<KernelCall, LibraryCall, primitive::HostCall, primitive::Measure, Branch, Repeat>
      action;
  std::vector<int> reads;
  std::vector<int> writes;
  /// For a step that is not generated code nor a library's: how it sees the buffers that it reads.
  std::vector<TensorType> operand_types;
  /// Pairs of a write and a read of equal size that may share their memory.
  std::vector<std::pair<int, int>> overwrites;
  std::vector<std::string> binds;  ///< The symbols that get their values here.
  StepDescription description;
  std::vector<StoredValue> stored;  ///< The values that it completes, and leaves in its writes.
};

/// The steps of one graph or region.
struct Block {
  std::vector<primitive::Input> inputs;
  std::vector<OutputDeclaration> outputs;
  std::vector<Requirement> requirements;
  /// The first are the inputs', in order, and then come the outputs'.
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
};

/// Visits the block, and then those of its branches and loops.
void for_each_block(const Block& block, const std::function<void(const Block&)>& visitor);

/// How errors speak of a step.
std::string name_of(const Step& step);

struct Executable {
  Block main;
  int threads = 1;
  bool poison = false;
  bool is_realtime = false;
  bool flushes_subnormals = false;
  std::vector<std::string> objects;         ///< Object files.
  std::vector<std::string> function_names;  ///< By KernelCall::function.
  std::vector<KernelText> listings;         ///< Likewise.
};

/// A library call made ready for one set of sizes. It runs on the TBB arena of its caller.
class LibraryRoutine {
 public:
  virtual ~LibraryRoutine() = default;
  virtual std::int64_t scratch_bytes() const = 0;
  virtual void run(std::byte* const* buffers, std::byte* scratch) = 0;
};

/// The addresses that an Executable has in this process.
struct Linkage {
  std::vector<KernelFunction> functions;
  std::shared_ptr<void> code_owner;
  std::unique_ptr<LibraryRoutine> (*prepare_library_call)(const LibraryCall&, const Bindings&,
                                                          int threads) = nullptr;
  std::optional<HostArena> arena{};
};

}  // namespace tenon::runtime
