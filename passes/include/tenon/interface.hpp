// Changes to what a graph takes and gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// The graph with these values, outputs or inner ones, as its only outputs, less the nodes that
/// they do not need. The inputs stay. Throws InputError for an unknown name.
Graph with_outputs(const Graph& graph, const std::vector<std::string>& names);

/// For debugging: keeps every labelled value that is no constant. In a graph without labels, it
/// keeps every computed value, under the name that the printed graph gives it, such as "%7".
void keep_all(Graph& graph);

/// The graph with these symbols fixed, so that code is generated for those sizes alone.
Graph with_sizes(const Graph& graph, const Bindings& sizes);

/// The graph with a constant in the place of an input: `value`, or else the input's default. The
/// symbols in its shape become fixed, and so do the sizes that its elements decide. Throws
/// InputError if there is no such input, or no fit value.
Graph freeze(const Graph& graph, const std::string& input, std::optional<Tensor> value = {});

}  // namespace tenon
