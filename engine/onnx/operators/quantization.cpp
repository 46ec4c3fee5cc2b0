// Quantised tensors, and the operators on them that ONNX Runtime's quantiser writes.
#include "call.hpp"
#include "windows.hpp"

namespace tenon::importer {
namespace {

Value as_f32(Value x) {
  return x.element_type() == f64 ? x : cast(x, f32);
}

/// A scale or a zero point in a shape that broadcasts against `x`. It has one element, or one for
/// each place along `axis`, or one for each block of places.
Value aligned(Value parameter, Value x, std::int64_t axis, std::int64_t block = 0) {
  if (product(parameter.shape()) == 1) return reshape(parameter, {});
  const int along = resolve_axis(axis, x.rank());
  if (block > 0) {
    Shape blocks = x.shape();
    blocks[along] = ceil_divide(blocks[along], block);
    const Value column =
        unsqueeze(assume_shape(parameter, blocks, "each block needs its own scale and zero point"),
                  {along + 1});
    Shape repeated = column.shape();
    repeated[along + 1] = block;
    blocks[along] = blocks[along] * block;
    return narrow(reshape(broadcast(column, repeated), blocks), along, 0, x.shape()[along]);
  }
  if (parameter.rank() > 1) return parameter;
  Shape shape(x.rank() - along, 1);
  shape[0] = x.shape()[along];
  return reshape(parameter, shape);
}

Value zero_point(Call& call, int index, ElementType type) {
  const Value given = call.optional_input(index);
  return given ? given : call.graph().scalar(type, 0);
}

/// The inputs from `first` on: integers, their scale and their zero point.
Quantized quantized_input(Call& call, int first, std::int64_t axis = 1, std::int64_t block = 0) {
  const Value x = call.input(first);
  return {x, aligned(as_f32(call.input(first + 1)), x, axis, block),
          aligned(zero_point(call, first + 2, x.element_type()), x, axis, block)};
}

Value real_input(Call& call, int first, std::int64_t axis = 1) {
  return dequantize(quantized_input(call, first, axis));
}

/// Quantises by the scale and the zero point at `first`. `type` is that of a zero point left out.
Value quantized_output(Call& call, Value result, int first, ElementType type) {
  return quantize(result, reshape(call.input(first), {}),
                  reshape(zero_point(call, first + 1, type), {}));
}

ElementType type_attribute(Call& call, std::string_view name, ElementType fallback) {
  const std::int64_t code = call.integer(name, 0);
  return code == 0 ? fallback : element_type(code);
}

Value import_quantize(Call& call) {
  call.ignore({"saturate"});  // It is for floats of 8 bits.
  const Value x = call.input(0);
  const std::int64_t axis = call.integer("axis", 1);
  const std::int64_t block = call.integer("block_size", 0);
  const Value zero =
      aligned(zero_point(call, 2, type_attribute(call, "output_dtype", u8)), x, axis, block);
  const ElementType precision = type_attribute(call, "precision", call.input(1).element_type());
  const auto rounded = [&](Value value) { return as_f32(cast(value, precision)); };
  const Value scale = aligned(rounded(call.input(1)), x, axis, block);
  if (!is_half(precision)) return quantize(rounded(x), scale, zero);
  return quantize(rounded(rounded(x) / scale), Operand(1).like(scale), zero);
}

Value import_dequantize(Call& call) {
  const Quantized x =
      quantized_input(call, 0, call.integer("axis", 1), call.integer("block_size", 0));
  return cast(dequantize(x), type_attribute(call, "output_dtype", call.input(1).element_type()));
}

Results import_dynamic_quantize(Call& call) {
  const auto [integers, scale, zero] = quantize_dynamically(call.input(0));
  return {integers, scale, zero};
}

/// The product of inputs 0 and 1, whose zero points are at `zeros`.
Value integer_product(Call& call, int zeros) {
  const Value left = call.input(0);
  const Value right = call.input(1);
  return integer_matmul(left, aligned(zero_point(call, zeros, left.element_type()), left, -2),
                        right,
                        aligned(zero_point(call, zeros + 1, right.element_type()), right, -1));
}

Value import_matmul_integer_to_float(Call& call) {
  const Value scale = aligned(call.input(2), call.input(0), -2) * call.input(3);
  return with_bias(cast(integer_product(call, 4), f32) * scale, call.optional_input(6));
}

Value import_dynamic_quantize_matmul(Call& call) {
  const Quantized a = quantize_dynamically(call.input(0));
  const Quantized b = quantized_input(call, 1, -1);
  const Value sums = integer_matmul(a.integers, a.zero_point, b.integers, b.zero_point);
  return with_bias(cast(sums, f32) * (a.scale * b.scale), call.optional_input(4));
}

Value import_conv_integer(Call& call) {
  const Value x = call.input(0);
  const Value weights = call.input(1);
  return integer_conv(x, zero_point(call, 2, x.element_type()), weights,
                      zero_point(call, 3, weights.element_type()), conv_options(call, x, weights));
}

/// Sums in units of `scale`, as the integers that the inputs from `first` on describe. The scales
/// are combined first, so that an element is rounded only once.
Value requantized(Call& call, Value sums, Value scale, int first) {
  const Value steps = cast(sums, f32) * (scale / reshape(call.input(first), {}));
  return quantize(steps, Operand(1).like(steps), reshape(call.input(first + 1), {}));
}

Value import_linear_matmul(Call& call) {
  const Quantized a = quantized_input(call, 0, -2);
  const Quantized b = quantized_input(call, 3, -1);
  return requantized(call, integer_matmul(a.integers, a.zero_point, b.integers, b.zero_point),
                     a.scale * b.scale, 6);
}

Value import_linear_conv(Call& call) {
  const Quantized x = quantized_input(call, 0);
  const Value weights = call.input(3);
  Value sums = integer_conv(x.integers, x.zero_point, weights, call.input(5),
                            conv_options(call, x.integers, weights));
  if (const Value bias = call.optional_input(8)) sums = sums + aligned(bias, sums, 1);
  return requantized(call, sums, x.scale * aligned(call.input(4), sums, 1), 6);
}

Value import_quantized_gemm(Call& call) {
  const auto matrix = [&](int index, std::string_view flag) {
    return call.flag(flag) ? transpose(call.input(index)) : call.input(index);
  };
  const Value product =
      integer_matmul(matrix(0, "transA"), call.input(2), matrix(3, "transB"), call.input(5));
  const Value sums = with_bias(product, call.optional_input(6));
  const Value scale = call.input(1) * call.input(4) * call.real("alpha", 1);
  return call.optional_input(7) ? requantized(call, sums, scale, 7) : cast(sums, f32) * scale;
}

/// An operator on one quantised tensor, as a function of its real values.
Operator linear_unary(const std::function<Value(Call&, Value)>& function) {
  return [=](Call& call) -> Results {
    return quantized_output(call, function(call, real_input(call, 0)), 3,
                            call.input(0).element_type());
  };
}

Operator linear_binary(Value (*function)(Operand, Operand)) {
  return [=](Call& call) -> Results {
    const Value result = function(real_input(call, 0), real_input(call, 3));
    return quantized_output(call, result, 6, call.input(0).element_type());
  };
}

Value import_linear_concat(Call& call) {
  std::vector<Value> parts;
  for (int first = 2; first < std::ssize(call.node().inputs); first += 3) {
    const Value part = real_input(call, first);
    parts.push_back(quantized_output(call, part, 0, call.input(first).element_type()));
  }
  return concat(parts, call.axis(0, call.input(2).rank()));
}

Value global_average(Call& call, Value x) {
  Axes spatial = axes_from(x, 2);
  if (call.flag("channels_last") && !spatial.empty()) spatial.back() = 1;
  return mean(x, spatial, true);
}

Value local_average(Call& call, Value x) {
  expect(!call.flag("channels_last"), "only channels first is supported");
  PoolOptions options = pool_options(call);
  options.count_padding = call.flag("count_include_pad");
  return average_pool(x, options);
}

Value leaky(Call& call, Value x) {
  return leaky_relu(x, call.real("alpha", 0.01));
}

Value linear_softmax(Call& call, Value x) {
  const int axis = call.axis(-1, x.rank());
  if (call.integer("opset", 13) >= 13) return softmax(x, axis);
  return reshape(softmax(flatten(x, axis)), x.shape());
}

}  // namespace

OperatorTable quantization_operators() {
  return {
      {"ConvInteger", import_conv_integer},
      {"DequantizeLinear", import_dequantize},
      {"DynamicQuantizeLinear", import_dynamic_quantize},
      {"MatMulInteger", [](Call& call) { return integer_product(call, 2); }},
      {"QLinearConv", import_linear_conv},
      {"QLinearMatMul", import_linear_matmul},
      {"QuantizeLinear", import_quantize},
      {"com.microsoft.DynamicQuantizeMatMul", import_dynamic_quantize_matmul},
      {"com.microsoft.MatMulIntegerToFloat", import_matmul_integer_to_float},
      {"com.microsoft.QGemm", import_quantized_gemm},
      {"com.microsoft.QLinearAdd", linear_binary(operator+)},
      {"com.microsoft.QLinearAveragePool", linear_unary(local_average)},
      {"com.microsoft.QLinearConcat", import_linear_concat},
      {"com.microsoft.QLinearGlobalAveragePool", linear_unary(global_average)},
      {"com.microsoft.QLinearLeakyRelu", linear_unary(leaky)},
      {"com.microsoft.QLinearMul", linear_binary(operator*)},
      {"com.microsoft.QLinearSigmoid", linear_unary([](Call&, Value x) { return sigmoid(x); })},
      {"com.microsoft.QLinearSoftmax", linear_unary(linear_softmax)},
  };
}

}  // namespace tenon::importer
