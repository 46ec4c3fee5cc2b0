#pragma once

#include <cstdint>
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

RandomCase random_case(std::uint64_t seed);

}  // namespace tenon::test
