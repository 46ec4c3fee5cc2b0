#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <string>
#include <vector>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>
#include <tenon/passes.hpp>

namespace tenon::test {

using Catch::Matchers::ContainsSubstring;

/// The labels of the nodes in order, with regions in braces: "input constant add".
std::string outline(const Graph& graph);

/// Runs the passes through the runner, and checks that the interpreter then gives the same bits on
/// seeded inputs. The symbol `n` is 3.
Graph run_keeping_values(const Graph& graph, const std::vector<Pass>& passes);
Graph run_keeping_values(const Graph& graph, Graph (*pass)(const Graph&));

/// A host call that gives back its operand, and counts how often it runs.
primitive::HostCall counting_call(const TensorType& type, int& calls, bool has_effects);

}  // namespace tenon::test
