#pragma once

#include "builder.hpp"

namespace tenon::exporter {

/// Appends the nodes of a `writable` graph whose inputs have these names. Gives its outputs' names.
Names write_nodes(Builder& emit, const Graph& graph, const Names& inputs);

/// Symbolic sizes go unnamed, unless they are bare symbols and `names_symbols`.
void declare(onnx::ValueInfoProto& proto, const Name& name, const TensorType& type,
             bool names_symbols = false);

}  // namespace tenon::exporter
