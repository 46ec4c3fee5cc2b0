// If and Loop. ONNX's nested graphs read outer values by name; regions get them as arguments.
#include "call.hpp"
#include "scope.hpp"

namespace tenon::importer {
namespace {

using Nested = std::shared_ptr<const ModelGraph>;

/// The outer values that a node's graphs read, and cannot make again for themselves.
class Captures {
 public:
  explicit Captures(Call& call) : outer_(call.scope()) {
    for (const std::string& name : captured_names(call.node())) {
      const Value value = outer_.find(name);
      if (Scope::is_portable(value)) continue;
      names_.push_back(name);
      values_.push_back(value);
    }
  }

  const std::vector<Value>& values() const { return values_; }

  /// Imports `source` into a region that has received `values()` as `arguments`.
  std::vector<Value> import(const ModelGraph& source, Graph& region, std::span<const Value> inputs,
                            std::span<const Value> arguments) const {
    Scope inner(outer_, region);
    for (std::size_t k = 0; k < names_.size(); ++k) inner.define(names_[k], arguments[k]);
    return inner.import(source, inputs);
  }

 private:
  Scope& outer_;
  std::vector<std::string> names_;
  std::vector<Value> values_;
};

Results import_if(Call& call) {
  const Value condition = reshape(call.input(0), {});
  const auto if_true = call.required<Nested>("then_branch");
  const auto if_false = call.required<Nested>("else_branch");
  if (const std::optional<Tensor>& known = call.scope().known(condition)) {
    return Scope(call.scope(), call.graph()).import(known->at<bool>(0) ? *if_true : *if_false, {});
  }
  const Captures captures(call);
  const auto body = [&](const Nested& source) {
    return [&](Graph& region, std::span<const Value> arguments) {
      return captures.import(*source, region, {}, arguments);
    };
  };
  return branch(condition, captures.values(), body(if_true), body(if_false));
}

/// Stacked values need one shape for all iterations. Where their own may vary, as after a slice at
/// the iteration's number, the declared sizes stand in.
Value with_declared_sizes(Value item, const Declaration& declared) {
  if (!declared.shape || std::ssize(*declared.shape) != item.rank()) return item;
  Shape shape = item.shape();
  for (int axis = 0; axis < item.rank(); ++axis) {
    const std::optional<Dim>& size = (*declared.shape)[axis];
    if (!shape[axis].is_static() && size && size->is_static()) shape[axis] = *size;
  }
  return assume_shape(item, shape, "a scan output must have its declared shape");
}

Results import_loop(Call& call) {
  const Value given_limit = call.optional_input(0);
  const Value limit = given_limit ? given_limit : dimension(call.graph(), past_end);
  const Value condition = call.optional_input(1);
  const std::vector<Value> carried = call.inputs(2);
  const auto source = call.required<Nested>("body");
  expect(source->outputs.size() > carried.size(),
         "its body must give a condition and {} carried values", carried.size());
  const Captures captures(call);
  const auto body = [&](const LoopState& state) {
    // The body runs only while the condition holds.
    std::vector<Value> inputs{state.iteration, state.graph.scalar(boolean, 1)};
    inputs.append_range(state.carried);
    std::vector<Value> outputs = captures.import(*source, state.graph, inputs, state.arguments);
    for (std::size_t k = 1 + carried.size(); k < outputs.size(); ++k) {
      outputs[k] = with_declared_sizes(outputs[k], source->outputs[k]);
    }
    const auto collected = outputs.begin() + 1 + std::ssize(carried);
    // A loop that is given no condition ignores its body's.
    return LoopStep{{outputs.begin() + 1, collected},
                    {collected, outputs.end()},
                    condition ? outputs[0] : Value()};
  };
  return loop(limit, carried, captures.values(), body, condition);
}

}  // namespace

OperatorTable control_flow_operators() {
  return {
      {"If", import_if},
      {"Loop", import_loop},
  };
}

}  // namespace tenon::importer
