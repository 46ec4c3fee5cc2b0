// In ONNX a size of 1 broadcasts even if it is 1 only at run time. In a graph only a fixed 1 does.
#pragma once

#include <vector>

#include <tenon/graph.hpp>

namespace tenon::importer {

/// The operands, with each symbolic size that meets an unrelated one stretched to their common
/// size if it turns out to be 1. The last `kept_axes` take no part.
///
/// Stretching hinders fusion, so two sizes are still taken to be equal where a 1 is implausible:
/// if both follow from the same symbols, or if the result of a product would have to stretch to
/// suit an operand that is smaller in other ways, such as a mask or a bias.
std::vector<Value> stretch_to_agree(std::vector<Value> operands, int kept_axes = 0);

}  // namespace tenon::importer
