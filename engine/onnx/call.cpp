#include "call.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "halves.hpp"
#include "scope.hpp"

namespace tenon::importer {
namespace {

Extents elements(const Tensor& tensor) {
  Extents numbers(tensor.size());
  for (std::int64_t k = 0; k < tensor.size(); ++k) numbers[k] = tensor.at<std::int64_t>(k);
  return numbers;
}

std::int64_t checked_length(Value list) {
  expect(!is_float(list.element_type()) && is_static(list.shape()) &&
             product(list.shape()).value() <= std::numeric_limits<std::uint16_t>::max(),
         "sizes and axes must be a short list of integers, of fixed length, but {} was given",
         list.type());
  return product(list.shape()).value();
}

/// Measures the elements of `list` that are not `known`.
Shape filled(const std::vector<std::optional<Dim>>& known, Value list, std::int64_t low) {
  Extents gaps;
  for (std::int64_t k = 0; k < std::ssize(known); ++k) {
    if (!known[k]) gaps.push_back(k);
  }
  Shape measured;
  if (!gaps.empty()) {
    const Value places = list.graph().constant(Tensor::list(gaps));
    measured = measure(gather(flatten(list), places), low);
  }
  Shape all;
  auto next = measured.begin();
  for (const std::optional<Dim>& dim : known) all.push_back(dim ? *dim : *next++);
  return all;
}

}  // namespace

Graph& Call::graph() const {
  return scope_.graph();
}

std::int64_t Call::opset() const {
  return scope_.opset();
}

bool Call::wants_output(std::size_t index) const {
  return index < node_.outputs.size() && !node_.outputs[index].empty();
}

Value Call::input(int index) {
  const Value value = optional_input(index);
  expect(value != Value(), "its input {} is missing", index);
  return value;
}

Value Call::optional_input(int index) {
  if (index >= std::ssize(node_.inputs) || node_.inputs[index].empty()) return {};
  inputs_read_.insert(index);
  return widened(node_, scope_.find(node_.inputs[index]));
}

std::vector<Value> Call::inputs(int first) {
  std::vector<Value> values;
  for (int index = first; index < std::ssize(node_.inputs); ++index) values.push_back(input(index));
  return values;
}

const Attribute* Call::read(std::string_view name) {
  const auto found = node_.attributes.find(name);
  if (found == node_.attributes.end()) return nullptr;
  attributes_read_.insert(found->first);
  return &found->second;
}

std::int64_t Call::integer(std::string_view name, std::int64_t fallback) {
  return find<std::int64_t>(name).value_or(fallback);
}

double Call::real(std::string_view name, double fallback) {
  // In ONNX text, `alpha = 2` makes an integer.
  const Attribute* attribute = read(name);
  if (const auto* whole = std::get_if<std::int64_t>(attribute)) return static_cast<double>(*whole);
  return find<float>(name).value_or(static_cast<float>(fallback));
}

Extents Call::integers(std::string_view name) {
  return find<Extents>(name).value_or(Extents());
}

std::size_t Call::chosen(std::string_view name, std::span<const std::string_view> options) {
  const std::string given = find<std::string>(name).value_or(std::string(options.front()));
  const auto found = std::ranges::find(options, given);
  expect(found != options.end(), "the {} '{}' is not supported; use one of: {}", name, given,
         fmt::join(options, ", "));
  return found - options.begin();
}

std::string Call::choice(std::string_view name, std::initializer_list<std::string_view> options) {
  return std::string(options.begin()[chosen(name, options)]);
}

ElementType Call::type(std::string_view name, ElementType fallback) {
  const auto code = find<std::int64_t>(name);
  return code ? element_type(*code) : fallback;
}

int Call::axis(std::int64_t fallback, int rank) {
  return resolve_axis(integer("axis", fallback), rank);
}

Axes Call::named_axes(Value x) {
  const Shape named = to_shape(integers("axes"));
  return named.empty() ? axes_from(x) : axes(dimensions(graph(), named), x.rank());
}

void Call::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) read(name);
}

Value Call::operand(std::string_view attribute, int since, int index) {
  if (opset() >= since) return optional_input(index);
  const Attribute* given = read(attribute);
  if (!given) return {};
  if (const auto* whole = std::get_if<Extents>(given))
    return graph().constant(Tensor::list(*whole));
  if (const auto* reals = std::get_if<std::vector<float>>(given)) {
    return graph().constant(Tensor::list(*reals));
  }
  if (const auto* whole = std::get_if<std::int64_t>(given)) return dimension(graph(), *whole);
  return graph().scalar(f32, required<float>(attribute));
}

std::vector<std::optional<Dim>> Call::known_sizes(Value sizes) {
  // A shape is usually put together from pieces, of which only some may come from data.
  checked_length(sizes);
  const bool in_pieces = sizes.rank() == 1 && sizes.node().is<primitive::Concat>();
  std::vector<std::optional<Dim>> known;
  for (const Value piece : in_pieces ? sizes.node().operands : std::vector{sizes}) {
    if (piece.contents()) {
      known.append_range(*piece.contents());
    } else if (const std::optional<Tensor>& tensor = scope_.known(piece)) {
      known.append_range(to_shape(elements(*tensor)));
    } else {
      known.resize(known.size() + checked_length(piece));
    }
  }
  return known;
}

Shape Call::sizes(Value sizes, std::int64_t low) {
  return filled(known_sizes(sizes), sizes, low);
}

Dim Call::size(Value size) {
  return sizes(reshape(size, {}))[0];
}

Shape Call::bounds(Value bounds) {
  const std::vector<std::optional<Dim>> known = known_sizes(bounds);
  if (std::ranges::contains(known, false, &std::optional<Dim>::has_value)) {
    bounds = clip(cast(bounds, i64), -max_symbolic_extent - 1, max_symbolic_extent);
  }
  return filled(known, bounds, -max_symbolic_extent - 1);
}

Extents Call::fixed(Value value) {
  if (checked_length(value) == 0) return {};
  if (const std::optional<Tensor>& tensor = scope_.known(value)) return elements(*tensor);
  const std::optional<Tensor>& assumed = scope_.assumed(value);
  expect(assumed.has_value(),
         "an operand that decides an axis or a rank is not known before the run; make it a "
         "constant, or supply the inputs that it comes from when the model is loaded");
  const Extents numbers = elements(*assumed);
  const Shape actual = bounds(value);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    graph().require({actual[k], Requirement::Relation::equal, numbers[k],
                     fmt::format("node '{}': an input that decides an axis or a rank was frozen "
                                 "when the model was loaded, and must keep its value",
                                 node_.name)});
  }
  return numbers;
}

Axes Call::axes(Value value, int rank) {
  Axes axes;
  for (const std::int64_t axis : value ? fixed(value) : Extents()) {
    expect(!std::ranges::contains(axes, resolve_axis(axis, rank)), "axis {} is named twice", axis);
    axes.push_back(resolve_axis(axis, rank));
  }
  return axes;
}

void Call::check_all_read() const {
  for (const auto& [name, attribute] : node_.attributes) {
    expect(attributes_read_.contains(name), "the attribute '{}' is not supported in opset {}", name,
           opset());
  }
  for (int index = 0; index < std::ssize(node_.inputs); ++index) {
    expect(node_.inputs[index].empty() || inputs_read_.contains(index),
           "it takes no input {} ('{}') in opset {}", index, node_.inputs[index], opset());
  }
}

Operator unary(Value (*function)(Value)) {
  return [=](Call& call) { return function(call.input(0)); };
}

}  // namespace tenon::importer
