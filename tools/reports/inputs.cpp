#include <tenon/tools/inputs.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>
#include <tenon/shape_binder.hpp>

namespace tenon::tools {
namespace {

using primitive::Input;

/// These two mismatches come from NumPy's default types, and rarely from a wrong file.
bool is_convertible(ElementType from, ElementType to) {
  return (from == f64 && to == f32) || (from == i32 && to == i64);
}

Substitution symbols_of(std::span<const Input> inputs) {
  Substitution symbols;
  for (const Input& input : inputs) {
    for (const Dim& dim : input.type.shape) {
      if (dim.as_symbol()) symbols.emplace(*dim.as_symbol(), dim);
    }
  }
  return symbols;
}

[[noreturn]] void refuse_symbol(const std::string& name, const Substitution& symbols) {
  throw InputError(fmt::format("there is no dimension '{}'; {}", name,
                               symbols.empty()
                                   ? "the model's inputs all have fixed shapes"
                                   : fmt::format("the symbolic dimensions are '{}'",
                                                 fmt::join(std::views::keys(symbols), "', '"))));
}

}  // namespace

void Notes::add(std::string note) {
  if (!std::ranges::contains(all_, note)) all_.push_back(std::move(note));
}

Tensor random_tensor(ElementType type, Extents extents, std::uint64_t seed, std::uint64_t stream) {
  std::seed_seq seeds{seed, seed >> 32, stream};
  std::mt19937_64 engine(seeds);
  Tensor tensor(type, std::move(extents));
  dispatch(type, [&]<class T>(T) {
    if constexpr (!std::integral<T>) {
      std::normal_distribution<std::conditional_t<std::same_as<T, double>, double, float>> normal;
      for (T& element : tensor.elements<T>()) element = normal(engine);
    } else {
      for (T& element : tensor.elements<T>()) element = static_cast<T>(engine() % 2);
    }
  });
  return tensor;
}

void convert_inputs(Tensors& given, std::span<const Input> inputs, Notes& notes) {
  for (const Input& input : inputs) {
    const auto found = given.find(input.name);
    if (found == given.end()) continue;
    Tensor& tensor = found->second;
    if (!is_convertible(tensor.type(), input.type.element)) continue;
    notes.add(fmt::format("input '{}' was converted from {} to {}", input.name, tensor.type(),
                          input.type.element));
    tensor = converted(tensor, input.type.element);
  }
}

Inputs::Inputs(const Graph& graph, Tensors given, Notes& notes)
    : declarations_(input_declarations(graph)),
      requirements_(graph.requirements()),
      given_(std::move(given)),
      notes_(&notes) {}

Inputs::Inputs(const Program& program, Tensors given, Notes& notes)
    : declarations_(std::from_range, program.inputs()),
      requirements_(std::from_range, program.requirements()),
      given_(std::move(given)),
      notes_(&notes) {}

const Tensor* Inputs::known_value(const Input& input) const {
  if (const auto found = given_.find(input.name); found != given_.end()) return &found->second;
  return input.default_value ? &*input.default_value : nullptr;
}

Bindings Inputs::sizes(const Bindings& requested) const {
  const Substitution symbols = symbols_of(declarations_);
  ShapeBinder binder;
  for (const auto& [name, size] : requested) {
    if (!symbols.contains(name)) refuse_symbol(name, symbols);
    binder.bind(symbols.at(name), size, fmt::format("the option {}={}", name, size));
  }
  for (const Input& input : declarations_) {
    const Tensor* tensor = known_value(input);
    if (tensor) binder.bind_inputs({&input, 1}, std::array{view(*tensor)});
  }
  for (const auto& [name, symbol] : symbols) {
    if (binder.values().contains(name)) continue;
    notes_->add(fmt::format("dimension '{0}' was not given, so it is 1; see --dim", name));
    binder.bind(symbol, 1, fmt::format("the lack of --dim {}=N", name));
  }
  binder.check(requirements_);
  return binder.values();
}

std::vector<Bindings> Inputs::sizes(Bindings requested, const std::optional<Sweep>& sweep) const {
  if (!sweep) return {sizes(requested)};
  std::vector<Bindings> all;
  for (const std::int64_t size : sweep->sizes) {
    requested[sweep->symbol] = size;
    all.push_back(sizes(requested));
  }
  return all;
}

Tensors Inputs::tensors(const Bindings& sizes, std::uint64_t seed) const {
  Tensors tensors = given_;
  for (const auto& [number, input] : std::views::enumerate(declarations_)) {
    if (given_.contains(input.name)) continue;
    notes_->add(fmt::format("input '{}' was not given, so it has {}", input.name,
                            input.default_value ? "the model's default" : "seeded random values"));
    tensors[input.name] =
        input.default_value
            ? *input.default_value
            : random_tensor(input.type.element, evaluate(input.type.shape, sizes), seed, number);
  }
  return tensors;
}

}  // namespace tenon::tools
