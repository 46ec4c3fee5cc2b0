#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tenon/machine/object_code.hpp>
#include <tenon/scalar_operation.hpp>

namespace tenon::jit::testing {

inline constexpr std::array instruction_sets{InstructionSet::native, InstructionSet::avx2,
                                             InstructionSet::baseline};
inline constexpr std::array element_types{boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64};

/// A loop that applies one operation to arrays.
struct Loop {
  ScalarOperation operation;
  ElementType from;
  ElementType to = is_comparison(operation) ? boolean : from;
  int lanes = 16;  ///< 1 for scalars.
  int batch = 2;
  std::optional<double> constant;  ///< If set, stands for the last operand.
};

std::string describe(const Loop& loop);
std::string loop_assembly(const Loop& loop, InstructionSet instructions);

/// The bytes of an array of any element type.
using Bytes = std::vector<std::byte>;

/// Loops, compiled together and linked.
class CompiledLoops {
 public:
  CompiledLoops(std::vector<Loop> loops, InstructionSet instructions);

  /// Runs the loop at `index` on arrays of equal length.
  [[nodiscard]] Bytes run(std::size_t index, std::vector<Bytes> operands) const;

 private:
  std::vector<Loop> loops_;
  LinkedCode code_;
};

/// Holds a T in a vector, which does not store `bool` as bytes.
template <class T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <class T>
Bytes to_bytes(const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

template <class T>
std::vector<T> from_bytes(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

/// The values of T where operations change their behaviour, with their neighbours.
template <class T>
std::vector<Stored<T>> edge_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<Stored<T>> values{0, 1};
  if constexpr (std::floating_point<T>) {
    values.push_back(Limits::quiet_NaN());
    for (const T value : std::initializer_list<T>{0,
                                                  Limits::denorm_min(),
                                                  Limits::min(),
                                                  0.1,
                                                  0.5,
                                                  1,
                                                  1.5,
                                                  2,
                                                  2.5,
                                                  3,
                                                  7,
                                                  128,
                                                  256,
                                                  0x1p15,
                                                  0x1p16,
                                                  0x1p20,
                                                  0x1p23,
                                                  0x1p24,
                                                  0x1p31,
                                                  0x1p32,
                                                  0x1p52,
                                                  0x1p53,
                                                  0x1p63,
                                                  0x1p64,
                                                  1e30,
                                                  Limits::max()}) {
      for (const T near :
           {std::nextafter(value, T{0}), value, std::nextafter(value, Limits::infinity())}) {
        values.insert(values.end(), {near, -near});
      }
    }
  } else if constexpr (!std::same_as<T, bool>) {
    for (const std::uint64_t value : std::initializer_list<std::uint64_t>{
             1, 4, 8, 16, 32, 64, 100, 12345, 1 << 24, 0x9e3779b97f4a7c15, Limits::max() / 3,
             Limits::max()}) {
      for (const std::uint64_t near : {value - 1, value, value + 1}) {
        values.insert(values.end(), {static_cast<T>(near), static_cast<T>(-near)});
      }
    }
  }
  return values;
}

/// Two arrays that together hold every pair of `values`.
template <class T>
std::array<std::vector<T>, 2> all_pairs(const std::vector<T>& values) {
  std::array<std::vector<T>, 2> pairs;
  for (const T first : values) {
    pairs[0].insert(pairs[0].end(), values.size(), first);
    pairs[1].insert(pairs[1].end(), values.begin(), values.end());
  }
  return pairs;
}

/// Equality under which NaN equals NaN.
template <class T>
bool same(T a, T b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

}  // namespace tenon::jit::testing
