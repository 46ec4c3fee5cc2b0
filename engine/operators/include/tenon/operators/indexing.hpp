// Operators that take or give indices. A negative index counts from the end of its axis, and one
// out of range is an InputError from the run.
#pragma once

#include <optional>

#include <tenon/graph.hpp>

namespace tenon {

/// The axes of `indices` take the place of `axis`, as in numpy.take.
Value gather(Value x, Value indices, int axis = 0);
/// `result[i, j] = x[i, indices[i, j]]` for axis 1, as in torch.gather.
Value gather_elements(Value x, Value indices, int axis);
/// The last axis of `indices` holds coordinates in the axes of `x` that follow the first
/// `batch_axes`, which the two share.
Value gather_nd(Value x, Value indices, int batch_axes = 0);

// `x` with `updates` written, in row-major order, where the gather of the same name would read
// them. With a `reduction` they combine with what is there.
Value scatter(Value x, Value indices, Value updates, int axis = 0,
              std::optional<Reduction> reduction = {});
Value scatter_elements(Value x, Value indices, Value updates, int axis,
                       std::optional<Reduction> reduction = {});
Value scatter_nd(Value x, Value indices, Value updates, std::optional<Reduction> reduction = {});

/// The coordinates of the elements that are not zero, in row-major order, as i64 of shape
/// `[rank, count]`. The count is a new symbol.
Value nonzero(Value x);

/// The i64 indices that sort `x` along `axis`. Ties keep their order, and NaN is the largest value.
Value argsort(Value x, int axis = -1, bool descending = false);
/// The first `count` of those, found without sorting the rest.
Value top_indices(Value x, const Dim& count, int axis = -1, bool descending = true);

/// The distinct slices of a tensor, as i64 vectors. Their number is a new symbol.
struct Distinct {
  Value first;    ///< Where each first occurs.
  Value inverse;  ///< Which of them each slice equals.
  Value counts;
};
/// In rising order if `sorted`, and else in the order in which they occur. NaN equals NaN here.
Distinct unique(Value x, int axis = 0, bool sorted = true);

}  // namespace tenon
