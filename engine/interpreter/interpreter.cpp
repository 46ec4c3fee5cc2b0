// Runs a graph node by node, and gives symbols their values on the way.
#include <tenon/interpreter/stepwise.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <tenon/internal/float_mode.hpp>

#include "kernels.hpp"

namespace tenon {
namespace interpreter {
namespace {

using namespace primitive;
using Results = std::vector<Tensor>;

Results run_graph(const Graph& graph, std::span<const Tensor> inputs, ShapeBinder sizes,
                  const ValueObserver& observer = {});

bool is_true(const Tensor& condition) {
  return condition.at<bool>(0);
}

/// One overload for each primitive.
class Evaluation {
 public:
  Evaluation(const Node& node, std::span<const Tensor> operands, ShapeBinder& sizes)
      : node_(node), x_(operands), sizes_(sizes) {}

  Results operator()(const Input& input) const {
    throw InternalError(fmt::format("the input '{}' cannot be computed", input.name));
  }
  Results operator()(const Constant& constant) const { return {constant.tensor}; }
  Results operator()(const Iota&) const {
    Tensor result(i64, extents());
    std::ranges::iota(result.elements<std::int64_t>(), 0);
    return {result};
  }
  Results operator()(const Dimensions& dimensions) const {
    return {Tensor::of(dimensions.extents, numbers(dimensions.values))};
  }
  Results operator()(const Elementwise& map) const {
    return {elementwise(map, x_, node_.result().element_type(), extents())};
  }
  Results operator()(const Reshape&) const { return {x_[0].reshaped(extents())}; }
  Results operator()(const Transpose& how) const { return {transpose(x_[0], how.permutation)}; }
  Results operator()(const Broadcast&) const { return {broadcast(x_[0], extents())}; }
  Results operator()(const Slice& how) const {
    return {slice(x_[0], numbers(how.starts), numbers(how.steps), extents())};
  }
  Results operator()(const Pad& how) const {
    return {pad(x_[0], x_[1], numbers(how.before), extents())};
  }
  Results operator()(const Concat& how) const { return {concat(x_, how.axis, extents())}; }
  Results operator()(const Window& how) const {
    return {window(x_[0], how.axis, how.stride.evaluate(sizes_.values()),
                   how.dilation.evaluate(sizes_.values()), extents())};
  }
  Results operator()(const Gather& how) const {
    return naming_node([&] { return gather(x_[0], x_[1], how.axis, extents()); });
  }
  Results operator()(const Scatter& how) const {
    return naming_node([&] { return scatter(x_[0], x_[1], x_[2], how); });
  }
  Results operator()(const Reduce& how) const { return {reduce(x_[0], how, extents())}; }
  Results operator()(const Scan& how) const { return {scan(x_[0], how)}; }
  Results operator()(const MatMul&) const { return {matmul(x_[0], x_[1], extents())}; }
  Results operator()(const Conv& how) const {
    return {conv(x_[0], x_[1], how, sizes_.values(), extents())};
  }

  Results operator()(const If& choice) const {
    const Graph& chosen = is_true(x_[0]) ? *choice.then_branch : *choice.else_branch;
    return bound(run_graph(chosen, x_.subspan(1), sizes_));
  }

  Results operator()(const Loop& loop) const {
    const int carried = loop.carried_count;
    const std::span<const Tensor> given = x_.subspan(loop.first_operand());
    const std::int64_t limit =
        loop.is_counted ? loop.iterations.evaluate(sizes_.values()) : x_[0].at<std::int64_t>(0);
    Results inputs(1);
    inputs.append_range(given);
    std::vector<Results> collected(node_.results.size() - carried);
    std::int64_t iteration = 0;
    for (bool proceed = loop.is_counted || is_true(x_[1]); proceed && iteration < limit;) {
      inputs[0] = Tensor::scalar(iteration++);
      for (int k = carried; k < carried + loop.scanned_count; ++k) {
        const Extents& whole = given[k].extents();
        inputs[k + 1] = gather(given[k], inputs[0], 0, {whole.begin() + 1, whole.end()});
      }
      const Results outputs = run_graph(*loop.body, inputs, sizes_);
      proceed = loop.is_counted || is_true(outputs[0]);
      std::copy_n(outputs.begin() + loop.first_output(), carried, inputs.begin() + 1);
      for (std::size_t k = 0; k < collected.size(); ++k) {
        collected[k].push_back(outputs[loop.first_output() + carried + k]);
      }
    }
    if (!loop.is_counted) sizes_.bind(loop.iterations, iteration, describe(node_));
    Results results(inputs.begin() + 1, inputs.begin() + 1 + carried);
    for (const Results& items : collected) {
      const TensorType& type = node_.results[results.size()].type;
      std::byte* end = results.emplace_back(type.element, numbers(type.shape)).data();
      for (const Tensor& item : items) end = std::copy_n(item.data(), item.byte_size(), end);
    }
    return bound(std::move(results));
  }

