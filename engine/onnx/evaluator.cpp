#include "evaluator.hpp"

#include <tenon/interpreter.hpp>
#include <tenon/shape_binder.hpp>

namespace tenon::importer {
namespace {

/// A value's contents can be fixed even where its operands' are not.
std::optional<Tensor> contents_at(Value value, const Bindings& sizes) {
  const auto is_known = [&](const Dim& dim) { return dim.try_evaluate(sizes).has_value(); };
  if (!value.contents() || !std::ranges::all_of(*value.contents(), is_known)) return std::nullopt;
  Tensor tensor(value.element_type(), evaluate(value.shape()));
  dispatch(tensor.type(), [&]<class T>(T) {
    std::ranges::copy(evaluate(*value.contents(), sizes), tensor.elements<T>().begin());
  });
  return tensor;
}

bool is_computable(const Node& node) {
  // A loop might never end.
  return !node.has_effects() && !node.is<primitive::Loop>() && !node.is<primitive::If>() &&
         symbols_used(node).empty();
}

}  // namespace

Evaluator::Evaluator(const Graph& graph, const Tensors& examples) : examples_(&examples) {
  for (const auto& [name, type, default_value] : input_declarations(graph)) {
    if (!examples.contains(name)) continue;
    for (const auto& [size, extent] : std::views::zip(type.shape, examples.at(name).extents())) {
      if (size.as_symbol()) sizes_.emplace(*size.as_symbol(), extent);
    }
  }
}

const std::optional<Tensor>& Evaluator::operator()(Value value) {
  std::vector<Value> stack{value};
  while (!stack.empty()) {
    const Value next = stack.back();
    const Node& node = next.node();
    if (settled_.contains(key(next))) {
      stack.pop_back();
    } else if (const auto* input = node.as<primitive::Input>()) {
      settled_[key(next)] = example(*input);
    } else if (auto fixed = contents_at(next, sizes_); fixed || !is_computable(node)) {
      settled_[key(next)] = std::move(fixed);
    } else {
      // One operand at a time: the first that is unknown spares evaluating the others.
      const auto pending = std::ranges::find_if(node.operands, [&](Value operand) {
        return !settled_.contains(key(operand)) || !settled_.at(key(operand));
      });
      if (pending == node.operands.end()) {
        compute(node);
      } else if (settled_.contains(key(*pending))) {
        settled_[key(next)] = std::nullopt;
      } else {
        stack.push_back(*pending);
      }
    }
  }
  return settled_.at(key(value));
}

std::optional<Tensor> Evaluator::example(const primitive::Input& input) const {
  if (!examples_) return std::nullopt;
  const auto found = examples_->find(input.name);
  const auto tensor = found != examples_->end() ? found->second : input.default_value;
  if (!tensor || type_of(*tensor).shape != input.type.shape) return std::nullopt;
  // A wrong element type is for the run to report, or for the command to convert.
  return tensor->type() == input.type.element ? tensor : converted(*tensor, input.type.element);
}

void Evaluator::compute(const Node& node) {
  std::vector<Tensor> operands;
  operands.reserve(node.operands.size());
  for (const Value operand : node.operands) operands.push_back(*settled_.at(key(operand)));
  const std::vector<Tensor> results = interpret(node, operands);
  for (const Value result : node.values()) settled_[key(result)] = results[result.index()];
}

}  // namespace tenon::importer
