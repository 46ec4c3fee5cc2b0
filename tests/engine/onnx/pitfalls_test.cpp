// Corners of ONNX that engines are known to get wrong, from import through the interpreter.
#include "models.hpp"

namespace tenon::test {
namespace {

TEST_CASE("a constant after a convolution broadcasts along the axis that its shape says") {
  CHECK(run(R"((float[1,2,1,2] x) => (y) <float[2,2,1,1] w = {1,0,0,1}, float[2] s = {10,100}> {
    c = Conv(x, w)
    y = Mul(c, s)
  })",
            {{"x", floats({1, 2, 1, 2}, {1, 2, 3, 4})}})
            .at("y") == floats({1, 2, 1, 2}, {10, 200, 30, 400}));
}

TEST_CASE("int64 division is exact above 2^53, and rounds toward zero") {
  const Tensors outputs = run(R"((int64[2] x) => (computed, folded)
      <int64[2] big = {9007199254740995, -9}, int64[2] by = {3, 2}> {
    computed = Div(x, by)
    folded = Div(big, by)
  })",
                              {{"x", longs({9007199254740995, -9})}});
  CHECK(outputs.at("computed") == longs({3002399751580331, -4}));
  CHECK(outputs.at("folded") == outputs.at("computed"));
}

TEST_CASE("an operator on halves rounds once, and each operator rounds") {
  const Tensors outputs = run(R"((float16[3] x) => (whole, stepwise) <float16 one = {15360}> {
    whole = ReduceSum<keepdims = 0>(x)
    a = Add(x, one)
    stepwise = Add(a, one)
  })",
                              {{"x", Tensor::of<Float16>({3}, {2048, 1, 1})}});
  CHECK(outputs.at("whole") == Tensor::scalar(Float16(2050)));
  CHECK(outputs.at("stepwise") == Tensor::of<Float16>({3}, {2048, 3, 3}));
}

TEST_CASE("values inside a chain may be outputs") {
  CHECK_CLOSE(run("(float[2] x) => (a, b, c) { a = Neg(x) b = Relu(a) c = Add(b, b) }",
                  {{"x", floats({-1, 2})}}),
              Tensors{{"a", floats({1, -2})}, {"b", floats({1, 0})}, {"c", floats({2, 0})}});
}

TEST_CASE("negative indices count from the end, constant or computed") {
  CHECK(compute("i = Constant<value_int = -2>() y = Gather(x, i)", counting({5})) ==
        Tensor::scalar(3.0F));
  CHECK(compute("i = Neg(x) y = Gather(x, i)", longs({1, 3, 2})) == longs({2, 1, 3}));
}

TEST_CASE("a view keeps its elements while others compute from them") {
  CHECK(compute("n = Neg(x) t = Transpose(n) s = Add(n, t) y = Sub(s, n)", counting({2, 2})) ==
        floats({2, 2}, {0, -2, -1, -3}));
}

TEST_CASE("an initializer that is listed as an input is a default") {
  const std::string text =
      "(float x, float gain = {3}, float unused = {0}) => (y) { y = Mul(x, gain) }";
  const Tensor two = Tensor::scalar(2.0F);
  CHECK(run(text, {{"x", two}}).at("y").at<float>(0) == 6);
  CHECK(run(text, {{"x", two}, {"gain", two}, {"unused", two}}).at("y").at<float>(0) == 4);
  // Before IR version 4 every weight had to be listed.
  CHECK(parse_onnx("<ir_version: 3, opset_import: [\"\": 8]> old " + text).inputs().size() == 1);
}

TEST_CASE("inputs and initializers may be outputs") {
  CHECK_CLOSE(run("(float[1] x) => (x, w) <int64[1] w = {4}> {}", {{"x", floats({1})}}),
              Tensors{{"x", floats({1})}, {"w", longs({4})}});
}

TEST_CASE("Mod takes the divisor's sign, and Div truncates") {
  const std::string four = "d = Constant<value = int32 {4}>() ";
  const Tensor x = vector_of({-5, 5, -4});
  CHECK(compute(four + "y = Mod(x, d)", x) == vector_of({3, 1, 0}));
  CHECK(compute(four + "y = Mod<fmod = 1>(x, d)", x) == vector_of({-1, 1, 0}));
  CHECK(compute(four + "y = Div(x, d)", x) == vector_of({-1, 1, -1}));
}

TEST_CASE("functions built on exp stay finite") {
  const Tensor x = floats({-500, 500});
  CHECK(compute("y = Softplus(x)", x) == floats({0, 500}));
  CHECK(compute("y = Sigmoid(x)", x) == floats({0, 1}));
  CHECK(compute("y = Tanh(x)", x) == floats({-1, 1}));
  CHECK(compute("y = ReduceLogSumExp(x)", x) == floats({500}));
}

TEST_CASE("constants and nodes that look alike stay distinct") {
  CHECK(compute(R"(plus = Constant<value_float = 0.0>() minus = Constant<value_float = -0.0>()
                   a = Div(x, plus) b = Div(x, minus)
                   c = LeakyRelu<alpha = 0.5>(x) d = LeakyRelu<alpha = 0.25>(x)
                   e = Sub(c, d) f = Sub(d, c)
                   y = Concat<axis = 0>(a, b, e, f))",
                floats({-4})) == floats({-infinity, infinity, -1, 1}));
}

TEST_CASE("x * 0, x - x and x / x keep NaN") {
  const Tensor x = floats({infinity, 0, 2});
  CHECK_CLOSE(compute("z = Constant<value_float = 0.0>() y = Mul(x, z)", x),
              floats({not_a_number, 0, 0}));
  CHECK_CLOSE(compute("y = Sub(x, x)", x), floats({not_a_number, 0, 0}));
  CHECK_CLOSE(compute("y = Div(x, x)", x), floats({not_a_number, not_a_number, 1}));
}

