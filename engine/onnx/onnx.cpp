// The entry points, and the boundary of a model: its inputs and outputs.
#include <tenon/onnx.hpp>

#include <tenon/internal/float_mode.hpp>
#include <tenon/internal/onnx_source.hpp>
#include <tenon/shape_binder.hpp>

#include "call.hpp"
#include "containers.hpp"
#include "scope.hpp"

namespace tenon {
namespace importer {
namespace {

/// A later opset might change what an operator means.
constexpr std::int64_t newest_opset = 29;

Value add_input(Graph& graph, Declaration input, const std::optional<Tensor>& default_value,
                const Tensors& examples) {
  const auto found = examples.find(input.name);
  if (const auto sample = found != examples.end() ? found->second : default_value) {
    if (!input.type) input.type = sample->type();
    if (!input.shape) input.shape.emplace(sample->rank());
  }
  expect(input.type && input.shape,
         "input '{}' has no declared type or rank; declare them, or supply the input when the "
         "model is loaded",
         input.name);
  Shape shape;
  for (const std::optional<Dim>& size : *input.shape) {
    shape.push_back(size ? *size : Dim(fmt::format("{}.{}", input.name, shape.size())));
  }
  return graph.input(input.name, *input.type, shape, default_value);
}

/// The examples say how long a sequence is, and whether an optional is present.
Value add_container(Graph& graph, Declaration input, const Tensors& examples) {
  if (std::exchange(input.is_optional, false)) {
    std::vector<Value> contents;
    if (examples.contains(input.is_sequence ? input.name + ".0" : input.name)) {
      contents = {input.is_sequence ? add_container(graph, input, examples)
                                    : add_input(graph, input, {}, examples)};
    }
    return pack(graph, Container::optional, contents);
  }
  if (input.shape) {
    // The elements need not agree in a size just because it has a name.
    for (std::optional<Dim>& size : *input.shape) {
      if (size && !size->is_static()) size.reset();
    }
  }
  std::vector<Value> elements;
  const std::string name = input.name;
  while (examples.contains(input.name = fmt::format("{}.{}", name, elements.size()))) {
    elements.push_back(add_input(graph, input, {}, examples));
  }
  expect(!elements.empty(),
         "input '{0}' is a sequence; supply its elements when the model is loaded, as the inputs "
         "'{0}.0', '{0}.1' and so on",
         name);
  return pack(graph, Container::list, elements);
}

void add_output(Graph& graph, const std::string& name, Value value) {
  if (!container_of(value)) return graph.output(name, value);
  const bool is_numbered = container_of(value) == Container::list;
  for (const auto& [number, inner] : std::views::enumerate(unpack(value))) {
    add_output(graph, is_numbered ? fmt::format("{}.{}", name, number) : name, inner);
  }
}

/// Symbolic sizes are not compared: exporters name them freely.
void check_output(const Declaration& output, const TensorType& actual) {
  TensorType declared{output.type.value_or(actual.element), output.shape ? Shape() : actual.shape};
  if (output.shape) {
    for (const std::optional<Dim>& size : *output.shape)
      declared.shape.push_back(size.value_or("?"));
  }
  expect(may_agree(declared, actual),
         "output '{}' is declared as {}, but the graph computes {}; correct the declaration",
         output.name, declared, actual);
}

Graph import(const Model& model, const Tensors& examples, bool* heeds_examples = nullptr) {
  const FloatMode mode;
  expect(model.opset <= newest_opset,
         "the model uses opset {}, but the newest supported is {}; export it for an older one",
         model.opset, newest_opset);
  expect(!model.graph.outputs.empty(), "the model has no outputs");

  Graph graph;
  std::map<std::string_view, std::optional<Tensor>> defaults;
  for (const auto& [name, tensor] : model.graph.initializers) defaults[name] = tensor;
  std::vector<Value> inputs;
  for (const Declaration& input : model.graph.inputs) {
    // A Program keeps its defaults as they are, and must not depend on a mapped file.
    const std::optional<Tensor> default_value = defaults[input.name].transform(&Tensor::clone);
    inputs.push_back(input.is_sequence || input.is_optional
                         ? add_container(graph, input, examples)
                         : add_input(graph, input, default_value, examples));
  }
  Scope scope(model, examples, graph);
  const std::vector<Value> outputs = scope.import(model.graph, inputs);
  const auto is_open = [](const Declaration& input) {
    return !input.type || !input.shape || input.is_sequence || input.is_optional;
  };
  if (heeds_examples)
    *heeds_examples = scope.has_assumed() || std::ranges::any_of(model.graph.inputs, is_open);
  for (const auto& [declared, value] : std::views::zip(model.graph.outputs, outputs)) {
    if (!container_of(value)) check_output(declared, value.type());
    add_output(graph, declared.name, value);
  }
  return graph;
}

}  // namespace

}  // namespace importer

Graph load_onnx(const std::filesystem::path& path) {
  return load_onnx(path, {});
}

Graph load_onnx(const std::filesystem::path& path, const Tensors& examples) {
  bool ignored = false;
  return load_onnx(path, examples, ignored);
}

Graph load_onnx(const std::filesystem::path& path, const Tensors& examples, bool& heeds_examples) {
  importer::Model model = importer::read_model(path);
  model.file = absolute(path);
  return importer::import(model, examples, &heeds_examples);
}

Graph load_onnx_bytes(std::span<const std::byte> bytes, const Tensors& examples,
                      const std::optional<std::filesystem::path>& folder) {
  return importer::import(importer::parse_binary_model(bytes, folder), examples);
}

Graph parse_onnx(std::string_view text, const Tensors& examples) {
  return importer::import(importer::parse_text_model(text, std::nullopt), examples);
}

Tensor load_onnx_tensor(const std::filesystem::path& path) {
  return importer::read_tensor(path);
}

std::vector<std::string> required_onnx_inputs(const std::filesystem::path& path) {
  const importer::ModelGraph graph = importer::read_model(path).graph;
  std::vector<std::string> names;
  for (const importer::Declaration& input : graph.inputs) {
    if (!std::ranges::contains(std::views::keys(graph.initializers), input.name))
      names.push_back(input.name);
  }
  return names;
}

std::vector<std::string> onnx_operators() {
  std::vector<std::string> names;
  for (const auto& [name, function] : importer::operator_table()) names.push_back(name);
  return names;
}

}  // namespace tenon
