#pragma once

#include <cstdint>
#include <ranges>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon::test {

/// A graph with several sets of inputs, which give its symbols different sizes.
///
/// Compiled code must match the interpreter on it exactly, although it sums in other orders and
/// fuses multiplications: the generator keeps floats at small whole numbers (or NaN or infinity),
/// and rounds the results of inexact operations away from their rounding boundaries.
struct RandomCase {
  Graph graph;
  std::vector<Tensors> inputs;
};

/// A portable case also avoids what ONNX leaves open, or other runtimes treat in ways of their own:
/// NaN, overflow, division by zero, empty inputs and rare types.
RandomCase random_case(std::uint64_t seed, bool is_portable = false);

/// The seeds to test: TENON_SEEDS of them, or else `usual_count`, from TENON_FIRST_SEED or 0.
std::ranges::iota_view<std::uint64_t, std::uint64_t> chosen_seeds(std::uint64_t usual_count);

}  // namespace tenon::test
