#pragma once

#include <span>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// Runs the graph as given, with fresh buffers, the C library's mathematics and wide accumulators.
/// It shares no index maps, approximations or memory plan with compiled code, and so can judge it.
///
/// Inputs left out take their defaults. The outputs share no memory with the inputs, the graph or
/// each other. Throws InputError for unfit inputs or an index out of range.
Tensors interpret(const Graph& graph, const Tensors& inputs);

/// The results of one node that is no input, and that uses no symbols but those it binds itself.
std::vector<Tensor> interpret(const Node& node, std::span<const Tensor> operands);

/// The elements, as a cast gives them.
Tensor converted(const Tensor& tensor, ElementType type);

}  // namespace tenon
