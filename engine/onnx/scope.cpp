#include "scope.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "call.hpp"
#include "containers.hpp"
#include "halves.hpp"
#include "stretching.hpp"

namespace tenon::importer {
namespace {

using NodesByOperator = std::map<std::string, std::vector<std::string>>;

bool is_supported(const ModelNode& node) {
  return operator_table().contains(node.operation);
}

void find_unsupported(const ModelGraph& graph, NodesByOperator& found) {
  for (const ModelNode& node : graph.nodes) {
    if (!is_supported(node)) found[node.operation].push_back("'" + node.name + "'");
    for (const ModelGraph* nested : nested_graphs(node)) find_unsupported(*nested, found);
  }
}

[[noreturn]] void report_unsupported(const Model& model) {
  NodesByOperator found;
  find_unsupported(model.graph, found);
  std::string message =
      "the model uses operators that Tenon does not support; export it without them:";
  for (const auto& [operation, nodes] : found) {
    message += fmt::format("{} {}, in node{} {}", operation == found.begin()->first ? "" : ";",
                           operation, nodes.size() == 1 ? "" : "s", fmt::join(nodes, ", "));
  }
  throw GraphError(message);
}

bool takes_containers(const std::string& operation) {
  static const OperatorTable sequence_table = sequence_operators();
  return sequence_table.contains(operation) || operation == "Identity" || operation == "Loop";
}

/// If the operator broadcasts its inputs against each other: how many last axes it leaves out.
std::optional<int> axes_not_broadcast(const std::string& operation) {
  static const std::set<std::string_view> elementwise{
      "Add",        "And",         "BitShift", "BitwiseAnd", "BitwiseOr",
      "BitwiseXor", "Div",         "Equal",    "Greater",    "GreaterOrEqual",
      "Less",       "LessOrEqual", "Max",      "Mean",       "Min",
      "Mod",        "Mul",         "Or",       "Pow",        "PRelu",
      "Sub",        "Sum",         "Where",    "Xor"};
  if (elementwise.contains(operation)) return 0;
  return operation == "MatMul" ? std::optional(2) : std::nullopt;
}

Value remake(Value portable, Graph& graph) {
  if (const Tensor* constant = portable.constant()) return graph.constant(*constant);
  return cast(reshape(dimensions(graph, *portable.contents()), portable.shape()),
              portable.element_type());
}

}  // namespace

Scope::Scope(const Model& model, const Tensors& examples, Graph& graph)
    : model_(model), graph_(graph), assumptions_(graph, examples) {}

Scope::Scope(Scope& outer, Graph& graph) : model_(outer.model_), outer_(&outer), graph_(graph) {
  if (&graph == &outer.graph_) assumptions_ = outer.assumptions_;
}

bool Scope::is_portable(Value value) {
  return value.constant() || value.contents();
}

const std::optional<Tensor>& Scope::assumed(Value value) {
  for (Scope* scope = this; scope; scope = scope->outer_) scope->has_assumed_ = true;
  return assumptions_(value);
}

Value Scope::find(const std::string& name) {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (!outer_) {
    throw GraphError(
        fmt::format("'{}' is not defined: no input, initializer or node gives it", name));
  }
  const Value value = outer_->find(name);
  return values_[name] = &value.graph() == &graph_ ? value : remake(value, graph_);
}

std::vector<Value> Scope::import(const ModelGraph& source, std::span<const Value> inputs) {
  // Checked graph by graph, so that a branch that is never taken may hold anything.
  if (!std::ranges::all_of(source.nodes, is_supported)) report_unsupported(model_);
  expect(opset() > 0,
         "the model names no ONNX opset; if it is a file it may be truncated, and if it is text it "
         "needs a header such as <opset_import: [\"\": 18]>");
  expect(inputs.size() == source.inputs.size(), "its graph must take {} inputs, but takes {}",
         inputs.size(), source.inputs.size());
  const std::vector<const ModelNode*> nodes = sorted_nodes(source);
  std::set<std::string_view> input_names;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    define(source.inputs[k].name, inputs[k]);
    input_names.insert(source.inputs[k].name);
  }
  for (const auto& [name, tensor] : source.initializers) {
    if (input_names.contains(name)) continue;
    const Value weight = graph_.constant(tensor);
    define(name, weight);
    if (!outer_) graph_.label({name, weight, reloader(model_.file, name)});
  }
  for (const ModelNode* node : nodes) import(*node);
  std::vector<Value> outputs;
  outputs.reserve(source.outputs.size());
  for (const Declaration& output : source.outputs) outputs.push_back(find(output.name));
  return outputs;
}

Scope& Scope::scope_for(const ModelNode& node, std::optional<Scope>& own) {
  const std::vector<std::string> names(
      std::from_range, node.inputs | std::views::filter([](auto& name) { return !name.empty(); }));
  std::vector<Value> inputs;
  for (const std::string& name : names) {
    inputs.push_back(find(name));
    expect(!container_of(inputs.back()) || takes_containers(node.operation),
           "its input '{}' must be a tensor, but is a sequence or an optional", name);
  }
  const std::optional<int> kept_axes = axes_not_broadcast(node.operation);
  const std::vector<Value> stretched = kept_axes ? stretch_to_agree(inputs, *kept_axes) : inputs;
  if (stretched == inputs) return *this;
  own.emplace(*this, graph_);
  for (const auto& [name, value] : std::views::zip(names, stretched)) own->define(name, value);
  return *own;
}

void Scope::import(const ModelNode& node) {
  const Graph::Scope origin(graph_, std::vector{node.name});
  try {
    std::optional<Scope> own;
    Call call(node, scope_for(node, own));
    Results results = operator_table().at(node.operation)(call);
    call.check_all_read();
    narrow(node, *this, results);
    for (std::size_t k = 0; k < node.outputs.size(); ++k) {
      if (node.outputs[k].empty()) continue;
      expect(k < results.size(), "its output '{}' is not supported", node.outputs[k]);
      define(node.outputs[k], results[k]);
      if (!outer_ && !container_of(results[k])) graph_.label({node.outputs[k], results[k]});
    }
  } catch (const Error& error) {
    // The graph names the node in the errors of its own rules.
    const std::string message = error.what();
    if (message.starts_with("node '")) throw GraphError(message);
    throw GraphError(fmt::format("node '{}' ({}): {}", node.name, node.operation, message));
  }
}

}  // namespace tenon::importer
