#pragma once

#include "compilation.hpp"

namespace tenon::jit {

/// A source, and what loading it has shown.
struct SourceInUse {
  const GraphSource* source;
  bool decides_graph = true;
};

/// The executable from the options' cache folder. On a miss it is assembled, and stored there.
/// Given the compilation's `origin`, a hit does not even load the graph.
runtime::Executable assemble_or_fetch(Compilation& compilation, const SourceInUse* origin);

}  // namespace tenon::jit
