// What the tests of compiled code share.
#pragma once

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include <support/closeness.hpp>
#include <support/random.hpp>
#include <tenon/compile.hpp>
#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>

namespace tenon::test {

/// Rounding in sums of a few thousand terms near 1.
inline constexpr Tolerance rounding{1e-4, 1e-4};

/// Compiles `graph`, checks it against the interpreter on random inputs, and gives the program.
inline Program checked(const Graph& graph, const Bindings& sizes = {},
                       CompileOptions options = {}) {
  options.poison = true;
  const Program program = compile(graph, options);
  const Tensors inputs = Random(1).inputs(graph, sizes);
  CHECK_CLOSE(Context(program).run(inputs), interpret(graph, inputs), rounding);
  return program;
}

/// Weights for sums over `depth` terms, scaled to keep the results near 1.
inline Value weights(Graph& graph, Extents extents, std::int64_t depth = 1) {
  Tensor tensor = Random(graph.nodes().size()).tensor(f32, std::move(extents));
  for (float& element : tensor.elements<float>()) element /= std::sqrt(static_cast<float>(depth));
  return graph.constant(std::move(tensor));
}

inline std::int64_t count_steps(const Program& program, std::string_view backend) {
  return std::ranges::count(program.steps(), backend, &StepDescription::backend);
}

}  // namespace tenon::test
