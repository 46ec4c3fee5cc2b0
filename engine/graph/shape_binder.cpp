#include <tenon/shape_binder.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tenon {

void ShapeBinder::bind_inputs(std::span<const primitive::Input> inputs,
                              std::span<const TensorView> tensors) {
  for (const auto& [input, tensor] : std::views::zip(inputs, tensors)) {
    if (tensor.extents().size() != input.type.shape.size()) continue;  // Reported below.
    for (const auto& [axis, dim] : std::views::enumerate(input.type.shape)) {
      if (dim.as_symbol() && !values_.contains(*dim.as_symbol())) {
        bind(dim, tensor.extents()[axis], fmt::format("axis {} of input '{}'", axis, input.name));
      }
    }
  }
  for (const auto& [input, tensor] : std::views::zip(inputs, tensors)) {
    check(fmt::format("input '{}'", input.name), input.type, tensor);
  }
}

void ShapeBinder::bind_result(const std::string& source, const TensorType& type,
                              const TensorView& tensor, std::span<const std::string> symbols) {
  for (const auto& [dim, extent] : std::views::zip(type.shape, tensor.extents())) {
    if (dim.as_symbol() && std::ranges::contains(symbols, *dim.as_symbol())) {
      bind(dim, extent, source);
    }
  }
  check(source, type, tensor);
}

void ShapeBinder::bind(const Dim& symbol, std::int64_t value, const std::string& source) {
  const auto [low, high] = symbol.range();
  if (value < low || value > high) {
    throw InputError(
        fmt::format("{} gives the size {}, which is outside {} to {}", source, value, low, high));
  }
  values_[*symbol.as_symbol()] = value;
  sources_[*symbol.as_symbol()] = source;
}

bool ShapeBinder::satisfies(std::span<const Requirement> requirements) const {
  return std::ranges::all_of(requirements, [&](const Requirement& each) {
    const std::optional<std::int64_t> left = each.left.try_evaluate(values_);
    const std::optional<std::int64_t> right = each.right.try_evaluate(values_);
    if (!left || !right) return true;
    return each.relation == Requirement::Relation::equal ? left == right : left <= right;
  });
}

void ShapeBinder::check(std::span<const Requirement> requirements) const {
  for (const Requirement& each : requirements) {
    if (satisfies({&each, 1})) continue;
    const auto& [left, relation, right, context] = each;
    throw InputError(fmt::format("{}, but {} is {} {}{}", context, left.evaluate(values_),
                                 relation == Requirement::Relation::equal ? "not" : "more than",
                                 right.evaluate(values_), explain(std::array{left, right})));
  }
}

void ShapeBinder::check(const std::string& source, const TensorType& type,
                        const TensorView& tensor) const {
  const auto fits = [&](const Dim& dim, std::int64_t extent) {
    return dim.evaluate(values_) == extent;
  };
  const bool same_rank = type.shape.size() == tensor.extents().size();
  const bool same_shape = same_rank && std::ranges::equal(type.shape, tensor.extents(), fits);
  if (same_shape && type.element == tensor.type()) return;
  throw InputError(fmt::format("{} must be {}, but is {}{}", source, type,
                               describe(tensor.type(), tensor.extents()),
                               same_rank && !same_shape ? explain(type.shape) : ""));
}

std::string ShapeBinder::explain(std::span<const Dim> dims) const {
  std::set<std::string> facts;
  for (const Dim& dim : dims) {
    for (const std::string& symbol : dim.symbols()) {
      if (!values_.contains(symbol)) continue;
      facts.insert(
          fmt::format("{} is {}, from {}", symbol, values_.at(symbol), sources_.at(symbol)));
    }
  }
  return facts.empty() ? "" : fmt::format(" ({})", fmt::join(facts, "; "));
}

ShapeBinder bind_sizes(std::span<const primitive::Input> inputs,
                       std::span<const Requirement> requirements, const Bindings& sizes) {
  ShapeBinder binder;
  for (const primitive::Input& input : inputs) {
    for (const Dim& dim : input.type.shape | std::views::filter(&Dim::as_symbol)) {
      const auto found = sizes.find(*dim.as_symbol());
      if (found == sizes.end()) throw InputError(fmt::format("the size of '{}' is needed", dim));
      binder.bind(dim, found->second, "the sizes given");
    }
  }
  for (const std::string& name : std::views::keys(sizes)) {
    if (!binder.values().contains(name))
      throw InputError(fmt::format("no input has a dimension named '{}'", name));
  }
  binder.check(requirements);
  return binder;
}

bool may_agree(const TensorType& left, const TensorType& right) {
  return left.element == right.element &&
         std::ranges::equal(left.shape, right.shape, [](const Dim& a, const Dim& b) {
           return !a.is_static() || !b.is_static() || a == b;
         });
}

std::vector<primitive::Input> input_declarations(const Graph& graph) {
  std::vector<primitive::Input> inputs;
  for (const Value input : graph.inputs()) inputs.push_back(*input.node().as<primitive::Input>());
  return inputs;
}

std::vector<Tensor> arrange_inputs(std::span<const primitive::Input> inputs, const Tensors& given) {
  const auto names = inputs | std::views::transform(&primitive::Input::name);
  for (const auto& [name, tensor] : given) {
    if (!std::ranges::contains(names, name)) {
      throw InputError(fmt::format("there is no input '{}'; the inputs are {}", name, names));
    }
  }
  std::vector<Tensor> tensors;
  for (const primitive::Input& input : inputs) {
    const auto found = given.find(input.name);
    if (found == given.end() && !input.default_value) {
      throw InputError(fmt::format("input '{}' ({}) was not given", input.name, input.type));
    }
    tensors.push_back(found != given.end() ? found->second : *input.default_value);
  }
  return tensors;
}

}  // namespace tenon
