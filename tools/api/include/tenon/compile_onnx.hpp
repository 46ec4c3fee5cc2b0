#pragma once

#include <filesystem>

#include <tenon/compile.hpp>

namespace tenon {

/// The same as `compile(load_onnx(path, examples), options)`. But where the cache has the program,
/// the model's files are only hashed, which is several times as quick as loading them.
Program compile_onnx(const std::filesystem::path& path, const CompileOptions& options = {},
                     const Tensors& examples = {}, CompileReport* report = nullptr);

}  // namespace tenon
