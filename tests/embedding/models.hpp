// Graphs that several tests of embedding use.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <support/random.hpp>
#include <tenon/tenon.hpp>

namespace tenon::test {

using Catch::Matchers::ContainsSubstring;

inline constexpr Tolerance rounding{1e-4, 1e-4};

/// "x" of [n, 64] to "y" of the same, through attention, a norm and a layer.
Graph encoder(std::uint64_t seed = 1);

/// "x" of [n, 8] and "limit" to "y" of [n, 8]: a loop with a condition, around a branch, one of
/// whose sides has a loop with a count.
Graph nested_control_flow();

}  // namespace tenon::test
