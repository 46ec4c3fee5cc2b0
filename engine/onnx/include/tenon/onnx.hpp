#pragma once

#include <filesystem>
#include <string_view>

#include <tenon/graph.hpp>

namespace tenon {

/// Reads a model: ONNX text if the name ends in .onnxtxt, and binary ONNX otherwise.
///
/// Throws InputError for a file that cannot be read as a model, and GraphError for a model that is
/// ill-formed or that uses operators Tenon lacks, all of which the one message lists by node.
Graph load_onnx(const std::filesystem::path& path);

/// Reads a model from ONNX text.
Graph parse_onnx(std::string_view text);

/// Reads a file that holds one TensorProto, as the .pb files of ONNX's tests do.
Tensor load_onnx_tensor(const std::filesystem::path& path);

}  // namespace tenon
