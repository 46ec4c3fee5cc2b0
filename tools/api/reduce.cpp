// Delta debugging: takes out ever shorter runs of nodes, for as long as the engines still differ.
#include <fmt/format.h>

#include <algorithm>

#include <tenon/context.hpp>
#include <tenon/interface.hpp>
#include <tenon/interpreter/stepwise.hpp>
#include <tenon/rewriter.hpp>

#include "diagnosis.hpp"

namespace tenon {
namespace {

/// Positions of nodes, in rising order.
using Selection = std::vector<int>;

/// The others cost nothing, or give symbols their values.
bool is_removable(const Node& node) {
  return !node.operands.empty() && node.binds.empty() && !node.has_effects();
}

bool differs(const TestCase& each, const CompareOptions& options) try {
  const Tensors expected = interpret(each.graph, each.inputs);
  const Tensors actual = Context(diagnosis::compile_to_check(each.graph, options)).run(each.inputs);
  return !diagnosis::all_agree(actual, expected, options.tolerance);
} catch (const Error&) {
  return false;  // That is another fault, or a cut that leaves a size unknown.
}

/// Makes graphs of parts of one.
class Cutter {
 public:
  explicit Cutter(const TestCase& whole) : graph_(whole.graph), tensors_(graph_.value_count()) {
    interpret(graph_, whole.inputs,
              [&](Value value, const Tensor& tensor) { tensors_[value.id()] = tensor; });
    std::set<std::string> taken;
    const auto give = [&](Value value, const std::string& name) {
      if (!names_.contains(value.id()) && taken.insert(name).second) names_[value.id()] = name;
    };
    for (const Value input : graph_.inputs())
      give(input, input.node().as<primitive::Input>()->name);
    for (const auto& [name, value] : graph_.outputs()) give(value, name);
    for (const Graph::Label& label : graph_.labels()) give(label.value, label.name);
    for (const Node& node : graph_.nodes()) {
      for (const Value value : node.values()) {
        for (std::string name = fmt::format("value_{}", value.id()); !names_.contains(value.id());
             name += '_')
          give(value, name);
      }
    }
  }

  /// What the chosen nodes read from the others become inputs, and their last results outputs.
  TestCase cut(const Selection& chosen) const {
    const auto is_chosen = [&](const Node& node) {
      return std::ranges::binary_search(chosen, node.position);
    };
    const auto stays = [&](const Node& node) {
      return is_chosen(node) || !node.binds.empty() || node.has_effects();
    };
    std::vector<bool> is_read(graph_.value_count());
    for (const Node& node : graph_.nodes() | std::views::filter(stays)) {
      for (const Value operand : node.operands) is_read[operand.id()] = true;
    }
    std::vector<Graph::Output> outputs;
    for (const Node& node : graph_.nodes() | std::views::filter(is_chosen)) {
      for (const Value value : node.values()) {
        if (!is_read[value.id()] ||
            std::ranges::contains(graph_.outputs(), value, &Graph::Output::value))
          outputs.push_back({names_.at(value.id()), value});
      }
    }

    TestCase part;
    const auto rule = [&](Rewriter& rewriter, const Node& node) {
      const bool is_input = node.is<primitive::Input>();
      if (!is_input && (stays(node) || (node.operands.empty() && is_read[node.first_value_id]))) {
        rewriter.copy(node);
        return;
      }
      for (const Value value : node.values()) {
        if (!is_read[value.id()] && !stays(node)) continue;
        const std::string& name = names_.at(value.id());
        rewriter.replace(value, rewriter.graph().input(name, value.element_type(), value.shape()));
        part.inputs[name] = tensors_[value.id()];
      }
    };
    part.graph = Rewriter::rewrite(graph_, rule, {.outputs = outputs});
    return part;
  }

 private:
  const Graph& graph_;
  std::vector<Tensor> tensors_;       ///< By value.
  std::map<int, std::string> names_;  ///< By value.
};

TestCase with_fixed_sizes(const TestCase& each) {
  const std::vector<primitive::Input> declared = input_declarations(each.graph);
  ShapeBinder sizes;
  for (const auto& [input, tensor] :
       std::views::zip(declared, arrange_inputs(declared, each.inputs))) {
    for (const auto& [size, extent] : std::views::zip(input.type.shape, tensor.extents())) {
      if (size.as_symbol()) sizes.bind(size, extent, input.name);
    }
  }
  return {with_sizes(each.graph, sizes.values()), each.inputs};
}

TestCase cut_down(TestCase whole, const CompareOptions& options) {
  const Cutter cutter(whole);
  Selection chosen;
  for (const Node& node : whole.graph.nodes() | std::views::filter(is_removable))
    chosen.push_back(node.position);
  std::optional<TestCase> smallest;
  // This drops the inputs that nothing reads.
  if (TestCase all = cutter.cut(chosen); differs(all, options)) smallest = std::move(all);
  for (std::size_t length = (chosen.size() + 1) / 2; length > 0;) {
    const std::size_t before = chosen.size();
    // From the end, since what follows a fault can only hide it.
    for (std::size_t end = before; end > 0; end -= std::min(length, end)) {
      Selection rest = chosen;
      rest.erase(rest.begin() + (end - std::min(length, end)), rest.begin() + end);
      if (TestCase part = cutter.cut(rest); differs(part, options)) {
        chosen = std::move(rest);
        smallest = std::move(part);
      }
    }
    if (length > 1 || chosen.size() == before) length = length == 1 ? 0 : (length + 1) / 2;
  }
  return smallest ? *std::move(smallest) : std::move(whole);
}

/// The case with one node's operand in the place of its result, if it then still differs. Unlike a
/// cut, that makes no new input or output, and so can keep a fault that lies in the arena.
std::optional<TestCase> bypass_one(const TestCase& whole, const CompareOptions& options) {
  for (const Node& skipped : whole.graph.nodes() | std::views::filter(is_removable)) {
    for (const Value operand : skipped.operands) {
      if (skipped.results.size() != 1 || operand.type() != skipped.result().type()) continue;
      const Graph graph = Rewriter::rewrite(whole.graph, [&](Rewriter& rewriter, const Node& node) {
        if (&node == &skipped) return rewriter.replace(node.result(), rewriter[operand]);
        rewriter.copy(node);
      });
      TestCase part{remove_unused_constants(remove_dead_nodes(graph)), whole.inputs};
      if (differs(part, options)) return part;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<TestCase> reduce(const Graph& graph, const Tensors& inputs,
                               const CompareOptions& options) {
  TestCase whole{clone(graph), inputs};
  if (!differs(whole, options)) return std::nullopt;
  if (TestCase fixed = with_fixed_sizes(whole); differs(fixed, options)) whole = std::move(fixed);

  whole = cut_down(std::move(whole), options);
  while (std::optional<TestCase> shorter = bypass_one(whole, options))
    whole = cut_down(*std::move(shorter), options);
  return whole;
}

}  // namespace tenon
