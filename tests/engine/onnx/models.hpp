#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/onnx.hpp>

namespace tenon::test {

using Catch::Matchers::ContainsSubstring;

/// The ONNX text of a model whose graph is `graph`: its inputs, its outputs and its nodes.
inline std::string model_text(const std::string& graph, int opset = 18) {
  return "<ir_version: 9, opset_import: [\"\": " + std::to_string(opset) + "]>\nmodel " + graph;
}

/// If TENON_CASE_FOLDER is set, writes the text there for the fuzzer to start from.
void offer_as_seed(const std::string& text);

inline Graph load(const std::string& graph, int opset = 18, const Tensors& examples = {}) {
  offer_as_seed(model_text(graph, opset));
  Graph loaded = parse_onnx(model_text(graph, opset), examples);
  verify(loaded);
  return loaded;
}

inline Tensors run(const std::string& graph, const Tensors& inputs, int opset = 18) {
  return interpret(load(graph, opset), inputs);
}

/// The `y` that `nodes` compute from `x`, whose sizes are symbolic unless they are 1.
Tensor compute(const std::string& nodes, const Tensor& x, int opset = 18);

}  // namespace tenon::test
