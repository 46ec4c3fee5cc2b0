// Reductions over any axes. An empty list of axes reduces nothing; `axes_from(x)` names them all.
// Over no elements a result is the reduction's identity.
#pragma once

#include <tenon/operators/shapes.hpp>

namespace tenon {

Value reduce(Value x, Reduction reduction, const Axes& axes, bool keep_dims = false);
Value sum(Value x, const Axes& axes, bool keep_dims = false);
Value product(Value x, const Axes& axes, bool keep_dims = false);
Value max(Value x, const Axes& axes, bool keep_dims = false);
Value min(Value x, const Axes& axes, bool keep_dims = false);
/// Integers truncate. The mean of no floats is NaN.
Value mean(Value x, const Axes& axes, bool keep_dims = false);
/// `log(sum(exp(x)))`, without overflow.
Value log_sum_exp(Value x, const Axes& axes, bool keep_dims = false);

/// The i64 index of the first extreme element along an axis that is not empty. NaN counts as the
/// extreme, as in NumPy.
Value argmax(Value x, int axis, bool keep_dims = false);
Value argmin(Value x, int axis, bool keep_dims = false);

/// The running reduction, each element's own value included.
Value scan(Value x, Reduction reduction, int axis);
Value cumulative_sum(Value x, int axis);

}  // namespace tenon
