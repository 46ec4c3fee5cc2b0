// Whole models and tensors, as files.
#include <fmt/format.h>

#include <algorithm>

#include <tenon/internal/files.hpp>
#include <tenon/onnx.hpp>
#include <tenon/shape_binder.hpp>

#include "primitives.hpp"
#include "writable.hpp"

namespace tenon {
namespace {

using namespace exporter;
namespace fs = std::filesystem;

Name unused_prefix(const Graph& graph) {
  Names names;
  for (const primitive::Input& input : input_declarations(graph)) names.push_back(input.name);
  for (const Graph::Output& output : graph.outputs()) names.push_back(output.name);
  if (std::ranges::contains(names, ""))
    throw GraphError("in ONNX, no input or output may be nameless");
  Name prefix = "t";
  while (std::ranges::any_of(names, [&](const Name& name) { return name.starts_with(prefix); }))
    prefix += '_';
  return prefix;
}

void write_graph(const Graph& graph, onnx::GraphProto& proto, ModelParts& parts) {
  proto.set_name("tenon");
  Builder emit(proto, parts);
  Names inputs;
  for (const auto& [name, type, default_value] : input_declarations(graph)) {
    declare(*proto.add_input(), inputs.emplace_back(name), type, true);
    if (default_value) parts.constants.emplace_back(name, *default_value);
  }
  const Names results = write_nodes(emit, graph, inputs);
  for (const auto& [result, output] : std::views::zip(results, graph.outputs())) {
    declare(*proto.add_output(), output.name, output.value.type());
    if (result == output.name) continue;
    if (std::ranges::contains(inputs, output.name)) {
      throw GraphError(fmt::format("in ONNX, an input and another output cannot both be named '{}'",
                                   output.name));
    }
    emit.add("Identity", {result}, {output.name});
  }
}

/// Large tensors go to `external`, if that is given.
void write_constants(const ModelParts& parts, onnx::GraphProto& proto, std::ostream* external,
                     const std::string& location) {
  constexpr std::int64_t page = 4096;
  for (const auto& [name, tensor] : parts.constants) {
    onnx::TensorProto& initializer = *proto.add_initializer();
    initializer.set_name(name);
    describe_tensor(tensor, initializer);
    if (!external || tensor.byte_size() < page) {
      initializer.set_raw_data(tensor.bytes());
      continue;
    }
    const std::int64_t offset = round_up(std::int64_t{external->tellp()}, page).value();
    external->seekp(offset) << tensor.bytes();
    initializer.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : {std::pair{"location", location},
                                     {"offset", std::to_string(offset)},
                                     {"length", std::to_string(tensor.byte_size())}}) {
      onnx::StringStringEntryProto& entry = *initializer.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
  }
}

void import_opset(onnx::ModelProto& model, const char* domain, std::int64_t version) {
  onnx::OperatorSetIdProto& opset = *model.add_opset_import();
  opset.set_domain(domain);
  opset.set_version(version);
}

}  // namespace

void save_onnx(const fs::path& path, const Graph& graph) {
  onnx::ModelProto model;
  ModelParts parts{unused_prefix(graph)};
  write_graph(writable(graph), *model.mutable_graph(), parts);
  model.set_producer_name("tenon");
  model.set_ir_version(10);
  import_opset(model, "", parts.operators.contains("BitCast") ? 26 : 21);
  if (parts.has_host_calls) import_opset(model, host_domain, 1);

  // Protobuf stops at 2 GiB.
  constexpr std::int64_t most_inline_bytes = std::int64_t{3} << 29;
  std::int64_t bytes = 0;
  for (const auto& [name, tensor] : parts.constants) bytes += tensor.byte_size();
  if (bytes <= most_inline_bytes) {
    write_constants(parts, *model.mutable_graph(), nullptr, "");
  } else {
    const fs::path weights = fs::path(path) += ".data";
    write_file(weights, [&](std::ostream& file) {
      write_constants(parts, *model.mutable_graph(), &file, weights.filename());
    });
  }
  write_file(path, [&](std::ostream& file) {
    if (!model.SerializeToOstream(&file)) file.setstate(std::ios::failbit);
  });
}

void save_onnx_tensor(const fs::path& path, const Tensor& tensor, const std::string& name) {
  onnx::TensorProto proto;
  proto.set_name(name);
  describe_tensor(tensor, proto);
  proto.set_raw_data(tensor.bytes());
  write_file(path, [&](std::ostream& file) {
    if (!proto.SerializeToOstream(&file)) file.setstate(std::ios::failbit);
  });
}

}  // namespace tenon
