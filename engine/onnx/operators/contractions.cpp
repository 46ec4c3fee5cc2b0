// Matrix products, convolution and pools.
#include "call.hpp"
#include "windows.hpp"

namespace tenon::importer {
namespace {

Value import_matmul(Call& call) {
  return matmul(call.input(0), call.input(1));
}

Value scaled(Value x, double factor) {
  return factor == 1 ? x : x * factor;
}

Value import_gemm(Call& call) {
  Value left = call.input(0);
  Value right = call.input(1);
  expect(right.rank() == 2 && (left.rank() == 2 || call.opset() >= 29),
         "it multiplies matrices, but was given {} and {}", left.type(), right.type());
  if (call.flag("transA") && left.rank() > 1) left = swap_axes(left, -1, -2);
  if (call.flag("transB")) right = transpose(right);
  if (call.opset() < 7) call.ignore({"broadcast"});  // Later opsets always allow it.
  const Value result = scaled(matmul(left, right), call.real("alpha", 1));
  const Value bias = call.optional_input(2);
  const double beta = call.real("beta", 1);
  if (bias == Value() || beta == 0) return result;
  // The bias may stretch, but the product may not.
  return broadcast(result + scaled(bias, beta), result.shape());
}

Value import_einsum(Call& call) {
  return einsum(call.required<std::string>("equation"), call.inputs());
}

Extents list_of(Call& call, std::string_view name, std::size_t length, std::int64_t fallback) {
  Extents entries = call.integers(name);
  if (entries.empty()) entries.assign(length, fallback);
  expect(entries.size() == length, "its {} need {} entries, but have {}", name, length,
         entries.size());
  return entries;
}

/// How a window moves along `count` axes.
ConvOptions moves(Call& call, std::size_t count) {
  const Shape pads = to_shape(list_of(call, "pads", 2 * count, 0));
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  return {list_of(call, "strides", count, 1),
          list_of(call, "dilations", count, 1),
          {pads.begin(), middle},
          {middle, pads.end()}};
}

ConvOptions moves(Call& call, Value x, std::span<const Dim> window) {
  expect(std::ssize(window) + 2 == x.rank(), "a window of {} does not suit {}", describe(window),
         x.type());
  return moves(call, window.size());
}

std::string padding_mode(Call& call) {
  return call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

/// The attributes that convolutions and pools share, with any automatic padding worked out.
ConvOptions sliding(Call& call, Value x, std::span<const Dim> window) {
  ConvOptions options = moves(call, x, window);
  const std::string mode = padding_mode(call);
  for (std::size_t k = 0; mode != "NOTSET" && k < window.size(); ++k) {
    const Dim& size = x.shape()[k + 2];
    const Dim last_start = (ceil_divide(size, options.strides[k]) - 1) * options.strides[k];
    const Dim reach = last_start + window_span(window[k], options.dilations[k]);
    const Dim total = mode == "VALID" ? 0 : max(reach - size, 0);
    options.pads_before[k] = (mode == "SAME_LOWER" ? total + 1 : total) / 2;
    options.pads_after[k] = total - options.pads_before[k];
  }
  return options;
}

Shape window_of(Call& call, Value weights) {
  expect(weights.rank() > 2, "its weights {} need 3 axes or more", weights.type());
  Shape window(weights.shape().begin() + 2, weights.shape().end());
  const Shape declared = to_shape(call.integers("kernel_shape"));
  expect(declared.empty() || declared == window || !is_static(window),
         "its kernel_shape {} disagrees with its weights {}", describe(declared), weights.type());
  return window;
}

}  // namespace

ConvOptions conv_options(Call& call, Value x, Value weights) {
  ConvOptions options = sliding(call, x, window_of(call, weights));
  options.groups = call.integer("group", 1);
  return options;
}

PoolOptions pool_options(Call& call) {
  const auto window = call.required<Extents>("kernel_shape");
  const auto [strides, dilations, before, after, groups] =
      sliding(call, call.input(0), to_shape(window));
  return {window, strides, dilations, before, after, call.flag("ceil_mode")};
}

namespace {

Value import_conv(Call& call) {
  const Value x = call.input(0);
  const Value weights = call.input(1);
  return conv(x, weights, call.optional_input(2), conv_options(call, x, weights));
}

Value import_conv_transpose(Call& call) {
  const Value x = call.input(0);
  const Value weights = call.input(1);
  const Shape window = window_of(call, weights);
  ConvOptions options = moves(call, x, window);
  options.groups = call.integer("group", 1);
  const std::string mode = padding_mode(call);
  const Extents extra = list_of(call, "output_padding", window.size(), 0);
  Extents wanted = call.integers("output_shape");
  // Some exporters name the batch and the channels too.
  if (std::ssize(wanted) == x.rank()) wanted.erase(wanted.begin(), wanted.begin() + 2);
  expect(wanted.empty() || wanted.size() == window.size(), "its output_shape does not suit {}",
         x.type());
  for (std::size_t k = 0; k < window.size(); ++k) {
    if (!wanted.empty() || mode.starts_with("SAME")) {
      const Dim stretched = x.shape()[k + 2] * options.strides[k];
      const Dim span = window_span(window[k], options.dilations[k]);
      const Dim total = stretched - options.strides[k] + span + extra[k] -
                        (wanted.empty() ? stretched : wanted[k]);
      options.pads_before[k] = max((mode == "SAME_UPPER" ? total : total + 1) / 2, 0);
      options.pads_after[k] = total - options.pads_before[k];
    }
    options.pads_after[k] = options.pads_after[k] - extra[k];
  }
  return conv_transpose(x, weights, call.optional_input(2), options);
}

Value import_deform_conv(Call& call) {
  const Value x = call.input(0);
  const Value weights = call.input(1);
  ConvOptions options = moves(call, x, window_of(call, weights));
  options.groups = call.integer("group", 1);
  return deform_conv(x, weights, call.input(2), call.optional_input(4), call.optional_input(3),
                     options, call.integer("offset_group", 1));
}

Results import_causal_conv(Call& call) {
  const Value x = call.input(0);
  const Value weights = call.input(1);
  expect(x.rank() == 3 && weights.rank() == 3, "{} and {} must each have 3 axes", x.type(),
         weights.type());
  const Dim memory = weights.shape()[2] - 1;
  const Value past = call.optional_input(3);
  const Value whole = past ? concat({past, x}, 2) : pad(x, {0, 0, memory}, {0, 0, 0});
  const Value result = assume_shape(
      conv(whole, weights, call.optional_input(2), {.groups = weights.shape()[0].value()}),
      x.shape(), "the state must be one position shorter than the window");
  const bool plain = call.choice("activation", {"none", "silu", "swish"}) == "none";
  return {plain ? result : silu(result), narrow(whole, 2, x.shape()[2], memory)};
}

Value import_col2im(Call& call) {
  const Shape sizes = call.sizes(call.input(1));
  return fold_windows(call.input(0), sizes, call.sizes(call.input(2), 1),
                      moves(call, sizes.size()));
}

Value import_average_pool(Call& call) {
  PoolOptions options = pool_options(call);
  options.count_padding = call.flag("count_include_pad");
  return average_pool(call.input(0), options);
}

/// Each element's position in the flattened tensor, whose spatial axes may be stored in reverse.
Value flat_positions(Value x, bool column_major) {
  Axes order = axes_from(x);
  if (column_major) std::reverse(order.begin() + 2, order.end());
  Shape stored;
  for (const int axis : order) stored.push_back(x.shape()[axis]);
  return transpose(reshape(iota(x.graph(), product(stored)), stored), order);
}

Results import_max_pool(Call& call) {
  const Value x = call.input(0);
  const PoolOptions options = pool_options(call);
  const bool column_major = call.flag("storage_order");
  const Value largest = max_pool(x, options);
  if (!call.wants_output(1)) return largest;

  const Value elements = pool_windows(x, options, 0);
  const Axes window = axes_from(elements, x.rank());
  const Value wins = equal(elements, unsqueeze(largest, window)) | is_nan(elements);
  // Padding has the last position of all, so an element of the input always comes first.
  const Value places = pool_windows(flat_positions(x, false), options, past_end);
  const Value first = min(where(wins, places, past_end), window);
  return {largest, column_major ? gather(flatten(flat_positions(x, true)), first) : first};
}

Value import_max_unpool(Call& call) {
  const Value x = call.input(0);
  const Shape window = to_shape(call.required<Extents>("kernel_shape"));
  const auto [strides, dilations, before, after, groups] = moves(call, x, window);
  Shape shape = x.shape();
  for (std::size_t k = 0; k < window.size(); ++k) {
    const Dim span = window_span(window[k], dilations[k]);
    shape[k + 2] = (shape[k + 2] - 1) * strides[k] + span - before[k] - after[k];
  }
  if (const Value given = call.optional_input(2)) shape = call.sizes(given);
  const Value zeros = broadcast(Operand(0).like(x), {product(shape)});
  return reshape(scatter(zeros, call.input(1), x), shape);
}

/// `total` adds up the powers that a p-norm is the root of.
Value lp_norm(Call& call, const std::function<Value(Value)>& total) {
  const auto order = static_cast<double>(call.integer("p", 2));
  const Value powers = total(pow(abs(call.input(0)), order));
  return order == 2 ? sqrt(powers) : pow(powers, 1 / order);
}

Value import_lp_pool(Call& call) {
  return lp_norm(call, [&](Value x) { return pool(x, Reduction::sum, pool_options(call)); });
}

Value import_global_lp_pool(Call& call) {
  return lp_norm(call, [](Value x) { return sum(x, axes_from(x, 2), true); });
}

}  // namespace

OperatorTable contraction_operators() {
  return {
      {"AveragePool", import_average_pool},
      {"CausalConvWithState", import_causal_conv},
      {"Col2Im", import_col2im},
      {"Conv", import_conv},
      {"ConvTranspose", import_conv_transpose},
      {"DeformConv", import_deform_conv},
      {"Det", unary(determinant)},
      {"Einsum", import_einsum},
      {"Gemm", import_gemm},
      {"GlobalLpPool", import_global_lp_pool},
      {"LpPool", import_lp_pool},
      {"MatMul", import_matmul},
      {"MaxPool", import_max_pool},
      {"MaxUnpool", import_max_unpool},
  };
}

}  // namespace tenon::importer
