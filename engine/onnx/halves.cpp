#include "halves.hpp"

#include <algorithm>
#include <array>

#include "scope.hpp"

namespace tenon::importer {
namespace {

/// Whether the operator only passes its inputs on, or cares what type they really have.
bool takes_halves(const ModelNode& node) {
  constexpr std::array names{"BitCast",
                             "Cast",
                             "CastLike",
                             "Concat",
                             "Expand",
                             "Gather",
                             "Identity",
                             "If",
                             "Loop",
                             "Reshape",
                             "Scan",
                             "Slice",
                             "Squeeze",
                             "Transpose",
                             "Unsqueeze",
                             "OneHot",
                             "RandomUniformLike",
                             "QuantizeLinear",
                             "DequantizeLinear"};
  const std::string& name = node.operation;
  return std::ranges::contains(names, name) || name.contains("Sequence") ||
         name.contains("Optional");
}

}  // namespace

Value widened(const ModelNode& node, Value input) {
  return is_half(input.element_type()) && !takes_halves(node) ? cast(input, f32) : input;
}

void narrow(const ModelNode& node, Scope& scope, Results& results) {
  if (takes_halves(node) || node.attributes.contains("dtype")) return;
  // Floats that an operator gives have the type of the first that it takes.
  for (const std::string& name : node.inputs) {
    const ElementType type = name.empty() ? boolean : scope.find(name).element_type();
    if (!is_float(type)) continue;
    // The statistics of a normalisation stay wide.
    const std::size_t count = node.operation.ends_with("Normalization") ? 1 : results.size();
    for (Value& result : results | std::views::take(count)) {
      if (is_half(type) && result && result.element_type() == f32) result = cast(result, type);
    }
    return;
  }
}

}  // namespace tenon::importer
