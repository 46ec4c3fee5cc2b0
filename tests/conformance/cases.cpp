#include "cases.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

namespace tenon::test {
namespace {

bool holds_numbers(const onnx::ValueInfoProto& value) {
  using Type = onnx::TensorProto;
  constexpr std::array numbers{Type::BOOL,   Type::INT8,    Type::INT16,  Type::INT32,
                               Type::INT64,  Type::UINT8,   Type::UINT16, Type::UINT32,
                               Type::UINT64, Type::FLOAT16, Type::FLOAT,  Type::DOUBLE};
  return std::ranges::contains(numbers, value.type().tensor_type().elem_type());
}

}  // namespace

std::optional<NodeCase> read_case(const std::filesystem::path& folder) {
  NodeCase found{folder.filename(), folder / "model.onnx", folder / "test_data_set_0"};
  onnx::ModelProto model;
  if (std::ifstream file(found.model, std::ios::binary); !model.ParseFromIstream(&file)) {
    throw std::runtime_error(found.model.string() + " is not a model");
  }
  const onnx::GraphProto& graph = model.graph();
  const auto is_standard = [](const onnx::NodeProto& node) { return node.domain().empty(); };
  if (!std::ranges::all_of(graph.node(), is_standard) ||
      !std::ranges::all_of(graph.input(), holds_numbers) ||
      !std::ranges::all_of(graph.output(), holds_numbers)) {
    return std::nullopt;
  }
  for (const onnx::ValueInfoProto& input : graph.input()) found.inputs.push_back(input.name());
  for (const onnx::ValueInfoProto& output : graph.output()) found.outputs.push_back(output.name());
  return found;
}

}  // namespace tenon::test