TEST_CASE("negative pads crop before a convolution") {
  CHECK(compute(R"(pads = Constant<value_ints = [0, 0, -2, 0, 0, 1]>()
                   w = Constant<value = float[1,1,2] {1, 10}>()
                   p = Pad(x, pads) y = Conv(p, w))",
                counting({1, 1, 4})) == floats({1, 1, 2}, {32, 3}));
}

TEST_CASE("neutral operands still broadcast") {
  CHECK(compute("z = Constant<value = float[2,1] {0, 0}>() y = Add(x, z)", floats({1, 2})) ==
        floats({2, 2}, {1, 2, 1, 2}));
  CHECK(compute("one = Constant<value = float[1,1] {1}>() y = Pow(x, one)", floats({1, 2})) ==
        floats({1, 2}, {1, 2}));
}

TEST_CASE("row statistics without keepdims broadcast along the columns") {
  CHECK(compute("m = ReduceMean<axes = [1], keepdims = 0>(x) y = Sub(x, m)",
                floats({2, 2}, {0, 2, 10, 30}), 17) == floats({2, 2}, {-1, -18, 9, 10}));
}

TEST_CASE("outputs that are one value are each filled in") {
  const Tensor x = floats({1, 2});
  CHECK_CLOSE(run("(float[2] x) => (a, b) { a = Identity(x) b = Identity(a) }", {{"x", x}}),
              Tensors{{"a", x}, {"b", x}});
}

TEST_CASE("zeros from Pad take part in a maximum") {
  CHECK(compute(R"(pads = Constant<value_ints = [0, 0, 1, 0, 0, 0]>()
                   p = Pad(x, pads) y = MaxPool<kernel_shape = [2]>(p))",
                floats({1, 1, 2}, {-1, -2})) == floats({1, 1, 2}, {0, -1}));
}

TEST_CASE("an integer reciprocal times a value is no division") {
  CHECK(compute("one = Constant<value_int = 1>() r = Div(one, x) y = Mul(r, x)", longs({1, 5})) ==
        longs({1, 0}));
}

TEST_CASE("reducing nothing gives the identity") {
  const Tensor x = counting({0});
  CHECK(compute("y = ReduceSum(x)", x) == floats({0}));
  CHECK(compute("y = ReduceProd(x)", x) == floats({1}));
  CHECK(compute("y = ReduceMax(x)", x) == floats({-infinity}));
}

TEST_CASE("Clip after Relu works on any type, with negative or missing bounds") {
  const std::string start =
      "m = Constant<value_int = -2>() bound = CastLike(m, x) r = Relu(x) y = Clip(r, ";
  CHECK(compute(start + "bound)", vector_of({-3, 4})) == vector_of({0, 4}));
  CHECK(compute(start + ", bound)", vector_of({-3.0, 4.0})) == vector_of({-2.0, -2.0}));
}

TEST_CASE("a 0 in a shape copies from that Reshape's input, unless zeros are allowed") {
  CHECK(compute(R"(a = Constant<value_ints = [4, 3]>() b = Constant<value_ints = [0, -1, 1]>()
                   r = Reshape(x, a) y = Reshape(r, b))",
                counting({2, 6})) == counting({4, 3, 1}));
  CHECK(compute("s = Constant<value_ints = [0, 7]>() y = Reshape<allowzero = 1>(x, s)",
                counting({3, 0})) == counting({0, 7}));
}

TEST_CASE("each mode of Resize picks its own sources") {
  const auto doubled = [](const std::string& coordinates, const std::string& more) {
    return compute("s = Constant<value_floats = [2.0]>() y = Resize<" + more +
                       ", coordinate_transformation_mode = \"" + coordinates + "\">(x, , s)",
                   floats({0, 12}));
  };
  CHECK(doubled("half_pixel", "nearest_mode = \"floor\"") == floats({0, 0, 0, 12}));
  CHECK(doubled("half_pixel", "nearest_mode = \"ceil\"") == floats({0, 12, 12, 12}));
  CHECK(doubled("asymmetric", "mode = \"nearest\"") == floats({0, 0, 12, 12}));
  CHECK(doubled("asymmetric", "nearest_mode = \"round_prefer_ceil\"") == floats({0, 12, 12, 12}));
  CHECK(doubled("half_pixel", "mode = \"linear\"") == floats({0, 3, 9, 12}));
  CHECK_CLOSE(doubled("align_corners", "mode = \"linear\""), floats({0, 4, 8, 12}));
}

TEST_CASE("a backward slice clamps the extremes of int64") {
  CHECK(compute(R"(from = Constant<value_ints = [9223372036854775807]>()
                   to = Constant<value_ints = [-9223372036854775808]>()
                   step = Constant<value_ints = [-2]>()
                   y = Slice(x, from, to, , step))",
                counting({6})) == floats({5, 3, 1}));
}

TEST_CASE("softmax survives a huge scale") {
  CHECK(compute("s = Constant<value_float = 7.7e20>() l = Mul(x, s) y = Softmax(l)",
                floats({0.3F, 0.7F, -1})) == floats({0, 1, 0}));
}

TEST_CASE("before opset 13 softmax spans every axis from the second on") {
  const Tensor x = Tensor::zeros(f32, {1, 2, 4});
  CHECK(compute("y = Softmax(x)", x, 11).at<float>(0) == 0.125F);
  CHECK(compute("y = Softmax(x)", x, 13).at<float>(0) == 0.25F);
}

}  // namespace
}  // namespace tenon::test
