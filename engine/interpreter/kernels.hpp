// The primitives on tensors. Operands have passed the shape rules, `extents` are the result's, and
// a result may share an operand's memory if it has the same elements.
#pragma once

#include <span>

#include <tenon/primitives.hpp>

namespace tenon::interpreter {

// arithmetic.cpp
Tensor elementwise(const primitive::Elementwise& map, std::span<const Tensor> operands,
                   ElementType type, const Extents& extents);
Tensor convert(const Tensor& x, ElementType type);
Tensor reduce(const Tensor& x, const primitive::Reduce& how, const Extents& extents);
Tensor scan(const Tensor& x, const primitive::Scan& how);

// movement.cpp
Tensor transpose(const Tensor& x, std::span<const int> permutation);
Tensor broadcast(const Tensor& x, const Extents& extents);
Tensor slice(const Tensor& x, const Extents& starts, const Extents& steps, const Extents& extents);
Tensor pad(const Tensor& x, const Tensor& fill, const Extents& before, const Extents& extents);
Tensor concat(std::span<const Tensor> parts, int axis, const Extents& extents);
Tensor window(const Tensor& x, int axis, std::int64_t stride, std::int64_t dilation,
              const Extents& extents);
/// These two throw InputError for an index out of range.
Tensor gather(const Tensor& x, const Tensor& indices, int axis, const Extents& extents);
Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates,
               const primitive::Scatter& how);

// contractions.cpp
Tensor matmul(const Tensor& left, const Tensor& right, const Extents& extents);
Tensor conv(const Tensor& x, const Tensor& weights, const primitive::Conv& how,
            const Bindings& bindings, const Extents& extents);

}  // namespace tenon::interpreter
