// Random numbers. Each is a hash of a key, which is a u64 scalar, and of the element's position, so
// that they fuse like any other formula and do not depend on the thread count. Not for secrets.
#pragma once

#include <cstdint>
#include <optional>

#include <tenon/graph.hpp>

namespace tenon {

/// A key that is the same in every run.
Value fixed_key(Graph& graph, std::uint64_t seed);
/// A key that is new each time that it is computed, in any context. The keys follow from `seed`, or
/// without one from the system's entropy.
Value fresh_key(Graph& graph, std::optional<std::uint64_t> seed = {});

/// Floats from 0 up to, but not including, 1.
Value random_uniform(Value key, const Shape& shape, ElementType type = f32);
/// Floats of mean 0 and variance 1.
Value random_normal(Value key, const Shape& shape, ElementType type = f32);
/// `[rows, count]` i64 classes, drawn by the softmax of `[rows, classes]` logits.
Value random_classes(Value key, Value logits, const Dim& count);

}  // namespace tenon
