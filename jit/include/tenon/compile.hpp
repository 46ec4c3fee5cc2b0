#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <tenon/graph.hpp>
#include <tenon/host_arena.hpp>
#include <tenon/instruction_set.hpp>
#include <tenon/passes.hpp>
#include <tenon/program.hpp>

namespace tenon {

/// Who runs matrix products and convolutions.
enum class Kernels : std::uint8_t {
  automatic,  ///< Whichever suits each.
  llvm,       ///< Generated code, always.
  onednn,     ///< oneDNN, for all that it can compute exactly as the graph says.
};

struct CompileOptions {
  /// The most threads that a run uses, the caller's included. 0 means the process's cores.
  int threads = 0;
  Kernels kernels = Kernels::automatic;
  /// Caps generated code. oneDNN reads its own cap from ONEDNN_MAX_CPU_ISA.
  InstructionSet instruction_set = InstructionSet::native;
  PassOptions passes{};
  /// Whether 3x3 convolutions may take Winograd's form, which is up to three times as fast. Its
  /// rounding error is about 1e-5 of the largest output, where the direct form's is 1e-6.
  bool winograd = true;
  /// For debugging: fills arena and scratch space with NaN whenever nothing lives in it, so that a
  /// read of dead space shows in the results.
  bool poison = false;
  /// Keeps each kernel's LLVM IR and assembly for `Program::steps`, which doubles the time to
  /// compile.
  bool lists_code = false;
  /// Once the shapes are bound, a run makes no allocation, takes no lock and makes no system call.
  /// It uses generated code on the calling thread, whatever `threads` and `kernels` say. A graph
  /// for which that cannot hold is a GraphError.
  bool realtime = false;
  /// Runs take subnormal numbers for zero, which spares some CPUs a hundred cycles for each.
  bool flush_denormals = false;
  /// Where code and packed weights are kept for later processes. Empty means no cache. It is made
  /// if need be, and refused if other users can write to it.
  std::filesystem::path cache_folder{};
  /// Beyond this, the entries that have gone unused longest are dropped.
  std::int64_t cache_limit_bytes = std::int64_t{4} << 30;
  /// The host's `tbb::task_arena`, to compile and run in. `threads` is then at most its size.
  std::optional<HostArena> arena{};
};

enum class CacheOutcome : std::uint8_t { unused, hit, stored, not_stored };

/// What compiling did, and how long it took.
struct CompileReport {
  struct Phase {
    std::string name;
    std::chrono::duration<double> time{};
  };

  std::vector<PassReport> passes;
  std::vector<Phase> phases;
  /// The number of functions generated. Steps that do the same work share one.
  int distinct_kernels = 0;
  CacheOutcome cache = CacheOutcome::unused;
  std::string cache_complaint{};  ///< Why the program was not stored.
};

/// Optimises the graph and generates its code. The program runs on any shapes that the graph's
/// symbols allow without compiling again, and does not need the graph afterwards. Any number of
/// threads may compile at once.
Program compile(const Graph& graph, const CompileOptions& options = {},
                CompileReport* report = nullptr);

/// As above, but frees each of the graph's weights as soon as it is packed, so that few are ever in
/// memory twice. The graph is left empty.
Program compile(Graph&& graph, const CompileOptions& options = {}, CompileReport* report = nullptr);

/// A graph that need not be loaded if the cache has its program. `compile_onnx` uses one.
struct GraphSource {
  struct Loaded {
    Graph graph;
    /// Whether it has turned out to depend on more than the files' contents and the settings.
    bool has_other_causes = false;
  };

  std::vector<std::filesystem::path> files;
  std::string settings;
  std::function<Loaded()> load;
};

Program compile(const GraphSource& source, const CompileOptions& options = {},
                CompileReport* report = nullptr);

}  // namespace tenon
