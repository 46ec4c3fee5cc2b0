// From protobuf messages, binary or text, to plain data.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <spanstream>

#include <tenon/internal/files.hpp>
#include <tenon/internal/pages.hpp>

#include "external_data.hpp"
#include "model.hpp"
#include "text.hpp"
#include "wire.hpp"

namespace tenon::importer {
namespace {

namespace fs = std::filesystem;
using onnx::AttributeProto;
using onnx::TensorProto;

static_assert(std::endian::native == std::endian::little, "ONNX stores raw data little-endian");

/// Runs `convert`, and says of its errors what they are about.
auto about(std::string_view kind, const std::string& name, const auto& convert) {
  try {
    return convert();
  } catch (const GraphError& error) {
    throw GraphError(fmt::format("{} '{}': {}", kind, name, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} '{}': {}", kind, name, error.what()));
  }
}

bool is_standard_domain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

std::string operation_name(const std::string& domain, const std::string& type,
                           const std::string& overload) {
  return (is_standard_domain(domain) ? "" : domain + ".") + type +
         (overload.empty() ? "" : ":" + overload);
}

/// The field that holds elements of type T when they are not raw.
template <class T>
const auto& typed_field(const TensorProto& proto) {
  if constexpr (std::same_as<T, float>) {
    return proto.float_data();
  } else if constexpr (std::same_as<T, double>) {
    return proto.double_data();
  } else if constexpr (std::same_as<T, std::int64_t>) {
    return proto.int64_data();
  } else if constexpr (std::same_as<T, std::uint32_t> || std::same_as<T, std::uint64_t>) {
    return proto.uint64_data();
  } else {
    return proto.int32_data();
  }
}

/// Converts messages, and takes the weights out of them rather than copy those.
class Converter {
 public:
  explicit Converter(std::optional<fs::path> folder, RawWeights raw = {})
      : folder_(std::move(folder)), raw_(std::move(raw)) {}

  Tensor tensor(TensorProto& proto) const {
    // A Tensor without memory checks the shape before anything is allocated.
    const Tensor header(element_type(proto.data_type()), {proto.dims().begin(), proto.dims().end()},
                        nullptr);
    Tensor result(header.type(), header.extents(), payload(proto, header));
    if (result.type() == boolean) {
      for (std::byte& flag : std::span(result.data(), result.size())) {
        flag = std::byte{flag != std::byte{}};
      }
    }
    return result;
  }

  Model model(onnx::ModelProto& proto) const {
    Model result{.graph = graph(*proto.mutable_graph())};
    const auto note_opset = [&](const auto& imports) {
      for (const onnx::OperatorSetIdProto& opset : imports) {
        if (is_standard_domain(opset.domain())) result.opset = opset.version();
      }
    };
    // ONNX requires a function's operators to mean the same under the model's opset, if it has one.
    ModelFunctions functions;
    for (onnx::FunctionProto& each : *proto.mutable_functions()) {
      functions[operation_name(each.domain(), each.name(), each.overload())] = function(each);
      note_opset(each.opset_import());
    }
    note_opset(proto.opset_import());
    expand_functions(result.graph, functions);
    // These versions made a model list every weight as an input, so it says nothing by doing so.
    if (proto.ir_version() >= 1 && proto.ir_version() <= 3) {
      std::set<std::string> weights;
      for (const auto& [name, weight] : result.graph.initializers) weights.insert(name);
      std::erase_if(result.graph.inputs,
                    [&](const Declaration& input) { return weights.contains(input.name); });
    }
    return result;
  }

 private:
  std::shared_ptr<std::byte> payload(TensorProto& proto, const Tensor& header) const {
    const auto check = [&](std::int64_t held, std::int64_t needed, std::string_view unit) {
      if (held == needed) return;
      throw GraphError(fmt::format("{} needs {} {}, but holds {}; export it again",
                                   describe(header.type(), header.extents()), needed, unit, held));
    };
    if (proto.data_location() == TensorProto::EXTERNAL) {
      if (!folder_) {
        throw GraphError(
            "it lies in an external file, but the model came from memory; name the file's folder");
      }
      std::map<std::string, std::string> entries;
      for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
      return external_data(*folder_, entries, header);
    }
    if (const auto raw = raw_.find(&proto); raw != raw_.end() && raw->second.bytes > 0) {
      check(raw->second.bytes, header.byte_size(), "bytes");
      return raw->second.data;
    }
    if (!proto.raw_data().empty()) {
      check(std::ssize(proto.raw_data()), header.byte_size(), "bytes");
      const std::shared_ptr<std::string> bytes(proto.release_raw_data());
      return {bytes, reinterpret_cast<std::byte*>(bytes->data())};
    }
    // Halves are listed by their bits.
    return dispatch(is_half(header.type()) ? u16 : header.type(), [&]<class T>(T) {
      check(typed_field<T>(proto).size(), header.size(), "elements");
      std::shared_ptr<std::byte> data = allocate_pages(header.byte_size());
      std::ranges::copy(typed_field<T>(proto), reinterpret_cast<T*>(data.get()));
      return data;
    });
  }

  static std::optional<Dim> size(const onnx::TensorShapeProto::Dimension& dim) {
    if (dim.has_dim_value() && dim.dim_value() >= 0) return dim.dim_value();
    // Exporters write these for "unknown": two axes that bear one need not agree.
    constexpr std::array placeholders{"", "?", "-1", "None"};
    if (std::ranges::contains(placeholders, dim.dim_param())) return std::nullopt;
    return dim.dim_param();
  }

  static Declaration declaration(const onnx::ValueInfoProto& proto) {
    Declaration result{proto.name()};
    const onnx::TypeProto* inner = &proto.type();
    result.is_optional = inner->has_optional_type();
    if (result.is_optional) inner = &inner->optional_type().elem_type();
    result.is_sequence = inner->has_sequence_type();
    if (result.is_sequence) inner = &inner->sequence_type().elem_type();
    if (inner->value_case() == onnx::TypeProto::VALUE_NOT_SET) return result;
    if (!inner->has_tensor_type()) {
      throw GraphError("maps, nested sequences and sparse tensors are not supported");
    }
    const onnx::TypeProto::Tensor& type = inner->tensor_type();
    if (type.elem_type() != TensorProto::UNDEFINED) result.type = element_type(type.elem_type());
    if (type.has_shape()) result.shape.emplace();
    for (const auto& dim : type.shape().dim()) result.shape->push_back(size(dim));
    return result;
  }

  Attribute attribute(AttributeProto& proto) const {
    if (!proto.ref_attr_name().empty()) return Reference{proto.ref_attr_name()};
    switch (proto.type()) {
      case AttributeProto::INT: return proto.i();
      case AttributeProto::FLOAT: return proto.f();
      case AttributeProto::STRING: return proto.s();
      case AttributeProto::TENSOR: return tensor(*proto.mutable_t());
      case AttributeProto::INTS: return Extents(proto.ints().begin(), proto.ints().end());
      case AttributeProto::FLOATS:
        return std::vector<float>(proto.floats().begin(), proto.floats().end());
      case AttributeProto::STRINGS:
        return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
      case AttributeProto::GRAPH: return std::make_shared<ModelGraph>(graph(*proto.mutable_g()));
      default: return {};
    }
  }

  ModelNode node(onnx::NodeProto& proto) const {
    ModelNode result{.name = proto.name(),
                     .operation = operation_name(proto.domain(), proto.op_type(), proto.overload()),
                     .inputs = {proto.input().begin(), proto.input().end()},
                     .outputs = {proto.output().begin(), proto.output().end()}};
    if (result.name.empty()) {
      result.name = proto.op_type() + ":" + (result.outputs.empty() ? "" : result.outputs[0]);
    }
    about("node", result.name, [&] {
      for (AttributeProto& entry : *proto.mutable_attribute()) {
        if (!result.attributes.emplace(entry.name(), attribute(entry)).second) {
          throw GraphError(fmt::format("the attribute '{}' is given twice", entry.name()));
        }
      }
    });
    return result;
  }

  ModelFunction function(onnx::FunctionProto& proto) const {
    ModelFunction result{{proto.input().begin(), proto.input().end()},
                         {proto.output().begin(), proto.output().end()}};
    for (const std::string& name : proto.attribute()) result.attributes[name] = std::nullopt;
    for (AttributeProto& given : *proto.mutable_attribute_proto()) {
      result.attributes[given.name()] = attribute(given);
    }
    for (onnx::NodeProto& entry : *proto.mutable_node()) result.nodes.push_back(node(entry));
    return result;
  }

  ModelGraph graph(onnx::GraphProto& proto) const {
    if (proto.sparse_initializer_size() > 0) {
      throw GraphError("sparse initializers are not supported; export the model with dense ones");
    }
    ModelGraph result;
    for (const onnx::ValueInfoProto& input : proto.input()) {
      result.inputs.push_back(about("input", input.name(), [&] { return declaration(input); }));
    }
    for (const onnx::ValueInfoProto& output : proto.output()) {
      result.outputs.push_back(about("output", output.name(), [&] { return declaration(output); }));
    }
    for (TensorProto& weight : *proto.mutable_initializer()) {
      result.initializers.emplace_back(
          weight.name(), about("initializer", weight.name(), [&] { return tensor(weight); }));
    }
    for (onnx::NodeProto& entry : *proto.mutable_node()) result.nodes.push_back(node(entry));
    return result;
  }

  std::optional<fs::path> folder_;
  RawWeights raw_;
};

/// `source` is what an error calls the stream.
Model parse_stream(std::istream& stream, std::optional<fs::path> folder, std::string_view source) {
  onnx::ModelProto proto;
  RawWeights raw;
  if (!parse_model(stream, proto, raw) || !proto.has_graph()) {
    throw InputError(fmt::format(
        "{} is truncated, damaged or not an ONNX model; download or export it again (ONNX text "
        "needs a name that ends in .onnxtxt)",
        source));
  }
  return Converter(std::move(folder), std::move(raw)).model(proto);
}

}  // namespace

Model read_model(const fs::path& path) {
  if (!has_extension(path, ".onnxtxt")) {
    std::ifstream file = open_file(path);
    return parse_stream(file, path.parent_path(), fmt::format("'{}'", path.string()));
  }
  const std::string text = read_text_file(path);
  try {
    return parse_text_model(text, path.parent_path());
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}': {}", path.string(), error.what()));
  }
}

std::function<Tensor()> reloader(const fs::path& file, const std::string& name) {
  if (file.empty()) return {};
  return [file, name] {
    for (const auto& [each, tensor] : read_model(file).graph.initializers) {
      if (each == name) return tensor.clone();  // It may be mapped.
    }
    throw InputError(fmt::format("'{}' no longer holds '{}'", file.string(), name));
  };
}

Model parse_binary_model(std::span<const std::byte> bytes, const std::optional<fs::path>& folder) {
  std::ispanstream stream(
      std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  return parse_stream(stream, folder, "the buffer");
}

Model parse_text_model(std::string_view text, const std::optional<fs::path>& folder) {
  onnx::ModelProto proto = parse_text(text);
  return Converter(folder).model(proto);
}

Tensor read_tensor(const fs::path& path) {
  TensorProto proto;
  std::ifstream file = open_file(path);
  if (!proto.ParseFromIstream(&file) || proto.data_type() == TensorProto::UNDEFINED) {
    throw InputError(fmt::format(
        "'{}' is truncated, damaged or not an ONNX TensorProto; write it again", path.string()));
  }
  try {
    return Converter(path.parent_path()).tensor(proto);
  } catch (const Error& error) {
    throw InputError(fmt::format("'{}': {}", path.string(), error.what()));
  }
}

}  // namespace tenon::importer
