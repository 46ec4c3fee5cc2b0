#include "containers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "call.hpp"

namespace tenon::importer {
namespace {

constexpr std::array<std::string_view, 3> kind_names{"list", "stack", "optional"};

/// Marks the host calls that are containers.
const std::shared_ptr<const primitive::HostFunction>& give_nothing() {
  static const auto function = std::make_shared<const primitive::HostFunction>(
      [](std::span<const Tensor>) { return std::vector{Tensor(f32, {0})}; });
  return function;
}

std::vector<Value> refill_from(std::span<const Value> patterns, Graph& graph,
                               std::span<const Value>::iterator& next) {
  std::vector<Value> values;
  for (const Value pattern : patterns) {
    const std::optional<Container> kind = container_of(pattern);
    values.push_back(kind ? pack(graph, *kind, refill_from(unpack(pattern), graph, next))
                          : *next++);
  }
  return values;
}

}  // namespace

Value pack(Graph& graph, Container kind, std::vector<Value> contents) {
  for (const Value inner : contents) {
    expect(!container_of(inner) || (kind == Container::optional && is_sequence(inner)),
           "a sequence can hold only tensors, and an optional only a tensor or a sequence");
  }
  const std::string name(kind_names.at(std::to_underlying(kind)));
  return graph.add(primitive::HostCall{name, give_nothing(), {{f32, {0}}}}, std::move(contents))
      .result();
}

const std::vector<Value>& unpack(Value container) {
  return container.node().operands;
}

std::optional<Container> container_of(Value value) {
  const auto* call = value.node().as<primitive::HostCall>();
  if (!call || call->function != give_nothing()) return std::nullopt;
  return static_cast<Container>(std::ranges::find(kind_names, call->name) - kind_names.begin());
}

bool is_sequence(Value value) {
  return container_of(value) && container_of(value) != Container::optional;
}

Value stacked(Value sequence) {
  std::vector<Value> elements = unpack(sequence);
  if (container_of(sequence) == Container::stack) return elements[0];
  expect(!elements.empty(),
         "the sequence is empty, so the shape of its elements is unknown; a loop may start with "
         "an empty sequence only if it does nothing but append to it");
  const TensorType first = elements[0].type();
  for (Value& element : elements) {
    expect(element.type() == first,
           "a sequence whose length or positions are known only at run time needs elements of one "
           "shape, but this has {} and {}",
           first, element.type());
    element = unsqueeze(element, {0});
  }
  return concat(elements, 0);
}

std::vector<Value> tensors_in(std::span<const Value> values) {
  std::vector<Value> tensors;
  for (const Value value : values) {
    tensors.append_range(container_of(value) ? tensors_in(unpack(value)) : std::vector{value});
  }
  return tensors;
}

std::vector<Value> refilled(std::span<const Value> patterns, Graph& graph,
                            std::span<const Value> tensors) {
  auto next = tensors.begin();
  return refill_from(patterns, graph, next);
}

bool same_form(Value left, Value right) {
  return container_of(left) == container_of(right) &&
         (!container_of(left) || std::ranges::equal(unpack(left), unpack(right), same_form));
}

}  // namespace tenon::importer
