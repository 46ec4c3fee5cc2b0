#include <tenon/operators/contractions.hpp>

#include <tenon/operators/movement.hpp>
#include <tenon/operators/reductions.hpp>

#include "building.hpp"
#include "dequantized.hpp"
#include "sliding.hpp"

namespace tenon {
namespace {

PoolOptions completed(Value x, PoolOptions options) {
  expect(!options.window.empty(), "a pool needs the sizes of its window");
  for (Extents* list : {&options.window, &options.strides, &options.dilations}) {
    *list = for_spatial_axes(x.shape(), *list, 1);
  }
  for (Shape* list : {&options.pads_before, &options.pads_after}) {
    *list = for_spatial_axes(x.shape(), *list, 0);
  }
  return options;
}

/// The padding after each spatial axis that holds the last window, in ceil mode too.
Shape effective_pads_after(Value x, const PoolOptions& options) {
  Shape after = options.pads_after;
  for (std::size_t k = 0; options.ceil_mode && k < after.size(); ++k) {
    const Dim stride = options.strides[k];
    const Dim span = window_span(options.window[k], options.dilations[k]);
    // Room to round up, but not for a whole window.
    after[k] = min(after[k] + stride - 1, span - 1);
    // Trimming what no window reaches would make symbolic sizes ever longer from pool to pool.
    const Dim padded = options.pads_before[k] + x.shape()[k + leading_axes] + after[k];
    if (padded.is_static()) after[k] = max(after[k] - (padded - span) % stride, 0);
  }
  return after;
}

/// How many elements each window of an average counts.
Value window_counts(Value x, PoolOptions options) {
  const Shape after = effective_pads_after(x, options);
  const Shape none(after.size(), 0);
  if ((options.pads_before == none && after == none) ||
      (options.count_padding && after == options.pads_after)) {
    return dimension(x.graph(), product(to_shape(options.window)), x.element_type());
  }
  // Pool a plane of ones, whose padding holds ones too if it counts.
  Shape plane = x.shape();
  plane[0] = plane[1] = 1;
  Value ones = broadcast(Operand(1).like(x), plane);
  if (options.count_padding) {
    Shape overhang = after;
    for (std::size_t k = 0; k < after.size(); ++k) overhang[k] = after[k] - options.pads_after[k];
    ones = pad_spatial(ones, options.pads_before, options.pads_after, 1);
    options = {options.window, options.strides, options.dilations, none, overhang};
  }
  return pool(ones, Reduction::sum, options);
}

Value recorded_pool(Value result, std::string name, Value x, const PoolOptions& options) {
  return recorded(result, std::move(name), {x},
                  {{"kernel_shape", Tensor::list(options.window)},
                   {"strides", Tensor::list(options.strides)},
                   {"dilations", Tensor::list(options.dilations)}});
}

}  // namespace

Value matmul(Value left, Value right) {
  if (left.rank() == 1)
    return squeeze(matmul(unsqueeze(left, {0}), right), {right.rank() == 1 ? -1 : -2});
  if (right.rank() == 1) return squeeze(matmul(left, unsqueeze(right, {1})), {-1});
  const Value exact = matmul_on_integers(left, right);
  return exact ? exact : emit(primitive::MatMul{}, {left, right});
}

Value conv(Value x, Value weights, Value bias, const ConvOptions& options) {
  Value result = conv_on_integers(x, weights, options);
  if (!result) {
    const auto [strides, dilations, before, after, groups] = completed(x.shape(), options);
    result = emit(primitive::Conv{strides, dilations, before, after, groups}, {x, weights});
  }
  return bias ? result + along_channels(bias, result) : result;
}

Value pool_windows(Value x, const PoolOptions& options, Operand fill) {
  const PoolOptions full = completed(x, options);
  Value seen = pad_spatial(x, full.pads_before, effective_pads_after(x, full), fill);
  for (int k = 0; k < std::ssize(full.window); ++k) {
    seen = windows(seen, k + leading_axes, full.window[k], full.strides[k], full.dilations[k]);
  }
  return seen;
}

Value pool(Value x, Reduction reduction, const PoolOptions& options) {
  const Value fill = x.graph().constant(identity(reduction, x.element_type()));
  const Value seen = pool_windows(x, options, fill);
  return reduce(seen, reduction, axes_from(seen, x.rank()));
}

Value max_pool(Value x, const PoolOptions& options) {
  return recorded_pool(pool(x, Reduction::maximum, options), "MaxPool", x, completed(x, options));
}

Value average_pool(Value x, const PoolOptions& options) {
  const PoolOptions full = completed(x, options);
  const Value sums = pool(x, Reduction::sum, full);
  return recorded_pool(sums / window_counts(x, full), "AveragePool", x, full);
}

}  // namespace tenon
