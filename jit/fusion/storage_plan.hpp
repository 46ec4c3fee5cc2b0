#pragma once

#include <vector>

#include <tenon/graph.hpp>

namespace tenon::jit {

/// Which values get an array. Each of the others is computed in registers, wherever it is used.
struct StoragePlan {
  std::vector<bool> stored;  ///< By value.
  std::vector<int> uses;     ///< By value: how many operands and outputs name it.

  /// By value: the stored value that alone uses it, if that is an elementwise function of it.
  std::vector<Value> epilogue_ends;

  /// Whether `value` is a product that may fuse with the one addition that uses it.
  bool is_fusable_product(Value value) const;
};

StoragePlan plan_storage(const Graph& graph);

/// Whether a node only changes how its operand's elements are addressed.
bool is_view(const Node& node);

/// Whether a node is a reduction of so few elements that it is written out as arithmetic.
bool is_short_reduction(const Node& node);

}  // namespace tenon::jit
