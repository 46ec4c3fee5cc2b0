#pragma once

#include <tenon/graph.hpp>

namespace tenon::exporter {

/// The same computation, in only those primitives that are one ONNX operator each.
Graph writable(const Graph& graph);

}  // namespace tenon::exporter
