#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>

namespace tenon::test {

using Catch::Matchers::ContainsSubstring;

/// Interprets `formula` on `x`. It must give the same whether the sizes are fixed or symbolic.
Tensor run(const Tensor& x, const std::function<Value(Value)>& formula);

/// The labels of the nodes that `formula` adds for an input of this shape, except constants.
std::string nodes_of(const Shape& shape, const std::function<Value(Value)>& formula);

}  // namespace tenon::test

/// A function of the value `x`, in which `constant` puts a tensor into the graph.
#define FORMULA(...)                                                                               \
  [&](Value x) -> Value {                                                                          \
    [[maybe_unused]] const auto constant = [&](const Tensor& c) { return x.graph().constant(c); }; \
    return __VA_ARGS__;                                                                            \
  }
