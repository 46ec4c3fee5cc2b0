#include <tenon/operators/control_flow.hpp>

#include <algorithm>

#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {
namespace {

std::vector<TensorType> types_of(std::span<const Value> values) {
  return {std::from_range, values | std::views::transform(&Value::type)};
}

/// Gives `region` more inputs.
std::vector<Value> receive(Graph& region, std::span<const TensorType> types) {
  std::vector<Value> inner;
  for (const auto& [element, shape] : types) {
    inner.push_back(
        region.input(fmt::format("argument{}", region.inputs().size()), element, shape));
  }
  return inner;
}

void give(Graph& region, std::span<const Value> results) {
  for (const Value value : results) {
    region.output(fmt::format("result{}", region.outputs().size()), value);
  }
}

Value condition_or_true(Graph& graph, Value condition) {
  return condition ? reshape(condition, {}) : graph.constant(Tensor::scalar(true));
}

bool is_always_true(Value condition) {
  return !condition || condition.contents() == std::vector<Dim>{1};
}

/// Gives a new symbol to each carried size that `next` changes. Returns whether there was one.
bool widen(std::span<TensorType> carried, std::span<const Value> next, Graph& outer) {
  expect(next.size() == carried.size(), "a loop carries {} values, but its body gives {}",
         carried.size(), next.size());
  bool widened = false;
  for (auto&& [type, value] : std::views::zip(carried, next)) {
    expect(type.element == value.element_type() && std::ssize(type.shape) == value.rank(),
           "a value that a loop carries must keep its type and rank, but {} becomes {}", type,
           value.type());
    for (auto&& [size, next_size] : std::views::zip(type.shape, value.shape())) {
      const bool is_free = size.as_symbol() && !outer.is_bound(*size.as_symbol());
      if (size == next_size || is_free) continue;
      size = outer.new_symbol("changing");
      widened = true;
    }
  }
  return widened;
}

/// A loop's body that lacks only its outputs.
struct Draft {
  std::shared_ptr<Graph> region;
  LoopStep step;
};

Draft draft_body(Graph& outer, std::vector<TensorType> carried, std::span<const TensorType> items,
                 std::span<const Value> arguments, const LoopBody& body) {
  Draft draft;
  do {
    Graph& region = *(draft.region = std::make_shared<Graph>(outer.region()));
    const Value iteration = region.input("iteration", i64, {});
    const std::vector<Value> inner_carried = receive(region, carried);
    const std::vector<Value> inner_items = receive(region, items);
    draft.step =
        body({region, iteration, inner_carried, receive(region, types_of(arguments)), inner_items});
  } while (widen(carried, draft.step.carried, outer));
  for (const Value item : draft.step.collected) {
    for (const Dim& size : item.shape()) {
      const auto is_outer = [&](const std::string& symbol) { return outer.is_bound(symbol); };
      expect(std::ranges::all_of(size.symbols(), is_outer),
             "a loop cannot stack {}, whose shape may vary", item.type());
    }
  }
  return draft;
}

std::vector<Value> add_loop(Graph& outer, const Draft& draft, primitive::Loop loop,
                            std::initializer_list<std::vector<Value>> operands) {
  give(*draft.region, draft.step.carried);
  give(*draft.region, draft.step.collected);
  loop.body = draft.region;
  loop.carried_count = static_cast<int>(draft.step.carried.size());
  return outer.add(std::move(loop), {std::from_range, operands | std::views::join}).values();
}

}  // namespace

std::vector<Value> branch(Value condition, const std::vector<Value>& arguments,
                          const BranchBody& if_true, const BranchBody& if_false) {
  Graph& graph = condition.graph();
  const auto build = [&](const BranchBody& body) {
    const auto region = std::make_shared<Graph>(graph.region());
    give(*region, body(*region, receive(*region, types_of(arguments))));
    return region;
  };
  std::vector<Value> operands{reshape(condition, {})};
  operands.append_range(arguments);
  return graph.add(primitive::If{build(if_true), build(if_false)}, operands).values();
}

std::vector<Value> loop(Value limit, const std::vector<Value>& carried,
                        const std::vector<Value>& arguments, const LoopBody& body,
                        Value condition) {
  Graph& graph = limit.graph();
  limit = reshape(limit, {});
  const Draft draft = draft_body(graph, types_of(carried), {}, arguments, body);
  // With a count that is known beforehand, the results can be planned like any other.
  if (limit.contents() && is_always_true(condition) && is_always_true(draft.step.proceed)) {
    if (const Dim count = max(limit.contents()->front(), 0);
        !provably_at_most(max_symbolic_extent, count)) {
      return add_loop(graph, draft, {.iterations = count, .is_counted = true},
                      {carried, arguments});
    }
  }
  give(*draft.region, std::array{condition_or_true(*draft.region, draft.step.proceed)});
  return add_loop(graph, draft, {.iterations = graph.new_symbol("iterations")},
                  {{limit, condition_or_true(graph, condition)}, carried, arguments});
}

std::vector<Value> for_each(std::vector<Value> sequences, const std::vector<Value>& carried,
                            const std::vector<Value>& arguments, const LoopBody& body) {
  expect(!sequences.empty(), "there is no sequence to loop over");
  Graph& graph = sequences[0].graph();
  const Dim count = size_along(sequences[0], 0);
  std::vector<TensorType> items;
  for (Value& sequence : sequences) {
    Shape shape = sequence.shape();
    shape[resolve_axis(0, sequence.rank())] = count;
    sequence = assume_shape(sequence, shape, "the sequences of a loop must be equally long");
    items.push_back({sequence.element_type(), {shape.begin() + 1, shape.end()}});
  }
  const auto to_the_end = [&](const LoopState& state) {
    LoopStep step = body(state);
    expect(is_always_true(step.proceed), "for_each cannot stop early; use loop");
    return step;
  };
  if (count == 1) {  // As in streaming. The body can then fuse with its surroundings.
    for (Value& sequence : sequences) sequence = squeeze(sequence, {0});
    LoopStep step = to_the_end({graph, dimension(graph, 0), carried, arguments, sequences});
    for (const Value item : step.collected) step.carried.push_back(unsqueeze(item, {0}));
    return step.carried;
  }
  return add_loop(
      graph, draft_body(graph, types_of(carried), items, arguments, to_the_end),
      {.iterations = count, .is_counted = true, .scanned_count = static_cast<int>(items.size())},
      {carried, sequences, arguments});
}

}  // namespace tenon
