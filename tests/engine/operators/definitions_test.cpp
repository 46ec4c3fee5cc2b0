// Operators whose formulas are far from their definitions, against those definitions.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <cmath>
#include <complex>
#include <numbers>

#include <support/random.hpp>

#include "formula.hpp"

namespace tenon::test {
namespace {

double dot(const Tensor& left, const Tensor& right) {
  REQUIRE(left.extents() == right.extents());
  double total = 0;
  for (std::int64_t k = 0; k < left.size(); ++k) total += left.at<double>(k) * right.at<double>(k);
  return total;
}

TEST_CASE("a transposed convolution is the adjoint of a convolution") {
  const int seed = GENERATE(range(0, 200));
  CAPTURE(seed);
  Random random(seed);
  ConvOptions options{.groups = random.integer(1, 2)};
  ConvOptions cropped = options;
  Extents image{random.integer(1, 2), options.groups * random.integer(1, 3)};
  Extents filters{options.groups * random.integer(1, 3), image[1] / options.groups};
  for (std::int64_t axes = random.integer(1, 2); axes > 0; --axes) {
    const std::int64_t stride = options.strides.emplace_back(random.integer(1, 4));
    const std::int64_t dilation = options.dilations.emplace_back(random.integer(1, 3));
    const std::int64_t span = (filters.emplace_back(random.integer(1, 5)) - 1) * dilation + 1;
    const Dim before = options.pads_before.emplace_back(random.integer(0, 3));
    const Dim after = options.pads_after.emplace_back(random.integer(0, 3));
    const std::int64_t size = image.emplace_back(span + random.integer(0, 7));
    // The elements beyond the last window come back as zeros.
    cropped.pads_after.push_back(after - (before + size + after - span) % stride);
  }
  cropped = {options.strides, options.dilations, options.pads_before, cropped.pads_after,
             options.groups};
  const Tensor source = random.integers(f64, image, -9, 9);
  const Tensor weights = random.integers(f64, filters, -9, 9);
  const Tensor forward = run(source, FORMULA(conv(x, constant(weights), {}, options)));
  const Tensor y = random.integers(f64, forward.extents(), -9, 9);
  Graph graph;
  graph.output("back", conv_transpose(graph.constant(y), graph.constant(weights), {}, cropped));
  CHECK(dot(forward, y) == dot(source, interpret(graph, {}).at("back")));
}

TEST_CASE("folding windows is the adjoint of taking them") {
  const int seed = GENERATE(range(0, 100));
  CAPTURE(seed);
  Random random(seed);
  const std::int64_t taps = random.pick(std::array{1, 2, 3, 7, 40});
  const PoolOptions sliding{{taps},
                            {random.integer(1, 4)},
                            {random.integer(1, 2)},
                            {random.integer(0, 2)},
                            {random.integer(0, 2)}};
  const Tensor image = random.integers(f64, {2, 1, 2 * taps + random.integer(0, 9)}, -9, 9);
  const Tensor taken =
      run(image, FORMULA(swap_axes(squeeze(pool_windows(x, sliding, 0), {1}), 1, 2)));
  const Tensor columns = random.integers(f64, taken.extents(), -9, 9);
  Graph graph;
  graph.output("back", fold_windows(graph.constant(columns), {image.extents()[2]}, {taps},
                                    {sliding.strides, sliding.dilations, sliding.pads_before,
                                     sliding.pads_after}));
  CHECK(dot(taken, columns) == dot(image, interpret(graph, {}).at("back")));
}

TEST_CASE("the transform of any length is the sum that defines it, and has an inverse") {
  const std::int64_t length = GENERATE(1, 2, 3, 8, 11, 64, 67, 128, 147, 210, 400);
  CAPTURE(length);
  const Tensor signal = Random(1).tensor(f64, {length, 2});
  Tensor expected(f64, {length, 2});
  for (std::int64_t k = 0; k < length; ++k) {
    std::complex<double> total;
    for (std::int64_t n = 0; n < length; ++n) {
      total += std::complex(signal.at<double>(2 * n), signal.at<double>(2 * n + 1)) *
               std::polar(1.0, -2 * std::numbers::pi * (k * n % length) / length);
    }
    expected.elements<double>()[2 * k] = total.real();
    expected.elements<double>()[2 * k + 1] = total.imag();
  }
  constexpr Tolerance rounding{0, 1e-11};
  // A short transform is a product if its length is fixed.
  for (const Dim& size : {Dim(length), Dim("n")}) {
    Graph graph;
    const Value spectrum = dft(graph.input("x", f64, {size, 2}), 0, size);
    graph.output("spectrum", spectrum);
    graph.output("back", inverse_dft(spectrum, 0, size));
    CHECK_CLOSE(interpret(graph, {{"x", signal}}), {{"spectrum", expected}, {"back", signal}},
                rounding);
  }
}

TEST_CASE("einsum takes diagonals, sums and ellipses") {
  const Tensor square = counting({3, 3});
  CHECK(run(square, FORMULA(einsum("ii->i", {x}))) == floats({0, 4, 8}));
  CHECK(run(square, FORMULA(einsum("ii", {x}))) == Tensor::scalar(12.0F));
  CHECK(run(square, FORMULA(einsum("ij,kj,kl", {x, x, x}))) ==
        run(square, FORMULA(matmul(matmul(x, transpose(x)), x))));
  CHECK(run(counting({2, 3}), FORMULA(einsum("...i, ...i -> ...", {x, x}))) == floats({5, 50}));
  CHECK_THROWS_WITH(run(square, FORMULA(einsum("ij->k", {x}))), ContainsSubstring("'k'"));
}

TEST_CASE("the first few of a sort are the start of the whole, ties and NaN included") {
  const Tensor keys = Random(2).awkward_tensor(GENERATE(f32, f64, i64), {5, 300}, 0.5);
  const bool descending = GENERATE(false, true);
  const int count = GENERATE(0, 1, 2, 7, 99, 149, 300);
  CHECK(run(keys, FORMULA(top_indices(x, count, 1, descending))) ==
        run(keys, FORMULA(narrow(argsort(x, 1, descending), 1, 0, count))));
}

TEST_CASE("random numbers have their distribution's moments, and follow their key") {
  constexpr int count = 100'000;
  Graph graph;
  const auto moments = [&](const std::string& name, Value x) {
    const Value neighbours = narrow(x, 0, 1, count - 1) * narrow(x, 0, 0, count - 1);
    graph.output(
        name, concat({mean(x, {0}, true), mean(x * x, {0}, true), mean(neighbours, {0}, true)}, 0));
  };
  moments("uniform", random_uniform(fixed_key(graph, 1), {count}));
  moments("normal", random_normal(fixed_key(graph, 2), {count}));
  const Value logits = log(graph.constant(floats({1, 3}, {1, 0, 3})));
  moments("classes", cast(flatten(random_classes(fixed_key(graph, 3), logits, count)), f32));
  graph.output("fresh", random_uniform(fresh_key(graph, 1), {4}));
  const Tensors first = interpret(graph, {});
  constexpr Tolerance sampling{0, 0.02};  // Four standard errors or more.
  CHECK_CLOSE(first.at("uniform"), floats({0.5F, 1.0F / 3, 0.25F}), sampling);
  CHECK_CLOSE(first.at("normal"), floats({0, 1, 0}), sampling);
  CHECK_CLOSE(first.at("classes"), floats({1.5F, 3, 2.25F}), {0, 0.03});
  const Tensors second = interpret(graph, {});
  CHECK(second.at("normal") == first.at("normal"));
  CHECK(second.at("fresh") != first.at("fresh"));
}

}  // namespace
}  // namespace tenon::test
