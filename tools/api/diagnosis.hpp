// The parts of a comparison.
#pragma once

#include <tenon/compare.hpp>

namespace tenon::diagnosis {

// compare.cpp
Program compile_to_check(const Graph& graph, const CompareOptions& options);
bool all_agree(const Tensors& actual, const Tensors& expected, const Tolerance& tolerance);

struct StepChecks {
  std::vector<StepComparison> steps;
  std::optional<Fault> fault{};
  std::optional<int> first_with_nan{};  ///< Of those that make one where the interpreter does not.
  Tensors outputs{};                    ///< The interpreter's, of the optimised graph.
};

/// In steps.cpp. `optimised` is the graph that the program's steps were made from.
StepChecks check_steps(const Graph& optimised, const Program& program, const Tensors& inputs,
                       const Tolerance& tolerance);

/// In rewrites.cpp. The first rewrite after which the interpreter no longer gives `expected`.
std::optional<Fault> find_wrong_rewrite(const Graph& graph, const Tensors& inputs,
                                        const Tensors& expected, const CompareOptions& options);

/// In nan_source.cpp. Follows the NaN in the first output that has one back to where it arose.
std::optional<NanSource> trace_nan(const Graph& graph, const Tensors& inputs);

}  // namespace tenon::diagnosis
