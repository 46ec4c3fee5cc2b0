// How far one tensor is from another.
#pragma once

#include <cstdint>
#include <optional>

#include <tenon/primitives.hpp>

namespace tenon {

/// An element agrees if `|actual - expected| <= absolute + relative * |expected|`. Whatever the
/// tolerance, NaN agrees only with NaN, and an infinity only with itself.
struct Tolerance {
  /// Left out, it is 1e-4 for f32, 1e-10 for f64, two units in the last place for f16 and bf16, and
  /// 0 for integers and booleans.
  std::optional<double> relative{};
  /// Left out, it is the type's default `relative` times the largest finite expected magnitude:
  /// a small element that is the sum of large terms carries their rounding.
  std::optional<double> absolute{};
};

/// How far one element is from where it should be.
struct Deviation {
  double error = 0;
  Extents position{};
  double actual = 0;
  double expected = 0;
};

/// How a tensor differs from the one expected.
struct Difference {
  double relative_tolerance = 0;
  double absolute_tolerance = 0;
  /// The largest finite expected magnitude.
  double scale = 0;

  /// The largest `|actual - expected|` where both are finite. Its error is 0 if none differ.
  Deviation largest_absolute{};
  /// The same over `|expected|`, where that is not zero.
  Deviation largest_relative{};
  /// The same in steps from one number of the type to the next.
  Deviation largest_ulp{};

  /// How many elements disagree.
  std::int64_t mismatches = 0;
  /// How many of those are NaN on one side, and how many of the rest are infinite on one.
  std::int64_t nan_mismatches = 0;
  std::int64_t infinity_mismatches = 0;
  std::optional<Deviation> first_mismatch{};
  /// The actual type, if it or the shape is not the one expected. No elements are compared then.
  std::optional<TensorType> wrong_type{};

  bool agrees() const { return mismatches == 0 && !wrong_type; }
  /// The largest absolute error over the scale. It is infinite for a misplaced NaN or infinity.
  double scaled_error() const;
};

/// Throws InputError if a tolerance is negative or NaN.
Difference compare(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {});

}  // namespace tenon
