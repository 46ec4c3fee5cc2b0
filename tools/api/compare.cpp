#include <tenon/compare.hpp>

#include <fmt/format.h>

#include <cmath>

#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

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
      const double margin = magnitude > 0 ? difference.relative_tolerance * magnitude : 0;
      if (error <= difference.absolute_tolerance + margin) continue;
    } else {
      ++difference.non_finite_mismatches;
    }
    if (difference.mismatches++ == 0) difference.first_mismatch = deviation(error);
  }
}

/// Gives the first call's outputs. Calls again, for a short while, to find the time when warm.
Tensors run_timed(const std::function<Tensors()>& run, int fewest_calls, Seconds& fastest) {
  constexpr int most_calls = 20;
  const auto deadline = Clock::now() + std::chrono::milliseconds(50);
  Tensors first;
  fastest = Seconds::max();
  for (int call = 0; call < fewest_calls || (call < most_calls && Clock::now() < deadline);
       ++call) {
    const auto start = Clock::now();
    Tensors outputs = run();
    fastest = std::min<Seconds>(fastest, Clock::now() - start);
    if (call == 0) first = std::move(outputs);
  }
  return first;
}

}  // namespace

Difference compare(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance) {
  check(tolerance);
  if (type_of(actual) != type_of(expected)) {
    throw InputError(fmt::format("{} was expected, not {}", type_of(expected), type_of(actual)));
  }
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

bool Comparison::agrees() const {
  return std::ranges::all_of(outputs, &Difference::agrees);
}

Comparison compare(const Graph& graph, const Tensors& inputs, const CompareOptions& options) {
  check(options.tolerance);
  Comparison comparison;
  const auto start = Clock::now();
  Context context(compile(graph, options.compile));
  comparison.compile_time = Clock::now() - start;

  // A program's first call also lays out its arena, so one call would not do.
  const Tensors actual = run_timed([&] { return context.run(inputs); }, 2, comparison.jit_time);
  const Tensors expected =
      run_timed([&] { return interpret(graph, inputs); }, 1, comparison.interpreter_time);

  for (const auto& [name, value] : graph.outputs()) {
    const Tensor& wanted = expected.at(name);
    try {
      comparison.outputs.push_back(
          {compare(actual.at(name), wanted, options.tolerance), name, type_of(wanted)});
    } catch (const InputError& error) {
      throw Error(
          fmt::format("compiled code and the interpreter give output '{}' different "
                      "shapes: {}",
                      name, error.what()));
    }
  }
  return comparison;
}

}  // namespace tenon
