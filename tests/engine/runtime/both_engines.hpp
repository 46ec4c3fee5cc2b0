#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/compile.hpp>
#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/onnx.hpp>

namespace tenon::test {

using Catch::Matchers::ContainsSubstring;

/// A graph and its compiled form, which each run checks against each other.
class BothEngines {
 public:
  explicit BothEngines(Graph graph)
      : graph_(std::move(graph)),
        plain_(compile(graph_)),
        poisoned_(compile(graph_, {.poison = true})) {}
  /// From the ONNX text of a graph: its inputs, its outputs and its nodes.
  explicit BothEngines(const std::string& text, int opset = 18, const Tensors& examples = {})
      : BothEngines(parse_onnx(
            "<ir_version: 9, opset_import: [\"\": " + std::to_string(opset) + "]> model " + text,
            examples)) {}

  const Graph& graph() const { return graph_; }

  Tensors operator()(const Tensors& inputs) {
    constexpr Tolerance rounding{1e-4, 1e-5};
    Tensors outputs = plain_.run(inputs);
    CHECK_CLOSE(outputs, interpret(graph_, inputs), rounding);
    CHECK_CLOSE(poisoned_.run(inputs), outputs, exactly);
    return outputs;
  }

 private:
  Graph graph_;
  Context plain_;
  Context poisoned_;
};

}  // namespace tenon::test
