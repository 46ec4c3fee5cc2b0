#include <tenon/difference.hpp>

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <utility>

namespace tenon {
namespace {

double default_tolerance(ElementType type) {
  if (!is_float(type)) return 0;
  if (is_half(type)) return type == f16 ? 2e-3 : 2e-2;  // Two units in the last place.
  return type == f32 ? 1e-4 : 1e-10;
}

void check(const Tolerance& tolerance) {
  for (const double bound : {tolerance.relative.value_or(0), tolerance.absolute.value_or(0)}) {
    if (!(bound >= 0)) throw InputError(fmt::format("a tolerance of {} is not 0 or more", bound));
  }
}

Extents coordinates(std::int64_t position, Extents extents) {
  for (std::int64_t& extent : extents | std::views::reverse) {
    position /= std::exchange(extent, position % extent);
  }
  return extents;
}

/// Integers are subtracted as such, since doubles cannot tell large neighbours apart.
template <class T>
double distance(T left, T right) {
  if constexpr (std::integral<T>) {
    const auto [low, high] = std::minmax(left, right);
    return static_cast<double>(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
  } else {
    return std::abs(double{left} - double{right});
  }
}

/// The place of a number among all those of its type, counted from zero.
template <class T>
auto ordinal(T number) {
  if constexpr (std::integral<T>) {
    return number;
  } else {
    using Bits = std::conditional_t<sizeof(T) == 8, std::int64_t,
                                    std::conditional_t<sizeof(T) == 4, std::int32_t, std::int16_t>>;
    const std::int64_t bits = std::bit_cast<Bits>(number);
    return bits < 0 ? std::numeric_limits<Bits>::min() - bits : bits;
  }
}

template <class T>
double largest_finite_magnitude(std::span<const T> elements) {
  double largest = 0;
  for (const T element : elements) {
    if (std::isfinite(element)) largest = std::max(largest, distance(element, T{}));
  }
  return largest;
}

template <class T>
void find_deviations(std::span<const T> actual, std::span<const T> expected, const Extents& extents,
                     Difference& difference) {
  for (std::int64_t position = 0; position < std::ssize(actual); ++position) {
    const T got = actual[position];
    const T wanted = expected[position];
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    const auto deviation = [&](double error) {
      return Deviation{error, coordinates(position, extents), static_cast<double>(got),
                       static_cast<double>(wanted)};
    };
    const double error = distance(got, wanted);
    if (std::isfinite(got) && std::isfinite(wanted)) {
      const double magnitude = distance(wanted, T{});
      if (error > difference.largest_absolute.error) difference.largest_absolute = deviation(error);
      if (magnitude > 0 && error / magnitude > difference.largest_relative.error) {
        difference.largest_relative = deviation(error / magnitude);
      }
      if (const double steps = distance(ordinal(got), ordinal(wanted));
          steps > difference.largest_ulp.error) {
        difference.largest_ulp = deviation(steps);
      }
      const double margin = magnitude > 0 ? difference.relative_tolerance * magnitude : 0;
      if (error <= difference.absolute_tolerance + margin) continue;
    } else {
      ++(std::isnan(got) || std::isnan(wanted) ? difference.nan_mismatches
                                               : difference.infinity_mismatches);
    }
    if (difference.mismatches++ == 0) difference.first_mismatch = deviation(error);
  }
}

}  // namespace

Difference compare(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
  check(tolerance);
  if (type_of(actual) != type_of(expected)) return {.wrong_type = type_of(actual)};
  return dispatch(expected.type(), [&]<class T>(T) {
    const double usual = default_tolerance(expected.type());
    const double scale = largest_finite_magnitude(expected.elements<T>());
    Difference difference{.relative_tolerance = tolerance.relative.value_or(usual),
                          .absolute_tolerance = tolerance.absolute.value_or(usual * scale),
                          .scale = scale};
    find_deviations(actual.elements<T>(), expected.elements<T>(), expected.extents(), difference);
    return difference;
  });
}

double Difference::scaled_error() const {
  if (wrong_type || nan_mismatches + infinity_mismatches > 0) return INFINITY;
  return largest_absolute.error == 0 ? 0 : largest_absolute.error / scale;
}

}  // namespace tenon
