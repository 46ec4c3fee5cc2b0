// Each primitive against values worked out on paper, or against its definition as plain loops.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <support/random.hpp>
#include <tenon/interpreter.hpp>

namespace tenon::test {
namespace {

using namespace primitive;
using enum ScalarOperation;

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

Tensor run(Primitive primitive, const std::vector<Tensor>& operands = {}) {
  Graph graph;
  std::vector<Value> values;
  values.reserve(operands.size());
  for (const Tensor& operand : operands) values.push_back(graph.constant(operand));
  return interpret(graph.add(std::move(primitive), values), operands).front();
}

Tensor run(ScalarOperation operation, const std::vector<Tensor>& operands) {
  return run(Elementwise{operation}, operands);
}

TEST_CASE("integers wrap, and never trap") {
  const Tensor x = longs({lowest, 7, -7, 7, highest});
  const Tensor y = longs({-1, 0, 2, -2, 2});
  CHECK(run(add, {x, y}) == longs({highest, 7, -5, 5, lowest + 1}));
  CHECK(run(multiply, {x, y}) == longs({lowest, 0, -14, -14, -2}));
  CHECK(run(divide, {x, y}) == longs({lowest, 0, -3, -3, highest / 2}));
  CHECK(run(remainder, {x, y}) == longs({0, 0, -1, 1, 1}));
  CHECK(run(absolute, {x}) == longs({lowest, 7, 7, 7, highest}));
  CHECK(run(power, {longs({3, 2, -1, -1, 0, 2}), longs({4, -1, -3, -2, 0, 64})}) ==
        longs({81, 0, -1, 1, 1, 0}));
  const Tensor largest = vector_of<std::uint16_t>({65535});
  CHECK(run(multiply, {largest, largest}) == vector_of<std::uint16_t>({1}));
  CHECK(run(divide, {vector_of<std::uint16_t>({9}), largest}) == vector_of<std::uint16_t>({0}));
}

TEST_CASE("long shifts move every bit out") {
  const Tensor counts = vector_of<std::int8_t>({1, 8, -1});
  CHECK(run(shift_left, {Tensor::scalar<std::int8_t>(-65), counts}) ==
        vector_of<std::int8_t>({126, 0, 0}));
  CHECK(run(shift_right, {Tensor::scalar<std::int8_t>(-65), counts}) ==
        vector_of<std::int8_t>({-33, -1, -1}));
  CHECK(run(shift_right, {vector_of<std::uint8_t>({255}), vector_of<std::uint8_t>({7, 8})}) ==
        vector_of<std::uint8_t>({1, 0}));
}

TEST_CASE("casts saturate from floats and wrap from integers") {
  const Tensor x = floats({-1.9F, 0, 300, not_a_number, -infinity, 1e30F});
  CHECK(run(Elementwise{cast, u8}, {x}) == vector_of<std::uint8_t>({0, 0, 255, 0, 0, 255}));
  CHECK(run(Elementwise{cast, i64}, {x}) == longs({-1, 0, 300, 0, lowest, highest}));
  CHECK(run(Elementwise{cast, boolean}, {x}) == vector_of({true, false, true, true, true, true}));
  CHECK(run(Elementwise{cast, i8}, {longs({200, -129})}) == vector_of<std::int8_t>({-56, 127}));
}

TEST_CASE("floats keep NaN and round halves to even") {
  const Tensor x = floats({not_a_number, 1, 2});
  const Tensor y = floats({0, not_a_number, 3});
  CHECK_CLOSE(run(minimum, {x, y}), floats({not_a_number, not_a_number, 2}));
  CHECK_CLOSE(run(maximum, {x, y}), floats({not_a_number, not_a_number, 3}));
  CHECK(run(less_equal, {x, y}) == vector_of({false, false, true}));
  CHECK(run(round, {floats({0.5F, 1.5F, -2.5F})}) == floats({0, 2, -2}));
  CHECK(run(sigmoid, {floats({-100, 0, 100, -infinity})}) ==
        floats({static_cast<float>(std::exp(-100.0)), 0.5F, 1, 0}));
}

TEST_CASE("every operation gives each element the same answer alone as in a row") {
  Random random(1);
  const ElementType type = GENERATE(boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
  const auto element = [](const Tensor& x, int k) { return run(Slice{{k}, {1}, {1}}, {x}); };
  for (int code = 0; code < scalar_operation_count; ++code) {
    const auto operation = static_cast<ScalarOperation>(code);
    if (!accepts(operation, type)) continue;
    CAPTURE(format_as(operation), format_as(type));
    std::vector<Tensor> rows(arity(operation));
    for (Tensor& row : rows) row = random.awkward_tensor(type, {37}, 0.5);
    if (operation == select) rows[0] = random.tensor(boolean, {37});
    const Tensor together = run(operation, rows);
    for (const int k : {0, 17, 36}) {
      std::vector<Tensor> alone = rows;
      for (Tensor& row : alone) row = element(row, k);
      CHECK_CLOSE(element(together, k), run(operation, alone), exactly);
    }
  }
}

TEST_CASE("operands broadcast") {
  CHECK(run(subtract, {floats({2, 1}, {10, 20}), floats({1, 2, 3})}) ==
        floats({2, 3}, {9, 8, 7, 19, 18, 17}));
  CHECK(run(select, {Tensor::of({2, 1}, {true, false}), floats({1, 2}), Tensor::scalar(9.0F)}) ==
        floats({2, 2}, {1, 2, 9, 9}));
  CHECK(run(multiply, {counting({3, 700}), Tensor::scalar(1.0F)}) == counting({3, 700}));
}

TEST_CASE("movement primitives") {
  const Tensor x = counting({2, 3});
  CHECK(run(Iota{3}) == longs({0, 1, 2}));
  CHECK(run(Reshape{{6}}, {x}).data() == x.data());
  CHECK(run(Transpose{{1, 0}}, {x}) == floats({3, 2}, {0, 3, 1, 4, 2, 5}));
  CHECK(run(Broadcast{{2, 2}}, {counting({2, 1})}) == floats({2, 2}, {0, 0, 1, 1}));
  CHECK(run(Slice{{1, 2}, {-1, -2}, {2, 2}}, {x}) == floats({2, 2}, {5, 3, 2, 0}));
  CHECK(run(Pad{{0, 1}, {0, 0}}, {x, Tensor::scalar(9.0F)}) ==
        floats({2, 4}, {9, 0, 1, 2, 9, 3, 4, 5}));
  CHECK(run(Concat{1}, {x, counting({2, 0}), counting({2, 1})}) ==
        floats({2, 4}, {0, 1, 2, 0, 3, 4, 5, 1}));
  CHECK(run(Window{0, 2, 2, 3}, {counting({7})}) == floats({2, 2}, {0, 3, 2, 5}));
}

TEST_CASE("a transposition that is wider than one band") {
  const Tensor turned = run(Transpose{{1, 0}}, {counting({150, 70})});
  CHECK(turned.at<int>(69 * 150 + 149) == 149 * 70 + 69);
  CHECK(run(Transpose{{1, 0}}, {turned}) == counting({150, 70}));
}

TEST_CASE("gather and scatter") {
  const Tensor x = counting({2, 3});
  const Tensor updates = floats({2, 2}, {10, 20, 30, 40});
  CHECK(run(Gather{1}, {x, longs({-1, 0})}) == floats({2, 2}, {2, 0, 5, 3}));
  CHECK(run(Scatter{1}, {x, longs({2, -1}), updates}) == floats({2, 3}, {0, 1, 20, 3, 4, 40}));
  CHECK(run(Scatter{1, Reduction::sum}, {x, longs({2, -1}), updates}) ==
        floats({2, 3}, {0, 1, 32, 3, 4, 75}));
  CHECK(x == counting({2, 3}));
  CHECK_THROWS_WITH(run(Gather{1}, {x, longs({3})}),
                    "gather: the index 3 is out of range for an axis of size 3");
  CHECK_THROWS_AS(run(Gather{1}, {x, Tensor::scalar(~std::uint64_t{0})}), InputError);
  CHECK_THROWS_AS(run(Scatter{1}, {x, longs({0, -4}), updates}), InputError);
}

TEST_CASE("reductions and scans") {
  const Tensor x = counting({2, 3, 2});
  CHECK(run(Reduce{Reduction::sum, {0, 2}}, {x}) == floats({1, 3, 1}, {14, 22, 30}));
  CHECK(run(Reduce{Reduction::minimum, {0}}, {counting({0, 1})}) == floats({1, 1}, {infinity}));
  CHECK(run(Reduce{Reduction::maximum, {0}}, {vector_of({false, true})}) == vector_of({true}));
  CHECK(run(Scan{Reduction::sum, 1}, {x}) ==
        floats({2, 3, 2}, {0, 1, 2, 4, 6, 9, 6, 7, 14, 16, 24, 27}));
  CHECK(run(Scan{Reduction::maximum, 0}, {longs({1, 3, 2})}) == longs({1, 3, 3}));
}

TEST_CASE("sums of f32 are kept in f64") {
  const Tensor x = floats({1, 3}, {1e8F, 1, -1e8F});
  const Tensor ones = floats({1, 1, 3}, {1, 1, 1});
  CHECK(run(Reduce{Reduction::sum, {1}}, {x}).at<float>(0) == 1);
  CHECK(run(Scan{Reduction::sum, 1}, {x}).at<float>(2) == 1);
  CHECK(run(MatMul{}, {x, ones.reshaped({3, 1})}).at<float>(0) == 1);
  CHECK(run(Conv{{1}, {1}, {0}, {0}}, {x.reshaped({1, 1, 3}), ones}).at<float>(0) == 1);
}

TEST_CASE("matrix products broadcast, wrap and may be empty") {
  CHECK(run(MatMul{}, {counting({2, 1, 1, 2}), counting({2, 2, 1})}) ==
        floats({2, 2, 1, 1}, {1, 3, 3, 13}));
  CHECK(run(MatMul{}, {counting({2, 0}), counting({0, 1})}) == floats({2, 1}, {0, 0}));
  const Tensor bytes = Tensor::of<std::int8_t>({1, 1}, {-20});
  CHECK(run(MatMul{}, {bytes, bytes}) == Tensor::of<std::int8_t>({1, 1}, {-112}));
}

/// One element of a convolution over two spatial axes, straight from the definition.
int convolved(const Tensor& x, const Tensor& weights, const Conv& how, const Extents& at) {
  const Extents& in = x.extents();
  const Extents& filter = weights.extents();
  const std::int64_t taps = weights.size() / filter[0];
  int sum = 0;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    const auto source = [&](int axis, std::int64_t k) {
      return at[axis + 2] * how.strides[axis] + k * how.dilations[axis] -
             how.pads_before[axis].value();
    };
    const std::int64_t row = source(0, tap / filter[3] % filter[2]);
    const std::int64_t column = source(1, tap % filter[3]);
    if (row < 0 || row >= in[2] || column < 0 || column >= in[3]) continue;
    const std::int64_t channel =
        at[1] / (filter[0] / how.groups) * filter[1] + tap / (filter[2] * filter[3]);
    sum += weights.at<int>(at[1] * taps + tap) *
           x.at<int>(((at[0] * in[1] + channel) * in[2] + row) * in[3] + column);
  }
  return sum;
}

TEST_CASE("convolutions follow their definition") {
  Random random(2);
  const auto up_to = [&](std::int64_t most) { return random.integer(1, most); };
  for (int round = 0; round < 20; ++round) {
    const Conv how{{up_to(2), up_to(3)},
                   {up_to(2), up_to(2)},
                   {up_to(3) - 1, up_to(3) - 1},
                   {up_to(3) - 1, up_to(3) - 1},
                   up_to(3)};
    const std::int64_t channels = up_to(12);
    const Tensor x = random.tensor(i32, {2, channels * how.groups, 4 + up_to(25), 4 + up_to(25)});
    const Tensor weights =
        random.tensor(i32, {up_to(2) * how.groups, channels, up_to(3), up_to(3)});
    const Tensor result = run(how, {x, weights});
    const Extents& out = result.extents();
    Tensor expected(i32, out);
    for (std::int64_t k = 0; k < expected.size(); ++k) {
      const std::int64_t plane = k / (out[2] * out[3]);
      expected.elements<int>()[k] = convolved(
          x, weights, how, {plane / out[1], plane % out[1], k / out[3] % out[2], k % out[3]});
    }
    CHECK_CLOSE(result, expected);
  }
}

TEST_CASE("a convolution multiplies its padding like any other element") {
  CHECK_CLOSE(
      run(Conv{{1}, {1}, {1}, {0}}, {floats({1, 1, 1}, {2}), floats({1, 1, 1}, {infinity})}),
      floats({1, 1, 2}, {not_a_number, infinity}));
}

}  // namespace
}  // namespace tenon::test
