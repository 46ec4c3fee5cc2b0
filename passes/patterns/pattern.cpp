#include <tenon/pattern.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <regex>

namespace tenon {
namespace {

using namespace primitive;

/// `number` as a T. Floats round, but an integer type must hold it exactly.
template <class T>
std::optional<T> as_element(double number) {
  if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    if (number != std::floor(number) || number < static_cast<double>(Limits::min()) ||
        number >= static_cast<double>(Limits::max()) + 1) {
      return std::nullopt;
    }
  }
  return static_cast<T>(number);
}

bool is_filled_with(Value value, double number) {
  if (value.node().is<Broadcast>()) value = value.node().operands[0];
  const Tensor* tensor = value.constant();
  return tensor && dispatch(tensor->type(), [&]<class T>(T) {
           const std::optional<T> wanted = as_element<T>(number);
           return wanted && std::ranges::all_of(tensor->elements<T>(),
                                                [&](T element) { return element == *wanted; });
         });
}

/// The node's attributes, with any axes to reduce counted from the end.
Primitive regardless_of_rank(Value value) {
  Primitive primitive = value.node().primitive;
  if (auto* reduce = std::get_if<Reduce>(&primitive)) {
    for (int& axis : reduce->axes) axis -= value.rank();
  }
  return primitive;
}

Pattern pattern_of(Value example) {
  const Node& node = example.node();
  if (const auto* input = node.as<Input>()) return pattern::any(input->name);
  // Not every i64 survives the way through a double.
  if (const Tensor* tensor = example.constant();
      tensor && tensor->size() == 1 && is_float(tensor->type())) {
    return pattern::filled_with(tensor->at<double>(0)).where([](Value value) {
      return product(value.shape()) == 1;
    });
  }
  return pattern::operation(
             std::string(label(node.primitive)),
             node.operands | std::views::transform(pattern_of) | std::ranges::to<std::vector>())
      .where([wanted = regardless_of_rank(example), index = example.index()](Value value) {
        return value.index() == index && regardless_of_rank(value) == wanted;
      });
}

}  // namespace

Pattern Pattern::as(std::string name) const {
  Pattern copy = *this;
  copy.capture = std::move(name);
  return copy;
}

Pattern Pattern::where(Condition condition) const {
  Pattern copy = *this;
  copy.conditions.push_back(std::move(condition));
  return copy;
}

Pattern Pattern::used_once() const {
  Pattern copy = *this;
  copy.has_one_use = true;
  return copy;
}

Pattern Pattern::of(std::vector<Pattern> patterns) const {
  Pattern copy = *this;
  copy.operands = std::move(patterns);
  return copy;
}

Pattern Pattern::with_operand_count(int count) const {
  return where([count](Value value) { return std::ssize(value.node().operands) == count; });
}

Pattern Pattern::with_result_count(int count) const {
  return where([count](Value value) { return std::ssize(value.node().results) == count; });
}

Value Match::operator[](std::string_view capture) const {
  for (const auto& [name, value] : captures) {
    if (name == capture) return value;
  }
  throw InputError(fmt::format("the pattern captures nothing as '{}'", capture));
}

namespace pattern {

Pattern any(std::string capture) {
  return {.capture = std::move(capture), .joins = false};
}

Pattern outside(Pattern condition) {
  condition.joins = false;
  return condition;
}

Pattern operation(std::string label, std::vector<Pattern> operands) {
  return {.operation = std::move(label), .operands = std::move(operands)};
}

Pattern node(std::function<bool(const Node&)> predicate) {
  return Pattern().where(
      [predicate = std::move(predicate)](Value value) { return predicate(value.node()); });
}

Pattern named(std::string name) {
  return node([name = std::move(name)](const Node& candidate) {
    return std::ranges::contains(candidate.origins, name);
  });
}

Pattern named_like(const std::string& expression) try {
  return node([compiled = std::regex(expression)](const Node& candidate) {
    return std::ranges::any_of(candidate.origins, [&](const std::string& origin) {
      return std::regex_match(origin, compiled);
    });
  });
} catch (const std::regex_error& error) {
  throw InputError(fmt::format("'{}' is no regular expression: {}", expression, error.what()));
}

Pattern library_operator(std::string name, std::vector<Pattern> operands) {
  return {.library_operator = std::move(name), .operands = std::move(operands)};
}

Pattern constant(std::string capture) {
  return {.operation = std::string(Constant::label), .capture = std::move(capture)};
}

Pattern filled_with(double number) {
  return Pattern().where([number](Value value) { return is_filled_with(value, number); });
}

Pattern formula(const Graph& example) {
  if (example.outputs().size() != 1) {
    throw InputError(
        fmt::format("a formula needs one output, but this has {}", example.outputs().size()));
  }
  return pattern_of(example.outputs().front().value);
}

Pattern formula(const std::vector<std::string>& names,
                const std::function<Value(std::span<const Value>)>& build) {
  Graph example;
  for (const std::string& name : names) example.input(name, f64, {"size", "size"});
  return pattern_of(build(example.inputs()));
}

}  // namespace pattern
}  // namespace tenon
