// If and Loop.
#include <algorithm>

#include "captures.hpp"
#include "containers.hpp"
#include "scope.hpp"

namespace tenon::importer {
namespace {

using Values = std::vector<Value>;

Values choose_at_run_time(Call& call, Value condition, const Nested& if_true,
                          const Nested& if_false) {
  const Captures captures(call);
  std::optional<Values> patterns;
  const auto body = [&](const Nested& source) {
    return [&](Graph& region, std::span<const Value> arguments) {
      const Values outputs = captures.import(*source, region, {}, arguments);
      if (!patterns) patterns = outputs;
      expect(std::ranges::equal(*patterns, outputs, same_form),
             "its branches must agree in their number of outputs, the lengths of sequences, and "
             "which optionals are empty");
      return tensors_in(outputs);
    };
  };
  const Values results = branch(condition, captures.arguments(), body(if_true), body(if_false));
  return refilled(*patterns, call.graph(), results);
}

Results import_if(Call& call) {
  const Value condition = reshape(call.input(0), {});
  const auto if_true = call.required<Nested>("then_branch");
  const auto if_false = call.required<Nested>("else_branch");
  if (!call.scope().known(condition)) {
    try {
      return choose_at_run_time(call, condition, if_true, if_false);
    } catch (const GraphError&) {
      // The branches may differ in rank, so that the condition decides one, and must be frozen.
      if (!call.scope().assumed(condition)) throw;
    }
  }
  return import_inline(call, call.fixed(condition)[0] != 0 ? *if_true : *if_false);
}

/// Whether all that the body does with a carried sequence is to append to it.
bool only_appends(const ModelGraph& body, std::size_t number) {
  std::string name = body.inputs[2 + number].name;
  const auto reads = [&](const ModelNode& node) {
    return std::ranges::contains(node.inputs, name) || captured_names(node).contains(name);
  };
  for (const ModelNode* node : sorted_nodes(body)) {
    if (!reads(*node)) continue;
    const bool appends = node->operation == "SequenceInsert" && node->inputs.size() == 2;
    if ((!appends && node->operation != "Identity") || node->outputs.size() != 1 ||
        std::ranges::count_if(body.nodes, reads) > 1 ||
        std::ranges::contains(body.outputs, name, &Declaration::name)) {
      return false;
    }
    name = node->outputs[0];
  }
  return name == body.outputs[1 + number].name &&
         std::ranges::count(body.outputs, name, &Declaration::name) == 1;
}

class LoopImport {
 public:
  explicit LoopImport(Call& call)
      : call_(call),
        limit_(call.optional_input(0)),
        condition_(call.optional_input(1)),
        initial_(call.inputs(2)),
        body_(call.required<Nested>("body")),
        captures_(call) {
    expect(body_->inputs.size() == 2 + initial_.size() && body_->outputs.size() > initial_.size(),
           "its body must take an iteration, a condition and {0} carried values, and give a "
           "condition and {0} carried values",
           initial_.size());
    if (!limit_) limit_ = dimension(call.graph(), past_end);
  }

  /// A short loop over sequences is written out, which lets their elements differ in shape.
  std::optional<Values> unrolled() const {
    constexpr std::int64_t most_iterations = 64;
    const auto has_containers = [](const Values& values) { return tensors_in(values) != values; };
    if (!has_containers(initial_) && !has_containers(captures_.values())) return std::nullopt;
    const std::optional<Tensor>& limit = call_.scope().known(reshape(limit_, {}));
    const std::int64_t count = limit ? limit->at<std::int64_t>(0) : 0;
    if (count < 1 || count > most_iterations) return std::nullopt;

    Values state = initial_;
    std::vector<Values> items(body_->outputs.size() - 1 - state.size());
    Value condition = condition_;
    for (std::int64_t iteration = 0; iteration < count; ++iteration) {
      if (condition_ && call_.scope().known(reshape(condition, {})) != Tensor::scalar(true)) {
        return std::nullopt;
      }
      const Values outputs =
          import_inline(call_, *body_, inputs(dimension(call_.graph(), iteration), state));
      condition = outputs[0];
      std::copy_n(outputs.begin() + 1, state.size(), state.begin());
      for (std::size_t k = 0; k < items.size(); ++k) {
        items[k].push_back(outputs[1 + state.size() + k]);
      }
    }
    for (const Values& each : items) {
      state.push_back(stacked(pack(call_.graph(), Container::list, each)));
    }
    return state;
  }

