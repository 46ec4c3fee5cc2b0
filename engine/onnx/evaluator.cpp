#include "evaluator.hpp"

#include <tenon/interpreter.hpp>

namespace tenon::importer {
namespace {

/// A value's contents can be fixed even where its operands' are not.
std::optional<Tensor> static_contents(Value value) {
  if (!value.contents() || !is_static(*value.contents())) return std::nullopt;
  Tensor tensor(value.element_type(), evaluate(value.shape()));
  dispatch(tensor.type(), [&]<class T>(T) {
    std::ranges::copy(evaluate(*value.contents()), tensor.elements<T>().begin());
  });
  return tensor;
}

bool is_computable(const Node& node) {
  return !node.has_effects() && symbols_used(node).empty();
}

}  // namespace

const std::optional<Tensor>& Evaluator::operator()(Value value) {
  std::vector<Value> stack{value};
  while (!stack.empty()) {
    const Value next = stack.back();
    const Node& node = next.node();
    if (settled_.contains(key(next))) {
      stack.pop_back();
    } else if (const auto* input = node.as<primitive::Input>()) {
      settled_[key(next)] = example(*input);
    } else if (auto fixed = static_contents(next); fixed || !is_computable(node)) {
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
  return tensor && type_of(*tensor) == input.type ? tensor : std::nullopt;
}

void Evaluator::compute(const Node& node) {
  std::vector<Tensor> operands;
  operands.reserve(node.operands.size());
  for (const Value operand : node.operands) operands.push_back(*settled_.at(key(operand)));
  const std::vector<Tensor> results = interpret(node, operands);
  for (const Value result : node.values()) settled_[key(result)] = results[result.index()];
}

}  // namespace tenon::importer
