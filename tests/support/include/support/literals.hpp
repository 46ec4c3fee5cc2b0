// Short spellings for the small tensors of tests.
#pragma once

#include <initializer_list>
#include <limits>
#include <numeric>

#include <tenon/tensor.hpp>

namespace tenon::test {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

template <Element T>
Tensor vector_of(std::initializer_list<T> elements) {
  return Tensor::of({std::ssize(elements)}, elements);
}

inline Tensor floats(std::initializer_list<float> elements) {
  return vector_of(elements);
}
inline Tensor floats(Extents extents, std::initializer_list<float> elements) {
  return Tensor::of(std::move(extents), elements);
}
inline Tensor longs(std::initializer_list<std::int64_t> elements) {
  return vector_of(elements);
}
inline Tensor longs(Extents extents, std::initializer_list<std::int64_t> elements) {
  return Tensor::of(std::move(extents), elements);
}

/// 0, 1, 2 ... as f32, in row-major order.
inline Tensor counting(Extents extents) {
  Tensor tensor(f32, std::move(extents));
  const std::span<float> elements = tensor.elements<float>();
  std::iota(elements.begin(), elements.end(), 0.0F);
  return tensor;
}

}  // namespace tenon::test
