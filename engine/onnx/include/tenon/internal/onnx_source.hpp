// What a cache must know of a model's file.
#pragma once

#include <tenon/onnx.hpp>

namespace tenon {

/// The file itself, and those that hold its external weights. It reads no weights, and leaves it to
/// `load_onnx` to say what is wrong with a model.
std::vector<std::filesystem::path> onnx_files(const std::filesystem::path& path);

/// As `load_onnx`, and tells whether other examples could have given another graph.
Graph load_onnx(const std::filesystem::path& path, const Tensors& examples, bool& heeds_examples);

}  // namespace tenon
