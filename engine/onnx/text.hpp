#pragma once

#include <onnx/onnx_pb.h>

#include <string_view>

namespace tenon::importer {

/// Parses ONNX text, with any line ends. Throws InputError if it is not a model.
onnx::ModelProto parse_text(std::string_view text);

}  // namespace tenon::importer
