// Reductions, norms, products and pools.
#include <cmath>
#include <numbers>

#include "formula.hpp"

namespace tenon::test {
namespace {

TEST_CASE("reductions") {
  const Tensor given = counting({2, 3});
  CHECK(run(given, FORMULA(sum(x, {-1}))) == floats({3, 12}));
  CHECK(run(given, FORMULA(mean(x, {1, 0}, true))) == floats({1, 1}, {2.5F}));
  CHECK(run(given, FORMULA(max(x, {0}) - min(x, {0}) + product(x, {0}))) == floats({3, 7, 13}));
  CHECK(run(given, FORMULA(sum(x, {}))) == given);
  CHECK(run(given, FORMULA(cumulative_sum(x, -1))) == floats({2, 3}, {0, 1, 3, 3, 7, 12}));
  CHECK(run(vector_of<std::uint8_t>({200, 251}), FORMULA(mean(x, {0}))) ==
        Tensor::scalar<std::uint8_t>(225));
}

TEST_CASE("the first extreme wins, and NaN beats all") {
  const Tensor given =
      floats({3, 3}, {1, 5, 5, 9, not_a_number, not_a_number, -infinity, -infinity, -infinity});
  CHECK(run(given, FORMULA(argmax(x, 1))) == longs({1, 1, 0}));
  CHECK(run(given, FORMULA(argmin(x, -1, true))) == longs({3, 1}, {0, 1, 0}));
  CHECK_THROWS_WITH(run(counting({0}), FORMULA(argmax(x, 0))), ContainsSubstring("empty axis"));
}

TEST_CASE("functions of exponentials survive large and infinite logits") {
  const Tensor given = floats({1000, 1000, -infinity});
  constexpr float ln2 = std::numbers::ln2_v<float>;
  CHECK(run(given, FORMULA(softmax(x))) == floats({0.5F, 0.5F, 0}));
  CHECK_CLOSE(run(given, FORMULA(log_softmax(x))), floats({-ln2, -ln2, -infinity}));
  CHECK_CLOSE(run(floats({3, 2}, {1000, 1000, -infinity, -infinity, infinity, 0}),
                  FORMULA(log_sum_exp(x, {1}))),
              floats({1000 + ln2, -infinity, infinity}));
}

TEST_CASE("softmax and layer norm divide once for each row, and leave records") {
  CHECK(nodes_of({2, 8}, FORMULA(softmax(x))) == "reduce subtract exp reduce divide multiply");
  Graph graph;
  const Value x = graph.input("x", f32, {2, 8});
  const Value y = layer_norm(x, {}, {});
  for (const Node& node : graph.nodes()) {
    if (label(node.primitive) == "divide") CHECK(node.result().shape() == Shape{2, 1});
  }
  REQUIRE(graph.records().size() == 1);
  const OperatorRecord& record = graph.records()[0];
  CHECK(record.name == "LayerNormalization");
  CHECK(record.operands == std::vector{x});
  CHECK(record.result == y);
  CHECK(record.attributes.at("axis").at<int>(0) == 1);
}

TEST_CASE("norms") {
  // The large mean would swamp a variance that was computed from the squares.
  const Tensor given = floats({1, 2, 2}, {1e6F, 1e6F + 4, 1, 7});
  const Tensor gain = floats({2, 3});
  const Tensor bias = floats({10, 20});
  CHECK_CLOSE(run(given, FORMULA(layer_norm(x, constant(gain), constant(bias), -1, 0))),
              floats({1, 2, 2}, {8, 23, 8, 23}));
  CHECK_CLOSE(run(given, FORMULA(instance_norm(x, constant(gain), constant(bias), 0))),
              floats({1, 2, 2}, {8, 12, 17, 23}));
  CHECK_CLOSE(run(floats({1, 4}, {0, 2, 5, 1}), FORMULA(group_norm(x, 2, {}, {}, 0))),
              floats({1, 4}, {-1, 1, 1, -1}));
  CHECK_CLOSE(run(floats({1, 7}), FORMULA(rms_norm(x, constant(gain), -1, 0))),
              floats({0.4F, 4.2F}));
  CHECK_CLOSE(
      run(given, FORMULA(batch_norm(x, constant(gain), constant(bias), constant(floats({1e6F, 1})),
                                    constant(floats({3, 8})), 1))),
      floats({1, 2, 2}, {10, 14, 20, 26}));
}

TEST_CASE("vectors multiply as rows and columns") {
  const Tensor pair = floats({1, 2});
  CHECK(run(pair, FORMULA(matmul(x, x))) == Tensor::scalar(5.0F));
  CHECK(run(counting({2, 2}), FORMULA(matmul(x, constant(pair)))) == floats({2, 8}));
  CHECK(run(counting({2, 2, 1}), FORMULA(matmul(constant(pair), x))) == floats({2, 1}, {2, 8}));
}

TEST_CASE("a convolution adds its bias to each feature") {
  const Tensor weights = floats({2, 1, 2}, {1, 1, 1, -1});
  CHECK(run(counting({1, 1, 3}), FORMULA(conv(x, constant(weights), constant(floats({10, 20})),
                                              {.strides = {2}, .pads_after = {1}}))) ==
        floats({1, 2, 2}, {11, 12, 19, 22}));
  CHECK_THROWS_WITH(
      run(counting({1, 1, 3}), FORMULA(conv(x, constant(weights), constant(floats({1}))))),
      ContainsSubstring("an element for each channel"));
}

TEST_CASE("padding takes no part in a maximum") {
  const PoolOptions padded{.window = {2}, .pads_before = {1}, .pads_after = {1}};
  CHECK(run(floats({1, 1, 2}, {-3, -2}), FORMULA(max_pool(x, padded))) ==
        floats({1, 1, 3}, {-3, -2, -2}));
  CHECK(
      run(counting({1, 1, 3, 4}), FORMULA(max_pool(x, {.window = {2, 2}, .dilations = {2, 1}}))) ==
      floats({1, 1, 1, 3}, {9, 10, 11}));
}

TEST_CASE("an average counts padding if asked, and the overhang never") {
  const Tensor given = floats({1, 1, 5}, {3, 6, 9, 12, 15});
  PoolOptions options{.window = {3}, .strides = {2}, .pads_before = {1}};
  const auto averages = [&] { return run(given, FORMULA(flatten(average_pool(x, options)))); };
  CHECK(averages() == floats({4.5F, 9}));
  options.count_padding = true;
  CHECK(averages() == floats({3, 9}));
  options.ceil_mode = true;
  CHECK(averages() == floats({3, 9, 13.5F}));
  // A window that would start in the padding is dropped.
  options = {.window = {2}, .strides = {5}, .pads_after = {1}, .ceil_mode = true};
  CHECK(averages() == floats({4.5F}));
}

}  // namespace
}  // namespace tenon::test
