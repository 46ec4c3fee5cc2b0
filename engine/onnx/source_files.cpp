#include <set>

#include <tenon/internal/files.hpp>
#include <tenon/internal/onnx_source.hpp>

#include "external_data.hpp"
#include "text.hpp"
#include "wire.hpp"

namespace tenon {
namespace {

/// Gathers the external locations from every place where the reader takes a tensor.
struct Locations {
  std::set<std::string> all;

  void add(const onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") all.insert(entry.value());
    }
  }
  void add(const onnx::AttributeProto& attribute) {
    if (attribute.has_t()) add(attribute.t());
    if (attribute.has_g()) add(attribute.g());
  }
  void add(const onnx::NodeProto& node) { add_each(node.attribute()); }
  void add(const onnx::GraphProto& graph) {
    add_each(graph.initializer());
    add_each(graph.node());
  }
  void add(const onnx::FunctionProto& function) {
    add_each(function.attribute_proto());
    add_each(function.node());
  }
  void add_each(const auto& list) {
    for (const auto& each : list) add(each);
  }
};

}  // namespace

std::vector<std::filesystem::path> onnx_files(const std::filesystem::path& path) {
  std::vector files{path};
  try {
    const onnx::ModelProto model = has_extension(path, ".onnxtxt")
                                       ? importer::parse_text(read_text_file(path))
                                       : importer::parse_outline(Descriptor(path).number());
    Locations locations;
    locations.add(model.graph());
    locations.add_each(model.functions());
    for (const std::string& location : locations.all) {
      const std::filesystem::path file = importer::external_file(path.parent_path(), location);
      std::error_code ignored;
      if (is_regular_file(file, ignored) && file_size(file, ignored) > 0) files.push_back(file);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): loading gives a fuller message.
  }
  return files;
}

}  // namespace tenon
