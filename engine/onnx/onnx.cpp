// The entry points, and the boundary of a model: its inputs and outputs.
#include <tenon/onnx.hpp>

#include "call.hpp"
#include "files.hpp"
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

/// Symbolic sizes are not compared: exporters name them freely.
void check_output(const Declaration& output, const TensorType& actual) {
  TensorType declared{output.type.value_or(actual.element), output.shape ? Shape() : actual.shape};
  if (output.shape) {
    for (const std::optional<Dim>& size : *output.shape)
      declared.shape.push_back(size.value_or("?"));
  }
  const auto may_agree = [](const Dim& left, const Dim& right) {
    return !left.is_static() || !right.is_static() || left == right;
  };
  expect(declared.element == actual.element &&
             std::ranges::equal(declared.shape, actual.shape, may_agree),
         "output '{}' is declared as {}, but the graph computes {}; correct the declaration",
         output.name, declared, actual);
}

Graph import(const Model& model, const Tensors& examples) {
  expect(model.opset <= newest_opset,
         "the model uses opset {}, but the newest supported is {}; export it for an older one",
         model.opset, newest_opset);
  expect(!model.graph.outputs.empty(), "the model has no outputs");

  Graph graph;
  std::map<std::string_view, std::optional<Tensor>> defaults;
  for (const auto& [name, tensor] : model.graph.initializers) defaults[name] = tensor;
  for (const Declaration& input : model.graph.inputs) {
    add_input(graph, input, defaults[input.name], examples);
  }
  const std::vector<Value> outputs =
      Scope(model, examples, graph).import(model.graph, graph.inputs());
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    check_output(model.graph.outputs[k], outputs[k].type());
    graph.output(model.graph.outputs[k].name, outputs[k]);
  }
  return graph;
}

Model read_model(const std::filesystem::path& path) {
  if (path.extension() != ".onnxtxt") return read_binary_model(path);
  const std::string text = read_text_file(path);
  try {
    return parse_text_model(text, path.parent_path());
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}': {}", path.string(), error.what()));
  }
}

}  // namespace

std::function<Tensor()> reloader(const std::filesystem::path& file, const std::string& name) {
  if (file.empty()) return {};
  return [file, name] {
    for (const auto& [each, tensor] : read_model(file).graph.initializers) {
      if (each == name) return tensor;
    }
    throw InputError(fmt::format("'{}' no longer holds '{}'", file.string(), name));
  };
}

}  // namespace importer

Graph load_onnx(const std::filesystem::path& path) {
  return load_onnx(path, {});
}

Graph load_onnx(const std::filesystem::path& path, const Tensors& examples) {
  importer::Model model = importer::read_model(path);
  model.file = absolute(path);
  return importer::import(model, examples);
}

Graph parse_onnx(std::string_view text, const Tensors& examples) {
  return importer::import(importer::parse_text_model(text, {}), examples);
}

Tensor load_onnx_tensor(const std::filesystem::path& path) {
  return importer::read_tensor(path);
}

std::vector<std::string> onnx_operators() {
  std::vector<std::string> names;
  for (const auto& [name, function] : importer::operator_table()) names.push_back(name);
  return names;
}

}  // namespace tenon
