// Writes out the calls of a model's own functions.
#include <algorithm>

#include "call.hpp"

namespace tenon::importer {
namespace {

using Nested = std::shared_ptr<const ModelGraph>;

/// One call of a function: gives the body's values names of their own, and its attributes values.
class Instance {
 public:
  Instance(const ModelNode& call, const ModelFunction& function, std::int64_t number)
      : call_(call), function_(function), suffix_(fmt::format("#{}", number)) {
    expect(call.inputs.size() <= function.inputs.size() &&
               call.outputs.size() <= function.outputs.size(),
           "node '{}': the function {} has only {} inputs and {} outputs", call.name,
           call.operation, function.inputs.size(), function.outputs.size());
    for (const auto& [name, value] : call.attributes) {
      expect(function.attributes.contains(name), "node '{}': the function {} has no attribute '{}'",
             call.name, call.operation, name);
    }
  }

  std::vector<ModelNode> nodes() const {
    std::vector<ModelNode> all = function_.nodes;
    for (ModelNode& node : all) adapt(node);
    // A function may give one value twice, or hand back an input.
    for (const auto& [actual, formal] : std::views::zip(call_.outputs, function_.outputs)) {
      if (!actual.empty()) all.push_back({call_.name, "Identity", {renamed(formal)}, {actual}});
    }
    return all;
  }

 private:
  std::string renamed(const std::string& name) const {
    if (name.empty()) return name;
    const std::size_t place = std::ranges::find(function_.inputs, name) - function_.inputs.begin();
    if (place == function_.inputs.size()) return call_.name + "/" + name + suffix_;
    return place < call_.inputs.size() ? call_.inputs[place] : "";
  }

  Nested adapted(ModelGraph graph) const {
    for (Declaration& input : graph.inputs) input.name = renamed(input.name);
    for (Declaration& output : graph.outputs) output.name = renamed(output.name);
    for (auto& [name, tensor] : graph.initializers) name = renamed(name);
    for (ModelNode& node : graph.nodes) adapt(node);
    return std::make_shared<const ModelGraph>(std::move(graph));
  }

  std::optional<Attribute> adapted(const Attribute& attribute) const {
    if (const auto* graph = std::get_if<Nested>(&attribute)) return adapted(**graph);
    const auto* reference = std::get_if<Reference>(&attribute);
    if (!reference) return attribute;
    if (call_.attributes.contains(reference->name)) return call_.attributes.at(reference->name);
    const auto declared = function_.attributes.find(reference->name);
    return declared == function_.attributes.end() ? std::nullopt : declared->second;
  }

  void adapt(ModelNode& node) const {
    node.name = call_.name + "/" + node.name;
    for (std::string& name : node.inputs) name = renamed(name);
    for (std::string& name : node.outputs) name = renamed(name);
    for (const auto& [name, attribute] : std::exchange(node.attributes, {})) {
      if (std::optional<Attribute> value = adapted(attribute)) node.attributes[name] = *value;
    }
  }

  const ModelNode& call_;
  const ModelFunction& function_;
  std::string suffix_;
};

class Expander {
 public:
  explicit Expander(const ModelFunctions& functions) : functions_(functions) {}

  void expand(ModelGraph& graph) { append(std::exchange(graph.nodes, {}), graph.nodes); }

 private:
  void append(std::vector<ModelNode> nodes, std::vector<ModelNode>& all) {
    expect(++depth_ <= deepest_nesting,
           "the model nests functions and graphs more than {} levels deep", deepest_nesting);
    for (ModelNode& node : nodes) {
      expect(++count_ <= most_nodes,
             "the model has more than {} nodes, with those of its functions", most_nodes);
      const auto function = functions_.find(node.operation);
      // Tenon's own form of an operator that it knows may be faster, or more accurate.
      if (function == functions_.end() || operator_table().contains(node.operation)) {
        expand_graphs(all.emplace_back(std::move(node)));
        continue;
      }
      expect(callers_.insert(&function->second).second,
             "the function {} calls itself; use a Loop to repeat work", node.operation);
      append(Instance(node, function->second, count_).nodes(), all);
      callers_.erase(&function->second);
    }
    --depth_;
  }

  void expand_graphs(ModelNode& node) {
    for (auto& [name, attribute] : node.attributes) {
      auto* nested = std::get_if<Nested>(&attribute);
      if (!nested) continue;
      ModelGraph graph = **nested;
      expand(graph);
      *nested = std::make_shared<const ModelGraph>(std::move(graph));
    }
  }

  const ModelFunctions& functions_;
  std::set<const ModelFunction*> callers_;
  std::int64_t count_ = 0;
  int depth_ = 0;
};

}  // namespace

void expand_functions(ModelGraph& graph, const ModelFunctions& functions) {
  Expander(functions).expand(graph);
}

}  // namespace tenon::importer
