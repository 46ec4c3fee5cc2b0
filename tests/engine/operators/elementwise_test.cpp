#include <cmath>
#include <numbers>

#include "formula.hpp"

namespace tenon::test {
namespace {

TEST_CASE("a number takes the tensor's type, on either side") {
  CHECK(run(floats({1, 4}), FORMULA(2 - x / 4 + 0.5 * -x)) == floats({1.25F, -1}));
  CHECK(run(vector_of<std::uint8_t>({200}), FORMULA(x + 100)) == vector_of<std::uint8_t>({44}));
  constexpr std::int64_t odd = (std::int64_t{1} << 60) + 1;
  CHECK(run(longs({2}), FORMULA(x + odd)) == longs({odd + 2}));
  CHECK_THROWS_WITH(run(longs({2}), FORMULA(x * 0.5)), ContainsSubstring("not a value of i64"));
  CHECK_THROWS_WITH(run(vector_of({1U}), FORMULA(x + -1)), ContainsSubstring("not a value of u32"));
  CHECK_THROWS_WITH(run(floats({1}), FORMULA(where(x > 0, 1, 2))),
                    ContainsSubstring("two numbers"));
}

TEST_CASE("comparisons and logic") {
  const Tensor given = floats({1, 2, 3, not_a_number});
  CHECK(run(given, FORMULA((x > 1) & (3 >= x))) == vector_of({false, true, true, false}));
  CHECK(run(given, FORMULA((x < 2) | is_nan(x))) == vector_of({true, false, false, true}));
  CHECK(run(given, FORMULA((x <= 2) ^ equal(x, 2))) == vector_of({true, false, false, false}));
  CHECK(run(given, FORMULA(where(!(x < 3), 0, x))) == floats({1, 2, 0, 0}));
  CHECK(run(longs({0, 5}), FORMULA(!x)) == vector_of({true, false}));
  CHECK(run(longs({0, 5}), FORMULA(~x)) == longs({-1, -6}));
}

TEST_CASE("as a condition, ! still asks whether a value was left out") {
  Graph graph;
  CHECK(!Value());
  CHECK_FALSE(static_cast<bool>(!graph.scalar(boolean, 0)));
}

TEST_CASE("remainders take the sign they should") {
  CHECK(run(longs({7, -7, 6}), FORMULA(modulo(x, 3))) == longs({1, 2, 0}));
  CHECK(run(longs({7, -7, 6}), FORMULA(modulo(x, -3))) == longs({-2, -1, 0}));
  CHECK(run(floats({7, -7}), FORMULA(remainder(x, 3))) == floats({1, -1}));
}

TEST_CASE("small constant powers become products") {
  CHECK(nodes_of({4}, FORMULA(pow(x, 1))).empty());
  CHECK(nodes_of({4}, FORMULA(pow(x, 2))) == "multiply");
  CHECK(nodes_of({4}, FORMULA(pow(x, 3))) == "multiply multiply");
  CHECK(nodes_of({4}, FORMULA(pow(x, -1))) == "divide");
  CHECK(run(floats({-2, 4}), FORMULA(pow(x, 3) + pow(2, x))) == floats({-7.75F, 80}));
  CHECK(run(floats({3}), FORMULA(pow(x, constant(floats({1, 1}, {2}))))) == floats({1, 1}, {9}));
}

/// Compares a formula in f32 with a function in f64, from the tiny to where results overflow.
void check_function(const std::function<Value(Value)>& formula, double (*reference)(double),
                    double absolute = 0) {
  std::vector<float> points{not_a_number};
  for (const float size : {0.0F, 1e-30F, 1e-5F, 0.3F, 0.99999F, 1.0F, 1.00001F, 2.5F, 17.0F, 60.0F,
                           89.2F, 200.0F, 3e8F, 1e25F, 3e38F, infinity}) {
    points.append_range(std::array{size, -size});
  }
  std::vector<float> expected = points;
  for (float& point : expected) point = static_cast<float>(reference(point));
  const Extents extents{std::ssize(points)};
  constexpr double four_units = 4 * std::numeric_limits<float>::epsilon();
  CHECK_CLOSE(run(Tensor::of(extents, points), formula), Tensor::of(extents, expected),
              {four_units, absolute});
}

TEST_CASE("derived functions are accurate over the whole range") {
  check_function(FORMULA(tan(x)), std::tan);
  check_function(FORMULA(sinh(x)), std::sinh);
  check_function(FORMULA(cosh(x)), std::cosh);
  check_function(FORMULA(asinh(x)), std::asinh);
  check_function(FORMULA(acosh(x)), std::acosh);
  check_function(FORMULA(atanh(x)), std::atanh);
  check_function(FORMULA(sign(x)), [](double x) { return x > 0 ? 1 : (x < 0 ? -1 : x); });
}

TEST_CASE("activations keep NaN and do not overflow") {
  check_function(FORMULA(relu(x)), [](double x) { return x < 0 ? 0 : x; });
  check_function(FORMULA(elu(x)), [](double x) { return x < 0 ? std::expm1(x) : x; });
  check_function(FORMULA(silu(x)), [](double x) { return x / (1 + std::exp(-x)); }, 1e-40);
  check_function(FORMULA(softplus(x)),
                 [](double x) { return x > 100 ? x : std::log1p(std::exp(x)); });
  check_function(
      FORMULA(hard_swish(x)), [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }, 1e-7);
  check_function(
      FORMULA(gelu(x)), [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }, 1e-7);
  const auto approximate = [](double x) {
    return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
  };
  check_function(FORMULA(gelu_tanh(x)), approximate, 1e-7);
}

}  // namespace
}  // namespace tenon::test
