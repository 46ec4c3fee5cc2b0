#pragma once

#include <cstdint>
#include <string>

#include <tenon/compile.hpp>

namespace tenon {

struct ExportOptions {
  /// A C identifier, with which all the names in the header start.
  std::string name;
  /// The values of the inputs' symbols.
  Bindings sizes{};
  /// As GCC's -march names it, such as "x86-64-v3" or "znver4". Empty or "native" means this
  /// machine's, under the cap in `compile`.
  std::string cpu{};
  /// `realtime` is implied, and the cache is not used.
  CompileOptions compile{};
};

struct ExportedModel {
  std::string object;  ///< A position-independent ELF object file, with the weights.
  std::string header;  ///< C, which declares NAME_run and NAME_ARENA_BYTES.
  std::string cpu;
  std::int64_t arena_bytes = 0;
};

/// Compiles the graph to code that needs only the C library. On the same CPU it gives the same bits
/// as a real-time Program. Throws GraphError for a graph that cannot run in real time.
ExportedModel export_model(const Graph& graph, const ExportOptions& options);

}  // namespace tenon
