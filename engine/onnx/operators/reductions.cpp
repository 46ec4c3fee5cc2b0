// Reductions and running totals.
#include "call.hpp"

namespace tenon::importer {
namespace {

using Reducer = Value (*)(Value x, const Axes& axes, bool keep_dims);

/// The axes were an attribute before opset `since`.
Operator reduction(Reducer reducer, int since = 18) {
  return [=](Call& call) {
    const Value x = call.input(0);
    Axes axes = call.axes(call.operand("axes", since, 1), x.rank());
    if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = axes_from(x);
    return reducer(x, axes, call.flag("keepdims", true));
  };
}

Value sum_of_magnitudes(Value x, const Axes& axes, bool keep_dims) {
  return sum(abs(x), axes, keep_dims);
}

Value sum_of_squares(Value x, const Axes& axes, bool keep_dims) {
  return sum(x * x, axes, keep_dims);
}

Value euclidean_norm(Value x, const Axes& axes, bool keep_dims) {
  return sqrt(sum_of_squares(x, axes, keep_dims));
}

Value log_sum(Value x, const Axes& axes, bool keep_dims) {
  return log(sum(x, axes, keep_dims));
}

/// For the reductions that ONNX defines on integers too, by way of floats.
template <Reducer reducer>
Value through_floats(Value x, const Axes& axes, bool keep_dims) {
  const ElementType type = x.element_type();
  return cast(reducer(is_float(type) ? x : cast(x, f64), axes, keep_dims), type);
}

Operator index_of(Value (*extreme)(Value x, int axis, bool keep_dims)) {
  return [=](Call& call) {
    const Value x = call.input(0);
    const int axis = call.axis(0, x.rank());
    const bool keep_dims = call.flag("keepdims", true);
    if (!call.flag("select_last_index")) return extreme(x, axis, keep_dims);
    const Value from_end = extreme(flip(x, axis), axis, keep_dims);
    return dimension(call.graph(), x.shape()[axis] - 1) - from_end;
  };
}

Operator running(Reduction how) {
  return [=](Call& call) {
    Value x = call.input(0);
    const int axis = call.axes(reshape(call.input(1), {}), x.rank())[0];
    const bool reverse = call.flag("reverse");
    if (reverse) x = flip(x, axis);
    if (call.flag("exclusive")) {
      Shape before(x.rank(), 0);
      before[axis] = 1;
      const Value nothing = call.graph().constant(identity(how, x.element_type()));
      x = narrow(pad(x, before, Shape(x.rank(), 0), nothing), axis, 0, x.shape()[axis]);
    }
    x = scan(x, how, axis);
    return reverse ? flip(x, axis) : x;
  };
}

/// A global pool reduces all the spatial axes.
Operator global_pool(Reducer reducer) {
  return [=](Call& call) { return reducer(call.input(0), axes_from(call.input(0), 2), true); };
}

}  // namespace

OperatorTable reduction_operators() {
  return {
      {"ArgMax", index_of(argmax)},
      {"ArgMin", index_of(argmin)},
      {"CumProd", running(Reduction::product)},
      {"CumSum", running(Reduction::sum)},
      {"GlobalAveragePool", global_pool(mean)},
      {"GlobalMaxPool", global_pool(max)},
      {"ReduceL1", reduction(sum_of_magnitudes)},
      {"ReduceL2", reduction(through_floats<euclidean_norm>)},
      {"ReduceLogSum", reduction(through_floats<log_sum>)},
      {"ReduceLogSumExp", reduction(through_floats<log_sum_exp>)},
      {"ReduceMax", reduction(max)},
      {"ReduceMean", reduction(mean)},
      {"ReduceMin", reduction(min)},
      {"ReduceProd", reduction(product)},
      {"ReduceSum", reduction(sum, 13)},
      {"ReduceSumSquare", reduction(sum_of_squares)},
  };
}

}  // namespace tenon::importer
