#pragma once

#include <functional>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// By position: the nodes that `must_stay`, and all that they and the outputs depend on.
std::vector<bool> live_nodes(const Graph& graph, const std::function<bool(const Node&)>& must_stay);

}  // namespace tenon
