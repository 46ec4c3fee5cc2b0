#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tenon/compile.hpp>

namespace tenon {

/// An element agrees if `|actual - expected| <= absolute + relative * |expected|`. Whatever the
/// tolerance, NaN agrees only with NaN, and an infinity only with itself.
struct Tolerance {
  /// Left out, it is 1e-4 for f32, 1e-10 for f64, and 0 for integers and booleans.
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

  /// How many elements disagree.
  std::int64_t mismatches = 0;
  /// How many of those do so because one side is NaN or infinite.
  std::int64_t non_finite_mismatches = 0;
  std::optional<Deviation> first_mismatch{};

  bool agrees() const { return mismatches == 0; }
};

/// Throws InputError if the types or the extents differ, or if a tolerance is negative or NaN.
Difference compare(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {});

struct CompareOptions {
  CompileOptions compile{};
  Tolerance tolerance{};
};

struct OutputComparison : Difference {
  std::string name;
  TensorType type;
};

/// Compiled code, held against the interpreter.
struct Comparison {
  std::vector<OutputComparison> outputs;  ///< In the graph's order.
  std::chrono::duration<double> compile_time{};
  /// Each is the fastest of a few calls that allocate their outputs.
  std::chrono::duration<double> jit_time{};
  std::chrono::duration<double> interpreter_time{};

  bool agrees() const;
};

/// Compiles the graph, and runs both the program and the interpreter on `inputs`. The first run of
/// each is compared; more follow for the times, so any effects happen several times.
Comparison compare(const Graph& graph, const Tensors& inputs, const CompareOptions& options = {});

}  // namespace tenon
