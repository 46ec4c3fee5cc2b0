// Lets Catch2 show the graph's types in its failures.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <tenon/graph.hpp>

template <>
struct Catch::StringMaker<tenon::Dim> {
  static std::string convert(const tenon::Dim& dim) { return format_as(dim); }
};
