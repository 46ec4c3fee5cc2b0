// Graphs and executables as bytes. Only the build that wrote them can read them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/runtime/executable.hpp>

#include "cache/folder.hpp"

namespace tenon::jit {

/// C++ code cannot be stored. It is known by its place among the functions that a graph calls.
using HostFunctions = std::vector<std::shared_ptr<const primitive::HostFunction>>;

/// Each once, in the order of the nodes.
HostFunctions host_functions(const Graph& graph);

struct Serialized {
  std::string structure;
  std::vector<Tensor> tensors;  ///< These are not copied into the structure.

  /// The structure, and then each tensor's elements.
  std::vector<std::string_view> parts() const;
};

/// All that compiling reads of the graph.
Serialized serialize_graph(const Graph& graph);

Serialized serialize_executable(const runtime::Executable& executable, HostFunctions functions);

/// Its tensors stay in the mapping. `functions` is called only if there is a host call.
runtime::Executable restore_executable(const MappedParts& mapped,
                                       const std::function<HostFunctions()>& functions);

}  // namespace tenon::jit
