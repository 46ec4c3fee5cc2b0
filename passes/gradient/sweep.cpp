// Walks a graph backwards, and adds up what each node's rule says of its operands.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include <tenon/gradient.hpp>

#include <tenon/rewriter.hpp>

#include "gradient/rules.hpp"

namespace tenon {
namespace {

using derivative::Question;
using derivative::zeros;

/// Sums `x` over the axes along which a value of `shape` was stretched to make it.
Value unbroadcast(Value x, const Shape& shape) {
  const int added = x.rank() - static_cast<int>(shape.size());
  Axes stretched;
  for (const int axis : axes_from(x)) {
    if (x.shape()[axis] != 1 && (axis < added || shape[axis - added] == 1)) {
      stretched.push_back(axis);
    }
  }
  return reshape(sum(x, stretched, true), shape);
}

/// Whether the node takes each element from one operand, and ignores the other.
bool chooses(const primitive::Elementwise& map) {
  return map.operation == ScalarOperation::select || map.operation == ScalarOperation::minimum ||
         map.operation == ScalarOperation::maximum;
}

class Sweep {
 public:
  Sweep(Graph& graph, std::vector<Value> variables)
      : graph_(graph),
        variables_(std::move(variables)),
        node_count_(std::ssize(graph.nodes())),
        states_(graph.value_count()) {
    for (const Value variable : variables_) state(variable).varies = true;
    for (const Node& node : graph.nodes()) {
      if (varying_operands(node).empty()) continue;
      for (const Value value : node.values()) state(value).varies = is_float(value.element_type());
    }
  }

  /// Adds `term` to the gradient with respect to `value`.
  void add(Value value, Value term) {
    Value& total = state(value).gradient;
    term = unbroadcast(term, value.shape());
    total = total ? total + term : term;
  }

  /// Carries all that was added back to the variables.
  std::vector<Value> run() {
    for (auto position = node_count_; position-- > 0;) visit(graph_.nodes()[position]);
    std::vector<Value> gradients;
    for (const Value variable : variables_) {
      const Value total = state(variable).gradient;
      gradients.push_back(total ? total : zeros(variable, variable.shape()));
    }
    return gradients;
  }

 private:
  struct State {
    Value gradient;       ///< Empty for zeros.
    bool varies = false;  ///< Whether it is a float that depends on a variable.
    bool masked = false;  ///< Whether a later choice may ignore some of its elements.
  };

  State& state(Value value) { return states_[value.id()]; }

  std::vector<int> varying_operands(const Node& node) {
    std::vector<int> operands;
    for (int operand = 0; operand < std::ssize(node.operands); ++operand) {
      if (state(node.operands[operand]).varies) operands.push_back(operand);
    }
    return operands;
  }

  void visit(const Node& node) {
    const auto has_gradient = [&](Value value) { return state(value).gradient != Value(); };
    const std::vector<int> operands = varying_operands(node);
    if (operands.empty() || std::ranges::none_of(node.values(), has_gradient)) return;
    const Graph::Scope scope(graph_, node.origins);
    if (node.is<primitive::If>() && !node.has_effects()) return visit_branches(node, operands);
    for (const int operand : operands) {
      const Question question{node, operand, state(node.result()).gradient};
      if (const Value term = answer(question)) add(question.subject(), masked(term, question));
    }
  }

  static Value answer(const Question& question) {
    const Node& node = question.node;
    const auto apply_rule = [&](const auto& primitive) -> Value {
      if constexpr (requires { derivative::rule(primitive, question); }) {
        return derivative::rule(primitive, question);
      } else {
        const auto* call = node.as<primitive::HostCall>();
        throw GraphError(fmt::format(
            "the gradient passes through {}, but {} has no derivative; write that part with "
            "operators, or leave out the variables that feed it",
            describe(node),
            call                         ? fmt::format("the host call '{}'", call->name)
            : node.is<primitive::Loop>() ? "a loop"
                                         : "a branch with effects"));
      }
    };
    return std::visit(apply_rule, node.primitive);
  }

  /// An element that was not chosen has a seed of zero, and may have an infinite slope, as in
  /// `where(x > 0, log(x), 0)`. Their product must be zero, and not NaN.
  Value masked(Value term, const Question& question) {
    const auto* map = question.node.as<primitive::Elementwise>();
    if (!map || !(chooses(*map) || state(question.result()).masked)) return term;
    state(question.subject()).masked = true;
    if (chooses(*map) || term == question.seed) return term;
    const Value ignored = equal(question.seed, 0);
    return where(ignored & is_nan(term), 0, term);
  }

  /// A second branch on the same condition computes the first again, and differentiates it.
  void visit_branches(const Node& node, const std::vector<int>& operands) {
    std::vector<Value> arguments(node.operands.begin() + 1, node.operands.end());
    const std::size_t first_seed = arguments.size();
    std::vector<int> seeded;
    for (const Value result : node.values()) {
      if (!state(result).gradient) continue;
      seeded.push_back(result.index());
      arguments.push_back(state(result).gradient);
    }
    const auto backwards = [&](const Graph& forwards) {
      return [&, region = &forwards](Graph& graph, std::span<const Value> inner) {
        const std::vector<Value> results = inline_region(*region, graph, inner);
        std::vector<Value> variables(operands.size());
        std::ranges::transform(operands, variables.begin(), [&](int k) { return inner[k - 1]; });
        Sweep sweep(graph, variables);
        for (const auto [index, seed] : std::views::zip(seeded, inner.subspan(first_seed))) {
          sweep.add(results[index], reshape(seed, results[index].shape()));
        }
        return sweep.run();
      };
    };
    const auto& choice = *node.as<primitive::If>();
    const std::vector<Value> terms =
        branch(node.operands[0], arguments, backwards(*choice.then_branch),
               backwards(*choice.else_branch));
    for (const auto [operand, term] : std::views::zip(operands, terms)) {
      add(node.operands[operand], term);
    }
  }

  Graph& graph_;
  std::vector<Value> variables_;
  std::ptrdiff_t node_count_;  ///< Before the sweep added any.
  std::vector<State> states_;  ///< By value.
};

void check_differentiable(Value value, Value y, std::string_view role) {
  if (!value) throw GraphError(fmt::format("a gradient's {} is an empty Value", role));
  if (&value.graph() != &y.graph()) {
    throw GraphError(fmt::format("a gradient's {} belongs to another graph", role));
  }
  if (!is_float(value.element_type())) {
    throw GraphError(fmt::format("a gradient's {} must be a float, but {} is {}; cast it first",
                                 role, describe(value.node()), value.type()));
  }
}

}  // namespace

std::vector<Value> gradient(Value y, const std::vector<Value>& variables, Value seed) {
  check_differentiable(y, y, "function");
  for (const Value variable : variables) check_differentiable(variable, y, "variable");
  if (!seed) seed = Operand(1).like(y);
  check_differentiable(seed, y, "seed");

  Sweep sweep(y.graph(), variables);
  sweep.add(y, broadcast(cast(seed, y.element_type()), y.shape()));
  return sweep.run();
}

}  // namespace tenon
