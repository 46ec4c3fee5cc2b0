// What each scalar operation means, on each element type.
#include "scalar_loops.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include <tenon/error.hpp>

namespace tenon::interpreter {
namespace {

using enum ScalarOperation;

template <class Function, class Result, class... Arguments>
void run(std::byte* result, const std::byte* const* operands, std::int64_t count) {
  [&]<std::size_t... k>(std::index_sequence<k...>) {
    [](Result* out, std::int64_t length, const Arguments*... in) {
      for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<Result>(Function{}(in[i]...));
    }(reinterpret_cast<Result*>(result), count, reinterpret_cast<const Arguments*>(operands[k])...);
  }(std::index_sequence_for<Arguments...>{});
}

/// The loop that calls a lambda on elements of `Arguments`, and converts its answers to `Result`.
template <class Result, class... Arguments, class Function>
ScalarLoop loop(Function) {
  return run<Function, Result, Arguments...>;
}

/// Unsigned arithmetic wraps where signed arithmetic would be undefined.
std::uint64_t wrapping(std::integral auto x) {
  return static_cast<std::uint64_t>(x);
}

template <std::integral T>
bool is_minus_one(T x) {
  return std::cmp_equal(x, -1);
}

template <std::integral T>
std::uint64_t integer_power(T base, T exponent) {
  if (std::cmp_less(exponent, 0) && base != 1 && !is_minus_one(base)) return 0;
  // For 1 and -1 only the exponent's parity matters, and that survives wrapping.
  std::uint64_t result = 1;
  for (std::uint64_t square = wrapping(base), rest = wrapping(exponent); rest != 0; rest /= 2) {
    if (rest % 2 == 1) result *= square;
    square *= square;
  }
  return result;
}

/// The lambdas that take doubles compute f32 results in f64, which are then rounded once.
template <std::floating_point T>
ScalarLoop float_loop(ScalarOperation operation) {
  switch (operation) {
    case negate: return loop<T, T>([](T x) { return -x; });
    case absolute: return loop<T, T>([](T x) { return std::abs(x); });
    case add: return loop<T, T, T>([](T x, T y) { return x + y; });
    case subtract: return loop<T, T, T>([](T x, T y) { return x - y; });
    case multiply: return loop<T, T, T>([](T x, T y) { return x * y; });
    case divide: return loop<T, T, T>([](T x, T y) { return x / y; });
    case remainder: return loop<T, T, T>([](T x, T y) { return std::fmod(x, y); });
    case power: return loop<T, T, T>([](double x, double y) { return std::pow(x, y); });
    case minimum: return loop<T, T, T>([](T x, T y) { return x < y || std::isnan(x) ? x : y; });
    case maximum: return loop<T, T, T>([](T x, T y) { return x > y || std::isnan(x) ? x : y; });
    case floor: return loop<T, T>([](T x) { return std::floor(x); });
    case ceil: return loop<T, T>([](T x) { return std::ceil(x); });
    case round: return loop<T, T>([](T x) { return std::nearbyint(x); });
    case sqrt: return loop<T, T>([](T x) { return std::sqrt(x); });
    case exp: return loop<T, T>([](double x) { return std::exp(x); });
    case expm1: return loop<T, T>([](double x) { return std::expm1(x); });
    case log: return loop<T, T>([](double x) { return std::log(x); });
    case log1p: return loop<T, T>([](double x) { return std::log1p(x); });
    case sin: return loop<T, T>([](double x) { return std::sin(x); });
    case cos: return loop<T, T>([](double x) { return std::cos(x); });
    case tanh: return loop<T, T>([](double x) { return std::tanh(x); });
    case erf: return loop<T, T>([](double x) { return std::erf(x); });
    case sigmoid:
      return loop<T, T>([](double x) {
        const double small = std::exp(-std::abs(x));
        return (x < 0 ? small : 1) / (1 + small);
      });
    default: return nullptr;
  }
}

template <std::integral T>
ScalarLoop integer_loop(ScalarOperation operation) {
  static constexpr std::uint64_t width = 8 * sizeof(T);
  switch (operation) {
    case negate: return loop<T, T>([](T x) { return -wrapping(x); });
    case absolute:
      return loop<T, T>([](T x) { return std::cmp_less(x, 0) ? -wrapping(x) : wrapping(x); });
    case add: return loop<T, T, T>([](T x, T y) { return wrapping(x) + wrapping(y); });
    case subtract: return loop<T, T, T>([](T x, T y) { return wrapping(x) - wrapping(y); });
    case multiply: return loop<T, T, T>([](T x, T y) { return wrapping(x) * wrapping(y); });
    case divide:
      return loop<T, T, T>([](T x, T y) -> std::uint64_t {
        if (y == 0) return 0;
        return is_minus_one(y) ? -wrapping(x) : wrapping(x / y);
      });
    case remainder:
      return loop<T, T, T>([](T x, T y) { return y == 0 || is_minus_one(y) ? 0 : x % y; });
    case power: return loop<T, T, T>([](T x, T y) { return integer_power(x, y); });
    case minimum: return loop<T, T, T>([](T x, T y) { return x < y ? x : y; });
    case maximum: return loop<T, T, T>([](T x, T y) { return x > y ? x : y; });
    case bit_and: return loop<T, T, T>([](T x, T y) { return x & y; });
    case bit_or: return loop<T, T, T>([](T x, T y) { return x | y; });
    case bit_xor: return loop<T, T, T>([](T x, T y) { return x ^ y; });
    case bit_not: return loop<T, T>([](T x) { return ~x; });
    case shift_left:
      return loop<T, T, T>([](T x, T y) { return wrapping(y) < width ? wrapping(x) << y : 0; });
    case shift_right:
      return loop<T, T, T>(
          [](T x, T y) { return wrapping(y) < width ? x >> y : x >> (width - 1) >> 1; });
    default: return nullptr;
  }
}

ScalarLoop boolean_loop(ScalarOperation operation) {
  switch (operation) {
    case minimum:
    case bit_and: return loop<bool, bool, bool>([](bool x, bool y) { return x && y; });
    case maximum:
    case bit_or: return loop<bool, bool, bool>([](bool x, bool y) { return x || y; });
    case bit_xor: return loop<bool, bool, bool>([](bool x, bool y) { return x != y; });
    case bit_not: return loop<bool, bool>([](bool x) { return !x; });
    default: return nullptr;
  }
}

template <class T>
ScalarLoop typed_loop(ScalarOperation operation) {
  switch (operation) {
    case select: return loop<T, bool, T, T>([](bool first, T x, T y) { return first ? x : y; });
    case equal: return loop<bool, T, T>([](T x, T y) { return x == y; });
    case less: return loop<bool, T, T>([](T x, T y) { return x < y; });
    case less_equal: return loop<bool, T, T>([](T x, T y) { return x <= y; });
    default: break;
  }
  if constexpr (std::same_as<T, bool>) {
    return boolean_loop(operation);
  } else if constexpr (std::integral<T>) {
    return integer_loop<T>(operation);
  } else if constexpr (std::floating_point<T>) {
    return float_loop<T>(operation);
  } else {
    return nullptr;
  }
}

template <class To, class From>
To convert(From x) {
  if constexpr (is_half(element_type_of<From>)) return convert<To, float>(x);
  if constexpr (std::floating_point<From> && is_integer(element_type_of<To>)) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(x);
}

}  // namespace

ScalarLoop scalar_loop(ScalarOperation operation, ElementType type) {
  const ScalarLoop found = dispatch(type, [&]<class T>(T) { return typed_loop<T>(operation); });
  if (!found) throw InternalError("the interpreter lacks an operation that the graph accepted");
  return found;
}

ScalarLoop cast_loop(ElementType from, ElementType to) {
  return dispatch(from, [&]<class From>(From) {
    return dispatch(
        to, []<class To>(To) { return loop<To, From>([](From x) { return convert<To>(x); }); });
  });
}

}  // namespace tenon::interpreter
