#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// An operator of your own: C++ code, and a rule for the types of its results.
struct CustomOperator {
  std::string name;
  /// For a size that depends on the data, give a `new_symbol` of the operands' graph.
  std::function<std::vector<TensorType>(std::span<const Value> operands)> shape_rule;
  /// It must neither write to its operands nor keep them. Contexts may call it at the same time.
  primitive::HostFunction compute;
  /// Calls with effects are never folded, merged, dropped or reordered among themselves. Others
  /// are taken to depend on their operands alone.
  bool has_effects = false;
};

/// Adds a call of `custom` to the graph, and gives its results.
std::vector<Value> call(Graph& graph, const CustomOperator& custom, std::vector<Value> operands);

}  // namespace tenon
