#include <support/closeness.hpp>

#include <fmt/format.h>

#include <cmath>

namespace tenon::test {
namespace {

template <class T>
bool is_close(T actual, T expected, Tolerance tolerance) {
  if constexpr (!std::integral<T>) {
    if (std::isnan(expected)) return std::isnan(actual);
    if (std::isfinite(expected)) {
      return std::abs(double{actual} - expected) <=
             tolerance.absolute + tolerance.relative * std::abs(expected);
    }
  }
  return actual == expected;
}

std::string coordinates(std::int64_t position, const Extents& extents) {
  std::string text;
  for (std::size_t axis = extents.size(); axis-- > 0; position /= extents[axis]) {
    text = fmt::format("{}{}{}", position % extents[axis], text.empty() ? "" : ", ", text);
  }
  return text;
}

}  // namespace

std::string difference(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  if (actual.type() != expected.type() || actual.extents() != expected.extents()) {
    return fmt::format("got {}, expected {}", actual, expected);
  }
  constexpr std::int64_t shown = 4;
  std::int64_t count = 0;
  std::string examples;
  dispatch(actual.type(), [&]<class T>(T) {
    const std::span<const T> got = actual.elements<T>();
    const std::span<const T> wanted = expected.elements<T>();
    for (std::int64_t k = 0; k < actual.size(); ++k) {
      if (is_close(got[k], wanted[k], tolerance) || ++count > shown) continue;
      examples += fmt::format("\n  at [{}] got {}, expected {}", coordinates(k, actual.extents()),
                              got[k], wanted[k]);
    }
  });
  if (count == 0) return {};
  return fmt::format("{} elements of {} differ:{}", count,
                     describe(actual.type(), actual.extents()), examples);
}

std::string difference(const Tensors& actual, const Tensors& expected, Tolerance tolerance) {
  std::string report;
  for (const auto& [name, tensor] : expected) {
    const std::string found =
        actual.contains(name) ? difference(actual.at(name), tensor, tolerance) : "it is missing";
    if (!found.empty()) report += fmt::format("'{}': {}\n", name, found);
  }
  for (const auto& [name, tensor] : actual) {
    if (!expected.contains(name)) report += fmt::format("'{}' was not expected\n", name);
  }
  return report;
}

}  // namespace tenon::test
