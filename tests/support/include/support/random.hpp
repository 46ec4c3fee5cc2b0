#pragma once

#include <cstdint>
#include <random>

#include <tenon/graph.hpp>

namespace tenon::test {

/// A seeded source of test data.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Between `low` and `high`, inclusive.
  std::int64_t integer(std::int64_t low, std::int64_t high);
  bool chance(double probability);
  /// One element of a list that is not empty.
  auto pick(const auto& choices) { return std::data(choices)[integer(0, std::ssize(choices) - 1)]; }

  /// Standard normal floats, integers from -9 (0 if unsigned) to 9, or fair booleans.
  Tensor tensor(ElementType type, Extents extents);
  /// Integers between `low` and `high`, inclusive, as any type.
  Tensor integers(ElementType type, Extents extents, std::int64_t low, std::int64_t high);
  /// As `tensor`, but a `share` of the elements are awkward: zero, the type's extremes and, for
  /// floats, NaN, infinities, subnormals and minus zero.
  Tensor awkward_tensor(ElementType type, Extents extents, double share = 0.2);
  /// A `tensor` for each input of the graph, whose symbols have these values.
  Tensors inputs(const Graph& graph, const Bindings& sizes = {});

 private:
  std::mt19937_64 engine_;
};

}  // namespace tenon::test
