#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <tenon/interpreter/stepwise.hpp>

#include "diagnosis.hpp"

namespace tenon::diagnosis {

std::optional<NanSource> trace_nan(const Graph& graph, const Tensors& inputs) {
  std::vector<bool> marked(graph.value_count());
  interpret(graph, inputs,
            [&](Value value, const Tensor& tensor) { marked[value.id()] = has_nan(tensor); });
  const auto is_marked = [&](Value value) { return marked[value.id()]; };
  const auto output = std::ranges::find_if(graph.outputs(), is_marked, &Graph::Output::value);
  if (output == graph.outputs().end()) return std::nullopt;

  // The graph's very first NaN may be one that is masked away, and harmless.
  const Node* node = &output->value.node();
  while (std::ranges::any_of(node->operands, is_marked))
    node = &std::ranges::find_if(node->operands, is_marked)->node();

  if (const auto* input = node->as<primitive::Input>())
    return NanSource{fmt::format("input '{}'", input->name)};
  if (!node->origins.empty())
    return NanSource{fmt::format("{} ({})", describe(*node), label(node->primitive))};
  const auto named = std::ranges::find(graph.labels(), node->result(), &Graph::Label::value);
  return NanSource{named == graph.labels().end()
                       ? fmt::format("%{} ({})", node->first_value_id, label(node->primitive))
                       : fmt::format("{} '{}'", label(node->primitive), named->name)};
}

}  // namespace tenon::diagnosis
