// An ONNX model as plain data, so that only the code that reads files needs protobuf.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <tenon/dim.hpp>

namespace tenon::importer {

struct ModelGraph;

inline constexpr int deepest_nesting = 100;
inline constexpr std::int64_t most_nodes = 1'000'000;

/// In a function's body: stands for the call's attribute of this name.
struct Reference {
  std::string name;
};

/// A kind of attribute that no supported operator takes is held as std::monostate.
using Attribute = std::variant<std::monostate, std::int64_t, float, std::string, Tensor, Extents,
                               std::vector<float>, std::vector<std::string>,
                               std::shared_ptr<const ModelGraph>, Reference>;

struct ModelNode {
  /// The node's own name, or else its operator and first output, as in "Add:sum".
  std::string name;
  /// With its domain in front, unless that is ONNX's own: "Add", "com.microsoft.Gelu".
  std::string operation;
  /// An empty name stands for one that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
};

/// What a model says of an input or an output. Any part may be left unsaid.
struct Declaration {
  std::string name;
  std::optional<ElementType> type;
  std::optional<std::vector<std::optional<Dim>>> shape;
  bool is_sequence = false;  ///< If so, the type and the shape are those of its elements.
  bool is_optional = false;
};

struct ModelGraph {
  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
  std::vector<std::pair<std::string, Tensor>> initializers;
  std::vector<ModelNode> nodes;
};

struct ModelFunction {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, std::optional<Attribute>> attributes{};  ///< With their defaults.
  std::vector<ModelNode> nodes{};
};

/// By the operation that calls each.
using ModelFunctions = std::map<std::string, ModelFunction>;

/// It calls no functions of its own: those have been written out.
struct Model {
  /// The version of ONNX's own operators, or 0 if the model names none.
  std::int64_t opset = 0;
  ModelGraph graph;
  std::filesystem::path file{};  ///< Absolute, or empty if the model came from memory.
};

// reader.cpp. These throw InputError for what is not a model, and GraphError for an ill-formed one.
Model read_model(const std::filesystem::path& path);
/// A function that reads an initializer from `file` again, or none if there is no file.
std::function<Tensor()> reloader(const std::filesystem::path& file, const std::string& name);
/// External weights are sought in `folder`, and refused if there is none.
Model parse_binary_model(std::span<const std::byte> bytes,
                         const std::optional<std::filesystem::path>& folder);
Model parse_text_model(std::string_view text, const std::optional<std::filesystem::path>& folder);
Tensor read_tensor(const std::filesystem::path& path);

// type_codes.cpp
/// The type that a TensorProto.DataType stands for. Throws GraphError if Tenon lacks it.
ElementType element_type(std::int64_t code);
std::int64_t type_code(ElementType type);

// functions.cpp. Throws GraphError for recursion, or beyond the limits above.
void expand_functions(ModelGraph& graph, const ModelFunctions& functions);

// structure.cpp
std::vector<const ModelGraph*> nested_graphs(const ModelNode& node);
/// The names that the graphs nested in `node` take from around it.
std::set<std::string> captured_names(const ModelNode& node);
/// The nodes in an order that puts each after those it reads, and is the file's own if that does.
/// Throws GraphError for a cycle or a name that is defined twice.
std::vector<const ModelNode*> sorted_nodes(const ModelGraph& graph);

}  // namespace tenon::importer