  /// What is only appended to a sequence is collected. Any other sequence is carried as a stack.
  Values as_loop() {
    Graph& graph = call_.graph();
    for (std::size_t k = 0; k < initial_.size(); ++k) {
      const bool appends = is_sequence(initial_[k]) && only_appends(*body_, k);
      if (appends) appended_.push_back(k);
      patterns_.push_back(appends ? pack(graph, Container::list, {}) : as_carried(initial_[k]));
    }
    const Values carried = tensors_in(patterns_);
    const Values tensors = loop(
        limit_, carried, captures_.arguments(), [&](const LoopState& state) { return step(state); },
        condition_);
    Values results = refilled(patterns_, graph, tensors);
    auto collected = tensors.begin() + std::ssize(carried);
    for (const std::size_t k : appended_) results[k] = extended(initial_[k], *collected++);
    results.insert(results.end(), collected, tensors.end());
    return results;
  }

 private:
  static Values inputs(Value iteration, const Values& carried) {
    // The body runs only while the condition holds.
    Values all{iteration, iteration.graph().scalar(boolean, 1)};
    all.append_range(carried);
    return all;
  }

  static Value as_carried(Value value) {
    return is_sequence(value) ? pack(value.graph(), Container::stack, {stacked(value)}) : value;
  }

  /// `batches` has an axis for the iterations, and then one for what each of them appended.
  static Value extended(Value sequence, Value batches) {
    Shape shape(batches.shape().begin() + 1, batches.shape().end());
    shape[0] = shape[0] * batches.shape()[0];
    Values parts{reshape(batches, shape)};
    if (!unpack(sequence).empty()) parts.insert(parts.begin(), stacked(sequence));
    return pack(sequence.graph(), Container::stack, {concat(parts, 0)});
  }

  LoopStep step(const LoopState& state) const {
    const Values outputs = captures_.import(
        *body_, state.graph,
        inputs(state.iteration, refilled(patterns_, state.graph, state.carried)), state.arguments);
    // A loop that is given no condition ignores its body's.
    LoopStep step{.proceed = condition_ ? outputs[0] : Value()};
    for (std::size_t k = 0; k + 1 < outputs.size(); ++k) {
      const Declaration& declared = body_->outputs[k + 1];
      if (k >= initial_.size()) {
        step.collected.push_back(stackable(outputs[k + 1], declared));
      } else if (std::ranges::contains(appended_, k)) {
        step.collected.push_back(stacked(outputs[k + 1]));
      } else {
        const Value next = as_carried(outputs[k + 1]);
        expect(same_form(next, patterns_[k]),
               "'{}' must stay a tensor, a sequence, or an optional that is full or empty as it "
               "was before the loop",
               declared.name);
        step.carried.append_range(tensors_in({&next, 1}));
      }
    }
    return step;
  }

  Call& call_;
  Value limit_;
  Value condition_;
  Values initial_;
  Nested body_;
  Captures captures_;
  Values patterns_;                    ///< The form in which the body takes each carried value.
  std::vector<std::size_t> appended_;  ///< The carried values that `only_appends` holds for.
};

Results import_loop(Call& call) {
  LoopImport import(call);
  if (std::optional<Values> results = import.unrolled()) return *std::move(results);
  return import.as_loop();
}

}  // namespace

OperatorTable control_flow_operators() {
  return {
      {"If", import_if},
      {"Loop", import_loop},
  };
}

}  // namespace tenon::importer
