#include <tenon/operators/control_flow.hpp>

#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {
namespace {

/// Gives `region` more inputs, of the types of the `outer` values.
std::vector<Value> receive(Graph& region, std::span<const Value> outer) {
  std::vector<Value> inner;
  for (const Value value : outer) {
    inner.push_back(region.input(fmt::format("argument{}", region.inputs().size()),
                                 value.element_type(), value.shape()));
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

}  // namespace

std::vector<Value> branch(Value condition, const std::vector<Value>& arguments,
                          const BranchBody& if_true, const BranchBody& if_false) {
  Graph& graph = condition.graph();
  const auto build = [&](const BranchBody& body) {
    const auto region = std::make_shared<Graph>(graph.region());
    give(*region, body(*region, receive(*region, arguments)));
    return region;
  };
  std::vector<Value> operands{reshape(condition, {})};
  operands.append_range(arguments);
  return graph.add(primitive::If{build(if_true), build(if_false)}, operands).values();
}

std::vector<Value> loop(Value limit, const std::vector<Value>& carried,
                        const std::vector<Value>& arguments,
                        const std::function<LoopStep(const LoopState&)>& body, Value condition) {
  Graph& graph = limit.graph();
  const auto region = std::make_shared<Graph>(graph.region());
  const LoopStep step = body({*region, region->input("iteration", i64, {}),
                              receive(*region, carried), receive(*region, arguments)});
  expect(step.carried.size() == carried.size(), "a loop carries {} values, but its body gives {}",
         carried.size(), step.carried.size());
  for (const Value item : step.collected) {
    for (const std::string& symbol : product(item.shape()).symbols()) {
      expect(graph.is_bound(symbol), "a loop cannot stack {}, whose shape may vary", item.type());
    }
  }
  give(*region, std::array{condition_or_true(*region, step.proceed)});
  for (std::size_t k = 0; k < carried.size(); ++k) {
    give(*region, std::array{assume_shape(step.carried[k], carried[k].shape(),
                                          "a value that a loop carries must keep its shape")});
  }
  give(*region, step.collected);

  std::vector<Value> operands{reshape(limit, {}), condition_or_true(graph, condition)};
  operands.append_range(carried);
  operands.append_range(arguments);
  const auto count = static_cast<int>(carried.size());
  return graph.add(primitive::Loop{region, count, graph.new_symbol("iterations")}, operands)
      .values();
}

}  // namespace tenon
