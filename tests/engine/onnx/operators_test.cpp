// What the importer adds to the library: attributes, defaults and the differences between opsets.
#include <cmath>

#include "models.hpp"

namespace tenon::test {
namespace {

std::string list(const std::string& name, const std::string& elements) {
  return name + " = Constant<value_ints = [" + elements + "]>() ";
}

TEST_CASE("operators are listed in order") {
  const std::vector<std::string> names = onnx_operators();
  CHECK(std::ranges::is_sorted(names));
  CHECK(std::ranges::contains(names, "LayerNormalization"));
}

TEST_CASE("each function of one operand is the one that it is named for") {
  const double x = 0.75;
  const std::map<std::string, double> expected{
      {"Abs", x},
      {"Asinh", std::asinh(x)},
      {"Atanh", std::atanh(x)},
      {"Ceil", 1},
      {"Cos", std::cos(x)},
      {"Cosh", std::cosh(x)},
      {"Erf", std::erf(x)},
      {"Exp", std::exp(x)},
      {"Floor", 0},
      {"HardSigmoid", 0.65},
      {"HardSwish", x * 0.625},
      {"Log", std::log(x)},
      {"Mish", x * std::tanh(std::log1p(std::exp(x)))},
      {"Neg", -x},
      {"Reciprocal", 1 / x},
      {"Round", 1},
      {"Selu", 1.050701 * x},
      {"Sign", 1},
      {"Sin", std::sin(x)},
      {"Sinh", std::sinh(x)},
      {"Softsign", x / (1 + x)},
      {"Sqrt", std::sqrt(x)},
      {"Tan", std::tan(x)},
      {"ThresholdedRelu", 0},
  };
  for (const auto& [name, value] : expected) {
    CAPTURE(name);
    CHECK_CLOSE(compute("y = " + name + "(x)", Tensor::scalar(x)), Tensor::scalar(value));
  }
}

TEST_CASE("elementwise attributes") {
  const Tensor x = floats({-2, 0.25F, 3});
  CHECK(compute("y = LeakyRelu<alpha = 2>(x)", x) == floats({-4, 0.25F, 3}));
  CHECK(compute("y = Shrink<bias = 1.0>(x)", x) == floats({-1, 0, 2}));
  CHECK(compute("y = Cast<to = 7>(x)", x) == longs({-2, 0, 3}));
  CHECK(compute("n = Neg(x) y = Mean(x, x, x, n)", x) == floats({-1, 0.125F, 1.5F}));
  CHECK(compute("y = IsInf<detect_negative = 0>(x)", floats({infinity, -infinity})) ==
        vector_of({true, false}));
  CHECK(compute("half = Constant<value_float = 0.5>() y = Pow(x, half)", longs({9})) == longs({3}));
  CHECK(compute("y, mask = Dropout(x)", x) == x);
}

TEST_CASE("attributes that became inputs work in both forms") {
  const Tensor x = counting({1, 4});
  CHECK(compute("y = Clip<min = 1.0, max = 2.0>(x)", x, 10) == floats({1, 4}, {1, 1, 2, 2}));
  CHECK(compute("y = Slice<starts = [1], ends = [-1], axes = [1]>(x)", x, 9) ==
        floats({1, 2}, {1, 2}));
  CHECK(compute("y = Pad<pads = [0, 1, 0, -2], value = 7.0>(x)", x, 10) ==
        floats({1, 3}, {7, 0, 1}));
  CHECK(compute("y = Squeeze<axes = [0]>(x)", x, 12) == counting({4}));
  CHECK(compute(list("a", "-1") + "y = Unsqueeze(x, a)", x, 13) == counting({1, 4, 1}));
  CHECK(compute("y = ReduceSum<axes = [1]>(x)", x, 12) == floats({1, 1}, {6}));
  CHECK(compute("y = ReduceMean<axes = [1], keepdims = 0>(x)", x, 17) == floats({1.5F}));
  CHECK(compute("a, y = Split<axis = 1, split = [3, 1]>(x)", x, 11) == floats({1, 1}, {3}));
  CHECK(compute("v, y = TopK<k = 2>(x)", x, 9) == longs({1, 2}, {3, 2}));
  CHECK_THROWS_WITH(compute("y = ReduceMean<axes = [1]>(x)", x, 18),
                    ContainsSubstring("'axes' is not supported in opset 18"));
}

TEST_CASE("reductions") {
  const Tensor x = floats({3, -4});
  CHECK(compute("y = ReduceL1(x)", x) == floats({7}));
  CHECK(compute("y = ReduceL2(x)", x) == floats({5}));
  CHECK(compute("y = ReduceSumSquare<noop_with_empty_axes = 1>(x)", x) == floats({9, 16}));
  CHECK(compute("y = ArgMax<select_last_index = 1>(x)", floats({5, 5, 1})) == longs({1}));
  CHECK(compute(list("a", "0") + "y = CumSum<exclusive = 1, reverse = 1>(x, a)",
                floats({1, 2, 3})) == floats({5, 3, 0}));
}

TEST_CASE("movement") {
  CHECK(compute("y = Flatten<axis = -1>(x)", counting({2, 3, 4})) == counting({6, 4}));
  CHECK(compute("a, y = Split<num_outputs = 2>(x)", counting({5})) == floats({3, 4}));
  CHECK(compute(list("s", "2, 1") + "y = Expand(x, s)", counting({2})) ==
        floats({2, 2}, {0, 1, 0, 1}));
  CHECK(compute("y = Trilu<upper = 0>(x)", counting({2, 2})) == floats({2, 2}, {0, 0, 2, 3}));
  CHECK(compute("y = DepthToSpace<blocksize = 2, mode = \"CRD\">(x)", counting({1, 8, 1, 1})) ==
        counting({1, 2, 2, 2}));
  CHECK(compute("d = DepthToSpace<blocksize = 2>(x) y = SpaceToDepth<blocksize = 2>(d)",
                counting({2, 8, 2, 3})) == counting({2, 8, 2, 3}));
  CHECK(compute("y = Shape<start = -2, end = 9>(x)", counting({2, 3, 4})) == longs({3, 4}));
  CHECK(compute(list("d", "3") + list("v", "4, 5") + "y = OneHot(x, d, v)", longs({-1, 3})) ==
        longs({2, 3}, {4, 4, 5, 4, 4, 4}));
}

TEST_CASE("Gemm scales and transposes, and adds no node for a factor of 1") {
  CHECK(compute("y = Gemm<transA = 1, alpha = 2.0, beta = -1.0>(x, x, x)", counting({2, 2})) ==
        floats({2, 2}, {8, 11, 10, 17}));
  CHECK(load("(float[2,2] x) => (y) { y = Gemm(x, x, x) }").nodes().size() == 3);
}

TEST_CASE("automatic padding puts the odd element after or before") {
  const Tensor x = floats({1, 1, 3}, {1, 2, 4});
  const std::string ones = "w = Constant<value = float[1,1,2] {1, 1}>() ";
  CHECK(compute(ones + "y = Conv<auto_pad = \"SAME_UPPER\">(x, w)", x) ==
        floats({1, 1, 3}, {3, 6, 4}));
  CHECK(compute(ones + "y = Conv<auto_pad = \"SAME_LOWER\", strides = [2]>(x, w)", x) ==
        floats({1, 1, 2}, {1, 6}));
  CHECK(compute("y = AveragePool<kernel_shape = [2], auto_pad = \"SAME_UPPER\">(x)", x) ==
        floats({1, 1, 3}, {1.5F, 3, 4}));
}

TEST_CASE("MaxPool gives indices in either storage order") {
  const Tensor x = floats({1, 1, 2, 2}, {0, 9, 1, 2});
  CHECK(compute("v, y = MaxPool<kernel_shape = [2, 2]>(x)", x).at<int>(0) == 1);
  CHECK(compute("v, y = MaxPool<kernel_shape = [2, 2], storage_order = 1>(x)", x).at<int>(0) == 2);
}

TEST_CASE("norms") {
  const Tensor x = floats({1, 4}, {0, 2, 5, 1});
  const std::string pair = "g = Constant<value_floats = [2.0, 3.0]>() ";
  CHECK_CLOSE(compute(pair + "y = GroupNormalization<num_groups = 2, epsilon = 0.0>(x, g, g)", x),
              floats({1, 4}, {0, 4, 6, 0}));
  CHECK(compute("n, y = LayerNormalization(x, x)", x) == floats({1, 1}, {2}));
  CHECK(compute("y = LpNormalization<p = 1>(x)", floats({2, 2}, {1, -3, 0, 0})) ==
        floats({2, 2}, {0.25F, -0.75F, 0, 0}));
  CHECK_CLOSE(compute("y = LRN<size = 2, alpha = 2.0, beta = 1.0>(x)", floats({1, 2}, {1, 2})),
              floats({1, 2}, {1.0F / 6, 0.4F}));
}

TEST_CASE("random halves have their type, and uniform ones stay below 1") {
  for (const auto& [code, type] : {std::pair("10", f16), {"16", bf16}}) {
    const std::string attributes =
        std::string("<seed = 1.0, shape = [100000], dtype = ") + code + ">()";
    const Tensor uniform = compute("y = RandomUniform" + attributes, floats({0}), 22);
    CHECK(uniform.type() == type);
    const Tensor wide = converted(uniform, f32);
    CHECK(std::ranges::max(wide.elements<float>()) < 1);
    CHECK(std::ranges::max(wide.elements<float>()) > 0.99);
    CHECK(compute("y = RandomNormal" + attributes, floats({0}), 22).type() == type);
  }
}

TEST_CASE("OneHot gives the type of its values, whatever its indices have") {
  const std::string values =
      "v = Constant<value_floats = [0.0, 0.1]>() d = Constant<value_int = 2>() ";
  CHECK(compute(values + "h = Cast<to = 10>(x) y = OneHot(h, d, v)", floats({1})) ==
        floats({1, 2}, {0, 0.1F}));
}

TEST_CASE("Resize by sizes, and Upsample") {
  CHECK(compute(list("s", "2") + "y = Resize<mode = \"linear\">(x, , , s)", counting({4})) ==
        floats({0.5F, 2.5F}));
  CHECK(compute("y = Upsample<scales = [1.5]>(x)", counting({2}), 7) == floats({0, 0, 1}));
  CHECK(compute("y = Upsample<scales = [0.33333334]>(x)", counting({9}), 7) == floats({0, 3, 6}));
}

}  // namespace
}  // namespace tenon::test