  Results operator()(const HostCall& call) const {
    Results results = (*call.function)(x_);
    // The function may have handed back memory that it only borrowed, or will use again.
    for (Tensor& result : results) result = result.clone();
    return bound(std::move(results));
  }

  Results operator()(const Measure& measure) const {
    for (std::int64_t k = 0; k < x_[0].size(); ++k) {
      sizes_.bind(measure.symbols[k], x_[0].at<std::int64_t>(k), describe(node_));
    }
    return {};
  }

 private:
  Extents numbers(std::span<const Dim> dims) const { return evaluate(dims, sizes_.values()); }
  Extents extents() const { return numbers(node_.results[0].type.shape); }

  Results naming_node(const auto& compute) const {
    try {
      return {compute()};
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", describe(node_), error.what()));
    }
  }

  /// Checks results whose shapes only the run could tell, and binds the node's symbols to those.
  Results bound(Results results) const {
    if (results.size() != node_.results.size()) {
      throw InputError(fmt::format("{} gave {} results, but must give {}", describe(node_),
                                   results.size(), node_.results.size()));
    }
    std::vector<std::string> unbound = node_.binds;
    for (std::size_t k = 0; k < results.size(); ++k) {
      sizes_.bind_result("the result of " + describe(node_), node_.results[k].type,
                         view(results[k]), unbound);
      std::erase_if(unbound, [&](const auto& name) { return sizes_.values().contains(name); });
    }
    return results;
  }

  const Node& node_;
  std::span<const Tensor> x_;
  ShapeBinder& sizes_;
};

/// For each value, the position of the last node that needs it. Outputs outlive all nodes.
std::vector<int> last_uses(const Graph& graph) {
  std::vector<int> last(graph.value_count());
  for (const Node& node : graph.nodes()) {
    for (const Value result : node.values()) last[result.id()] = node.position;
    for (const Value operand : node.operands) last[operand.id()] = node.position;
  }
  for (const Graph::Output& output : graph.outputs()) {
    last[output.value.id()] = static_cast<int>(graph.nodes().size());
  }
  return last;
}

Results run_graph(const Graph& graph, std::span<const Tensor> inputs, ShapeBinder sizes,
                  const ValueObserver& observer) {
  std::vector<Tensor> values(graph.value_count());
  std::vector<TensorView> views;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    values[graph.inputs()[k].id()] = inputs[k];
    views.push_back(view(inputs[k]));
    if (observer) observer(graph.inputs()[k], inputs[k]);
  }
  sizes.bind_inputs(input_declarations(graph), views);
  sizes.check(graph.requirements());

  const std::vector<int> last_use = last_uses(graph);
  for (const Node& node : graph.nodes()) {
    if (node.is<Input>()) continue;
    Results operands;
    for (const Value operand : node.operands) operands.push_back(values[operand.id()]);
    std::ranges::move(std::visit(Evaluation(node, operands, sizes), node.primitive),
                      values.begin() + node.first_value_id);
    if (!node.binds.empty()) sizes.check(graph.requirements());
    for (int k = 0; observer && k < std::ssize(node.results); ++k)
      observer(node.result(k), values[node.first_value_id + k]);
    for (const std::vector<Value>& touched : {node.operands, node.values()}) {
      for (const Value value : touched) {
        if (last_use[value.id()] == node.position) values[value.id()] = {};
      }
    }
  }
  Results outputs;
  for (const Graph::Output& output : graph.outputs()) outputs.push_back(values[output.value.id()]);
  return outputs;
}

}  // namespace
}  // namespace interpreter

Tensors interpret(const Graph& graph, const Tensors& inputs) {
  return interpret(graph, inputs, {});
}

Tensors interpret(const Graph& graph, const Tensors& inputs, const ValueObserver& observer) {
  const FloatMode mode;
  const std::vector<Tensor> results = interpreter::run_graph(
      graph, arrange_inputs(input_declarations(graph), inputs), {}, observer);
  Tensors outputs;
  for (std::size_t k = 0; k < results.size(); ++k) {
    outputs.emplace(graph.outputs()[k].name, results[k].clone());
  }
  return outputs;
}

std::vector<Tensor> interpret(const Node& node, std::span<const Tensor> operands) {
  return interpret(node, operands, {});
}

std::vector<Tensor> interpret(const Node& node, std::span<const Tensor> operands,
                              ShapeBinder sizes) {
  const FloatMode mode;
  return std::visit(interpreter::Evaluation(node, operands, sizes), node.primitive);
}

Tensor converted(const Tensor& tensor, ElementType type) {
  Graph graph;
  const primitive::Elementwise cast{ScalarOperation::cast, type};
  return interpret(graph.add(cast, {graph.constant(tensor)}), {&tensor, 1})[0];
}

}  // namespace tenon
