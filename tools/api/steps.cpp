// Checks each step of a program where it runs, against the interpreter on what the step was given.
#include <algorithm>

#include <tenon/interpreter/stepwise.hpp>
#include <tenon/runtime/trace.hpp>

#include "diagnosis.hpp"

namespace tenon::diagnosis {
namespace {

void keep_worst(std::optional<Difference>& worst, Difference next) {
  const auto badness = [](const Difference& each) {
    return std::pair(!each.agrees(), each.scaled_error());
  };
  if (!worst || badness(next) > badness(*worst)) worst = std::move(next);
}

/// Works out what one step should give, from the values that earlier steps really gave.
class Expectation {
 public:
  Expectation(const std::map<int, Tensor>& given, const ShapeBinder& sizes)
      : given_(given), sizes_(sizes) {}

  Tensor of(Value value) {
    if (const auto found = given_.find(value.id()); found != given_.end()) return found->second;
    const Node& node = value.node();
    if (!computed_.contains(&node)) {
      std::vector<Tensor> operands;
      operands.reserve(node.operands.size());
      for (const Value operand : node.operands) operands.push_back(of(operand));
      computed_[&node] = interpret(node, operands, sizes_);
      rounds_ = rounds_ || label(node.primitive) == "round";
    }
    return computed_.at(&node)[value.index()];
  }

  /// Whether the error is only that a few quantised numbers, which lay near a tie, fell the other
  /// way.
  bool excuses(const Difference& difference, const Tensor& tensor) const {
    return rounds_ && is_integer(tensor.type()) && !difference.wrong_type &&
           difference.largest_absolute.error <= 1 && difference.mismatches <= tensor.size() / 1000;
  }

 private:
  const std::map<int, Tensor>& given_;
  const ShapeBinder& sizes_;
  std::map<const Node*, std::vector<Tensor>> computed_;
  bool rounds_ = false;
};

class StepChecker {
 public:
  StepChecker(const Graph& graph, const Program& program, const Tolerance& tolerance)
      : graph_(graph), program_(program), descriptions_(program.steps()), tolerance_(tolerance) {
    for (const Node& node : graph.nodes()) values_.append_range(node.values());
  }

  StepChecks run(const Tensors& inputs) && {
    const std::vector<Tensor> arranged = arrange_inputs(program_.inputs(), inputs);
    for (const auto& [input, tensor] : std::views::zip(graph_.inputs(), arranged))
      actual_[input.id()] = tensor;
    runtime::trace(program_, inputs, std::bind_front(&StepChecker::check, this));
    checks_.outputs = interpret(graph_, inputs, [&](Value value, const Tensor& expected) {
      for (const auto& [step, tensor] : results_[value.id()])
        keep_worst(checks_.steps[step].total, compare(tensor, expected, tolerance_));
    });
    return std::move(checks_);
  }

 private:
  void check(const runtime::StepTrace& trace, const ShapeBinder& sizes) {
    const int number = static_cast<int>(checks_.steps.size());
    StepComparison& step = checks_.steps.emplace_back(descriptions_[number]);
    const auto blame = [&](Fault::Kind kind) {
      if (!checks_.fault)
        checks_.fault = {.kind = kind, .step = number, .nodes = step.step.origins};
    };
    step.overwritten_step = trace.overwritten_step;
    if (step.overwritten_step) blame(Fault::Kind::overlap);

    Expectation expectation(actual_, sizes);
    for (const auto& [value, tensor] : trace.results) {
      results_[value].emplace_back(number, tensor);
      if (values_[value].node().has_effects() && !actual_.contains(value))
        continue;  // It need not repeat itself.
      const Tensor expected = expectation.of(values_[value]);
      const Difference difference = compare(tensor, expected, tolerance_);
      if (!difference.agrees() && !expectation.excuses(difference, tensor))
        blame(Fault::Kind::kernel);
      if (!checks_.first_with_nan && difference.nan_mismatches > 0) checks_.first_with_nan = number;
      keep_worst(step.own, difference);
    }
    for (const auto& [value, tensor] : trace.results) actual_.try_emplace(value, tensor);
  }

  const Graph& graph_;
  const Program& program_;
  std::vector<StepDescription> descriptions_;
  const Tolerance& tolerance_;
  std::vector<Value> values_;  ///< By id.
  std::map<int, Tensor> actual_;
  /// By value: each step that stores it, and what that stored.
  std::map<int, std::vector<std::pair<int, Tensor>>> results_;
  StepChecks checks_;
};

}  // namespace

StepChecks check_steps(const Graph& optimised, const Program& program, const Tensors& inputs,
                       const Tolerance& tolerance) {
  return StepChecker(optimised, program, tolerance).run(inputs);
}

}  // namespace tenon::diagnosis
