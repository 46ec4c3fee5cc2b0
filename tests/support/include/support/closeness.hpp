#pragma once

#include <catch2/catch_tostring.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>

#include <tenon/tensor.hpp>

namespace tenon::test {

/// A float is close to `expected` within `absolute + relative * |expected|`.
struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-6;
};
inline constexpr Tolerance exactly{0, 0};

/// Says how two tensors differ, or nothing if they are close. Types, shapes, integers and
/// infinities must be equal, and NaN matches only NaN.
std::string difference(const Tensor& actual, const Tensor& expected, Tolerance tolerance = {});
std::string difference(const Tensors& actual, const Tensors& expected, Tolerance tolerance = {});

}  // namespace tenon::test

/// CHECK_CLOSE(actual, expected[, tolerance]), on tensors or on maps of them.
#define CHECK_CLOSE(...) \
  CHECK_THAT(::tenon::test::difference(__VA_ARGS__), ::Catch::Matchers::Equals(""))

template <>
struct Catch::StringMaker<tenon::Tensor> {
  static std::string convert(const tenon::Tensor& tensor) { return format_as(tensor); }
};
