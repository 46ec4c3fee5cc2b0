#include <algorithm>
#include <string_view>
#include <unordered_map>

#include <tenon/passes.hpp>
#include <tenon/rewriter.hpp>

namespace tenon {
namespace {

/// Equal for nodes that can merge, and rarely for others.
std::size_t fingerprint(const Node& node, std::span<const Value> operands) {
  std::size_t hash = std::hash<std::string_view>()(label(node.primitive));
  const auto mix = [&](auto number) { hash = hash * 1'000'003 + static_cast<std::size_t>(number); };
  for (const Value operand : operands) mix(operand.id());
  for (const Dim& dim : attribute_dims(node.primitive)) mix(dim.constant_term());
  if (const auto* constant = node.as<primitive::Constant>()) {
    // Weights differ within their first bytes, so there is no need to read them all.
    constexpr std::int64_t sampled = 1024;
    const Tensor& tensor = constant->tensor;
    mix(tensor.size());
    mix(std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(tensor.data()),
         static_cast<std::size_t>(std::min(tensor.byte_size(), sampled))}));
  }
  return hash;
}

}  // namespace

Graph merge_common_subexpressions(const Graph& graph) {
  std::unordered_map<std::size_t, std::vector<const Node*>> kept;
  return Rewriter::rewrite(graph, [&](Rewriter& rewriter, const Node& node) {
    if (node.is<primitive::Input>() || node.has_effects() || !node.binds.empty()) {
      rewriter.copy(node);
      return;
    }
    const std::vector<Value> operands = rewriter.operands(node);
    std::vector<const Node*>& candidates = kept[fingerprint(node, operands)];
    const auto twin = std::ranges::find_if(candidates, [&](const Node* other) {
      return other->operands == operands && other->primitive == node.primitive;
    });
    if (twin == candidates.end()) {
      candidates.push_back(&rewriter.copy(node));
      return;
    }
    // Arithmetic on sizes alone is shared by nodes that have nothing else to do with each other.
    const auto holds_data = [](Value operand) {
      return !operand.constant() && !operand.contents();
    };
    if (std::ranges::any_of(operands, holds_data))
      rewriter.graph().add_origins(**twin, node.origins);
    for (const Value result : node.values())
      rewriter.replace(result, (*twin)->result(result.index()));
  });
}

}  // namespace tenon
