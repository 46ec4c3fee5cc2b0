#include <catch2/catch_test_macros.hpp>

#include <support/literals.hpp>
#include <support/random.hpp>
#include <tenon/tenon.hpp>

namespace tenon::test {
namespace {

TEST_CASE("a comparison finds the largest errors and where they are") {
  const Difference difference =
      compare(floats({2, 3}, {1, 2, 101, 0.75, 5, 0.125}), floats({2, 3}, {1, 2, 100, 0.5, 5, 0}));
  CHECK(difference.scale == 100);
  CHECK(difference.largest_absolute.error == 1);
  CHECK(difference.largest_absolute.position == Extents{0, 2});
  CHECK(difference.largest_absolute.actual == 101);
  CHECK(difference.largest_absolute.expected == 100);
  CHECK(difference.largest_relative.error == 0.5);
  CHECK(difference.largest_relative.position == Extents{1, 0});
  CHECK(difference.mismatches == 3);
  CHECK(difference.first_mismatch->position == Extents{0, 2});
}

TEST_CASE("the default tolerance follows the scale, and catches one wrong element") {
  for (const float scale : {1e-20F, 1.0F, 1e20F}) {
    Tensor expected = Random(1).tensor(f32, {100, 100});
    for (float& element : expected.elements<float>()) element *= scale;
    Tensor actual = expected.clone();
    for (float& element : actual.elements<float>()) element += 1e-5F * scale;
    CHECK(compare(actual, expected).agrees());

    actual.elements<float>()[1234] += 1e-3F * scale;
    const Difference difference = compare(actual, expected);
    CHECK(difference.mismatches == 1);
    CHECK(difference.largest_absolute.position == Extents{12, 34});
  }
}

TEST_CASE("an error in ULP counts the numbers in between, across zero too") {
  const auto steps = [](const Tensor& left, const Tensor& right) {
    return compare(left, right).largest_ulp.error;
  };
  CHECK(steps(floats({1 + 0x3p-23F}), floats({1})) == 3);
  CHECK(steps(floats({-0x1p-149F}), floats({0x1p-148F})) == 3);
  CHECK(steps(floats({-0.0F}), floats({0})) == 0);
  CHECK(steps(vector_of({-1.0}), vector_of({-1 - 0x1p-52})) == 1);
  CHECK(steps(vector_of<Float16>({1.0}), vector_of<Float16>({2.0})) == 1024);
}

TEST_CASE("f64 is held to more digits than f32, and integers to all") {
  CHECK(compare(vector_of({1 + 1e-13}), vector_of({1.0})).agrees());
  CHECK(!compare(vector_of({1 + 1e-7}), vector_of({1.0})).agrees());
  CHECK(!compare(vector_of({true}), vector_of({false})).agrees());
  CHECK(compare(longs({INT64_MAX - 1}), longs({INT64_MAX})).first_mismatch->error == 1);
  CHECK(compare(longs({INT64_MIN}), longs({INT64_MAX})).first_mismatch->error == 0x1p64);
}

TEST_CASE("tolerances that are given replace the defaults") {
  const auto agrees = [](double relative, double absolute) {
    return compare(floats({11}), floats({8}), {relative, absolute}).agrees();
  };
  CHECK(agrees(0.25, 1));
  CHECK(!agrees(0.25, 0));
  CHECK(!agrees(0, 1));
  CHECK(compare(longs({3}), longs({4}), {.absolute = 1}).agrees());
  CHECK_THROWS_AS(agrees(-1, 0), InputError);
  CHECK_THROWS_AS(agrees(0, not_a_number), InputError);
}

TEST_CASE("NaN and infinity must be where they are expected") {
  const Tensor special = floats({not_a_number, infinity, -infinity, 1});
  CHECK(compare(special, special).agrees());
  CHECK(compare(special, special).scale == 1);

  const Difference difference =
      compare(floats({1, -infinity, not_a_number, infinity}), special, {1e30, 1e30});
  CHECK(difference.mismatches == 4);
  CHECK(difference.nan_mismatches == 2);
  CHECK(difference.infinity_mismatches == 2);
  CHECK(difference.scaled_error() == infinity);
}

TEST_CASE("empty tensors agree, and other types or shapes do not") {
  CHECK(compare(counting({0, 3}), counting({0, 3})).agrees());
  CHECK(!compare(counting({2, 3}), counting({3, 2})).agrees());
  CHECK(compare(longs({1}), floats({1})).wrong_type == TensorType{i64, {1}});
}

TEST_CASE("a graph's outputs are judged one by one, in its order") {
  // It gives another value on each call, so the two engines cannot agree.
  const auto next = [calls = 0.0F](std::span<const Tensor>) mutable {
    return std::vector{Tensor::scalar(++calls)};
  };
  Graph graph;
  const Value x = graph.input("x", f32, {"n", 5});
  graph.output("steady", softmax(x));
  const Tensors inputs{{"x", Random(1).tensor(f32, {3, 5})}};
  CHECK(compare(graph, inputs).agrees());

  const primitive::HostCall call{
      "next", std::make_shared<primitive::HostFunction>(next), {TensorType{f32}}, true};
  graph.output("drifting", graph.add(call, {x}).result());
  const Comparison comparison = compare(graph, inputs);
  CHECK(!comparison.agrees());
  REQUIRE(comparison.outputs.size() == 2);
  CHECK(comparison.outputs[0].name == "steady");
  CHECK(format_as(comparison.outputs[0].type) == "f32[3, 5]");
  CHECK(comparison.outputs[0].agrees());
  CHECK(!comparison.outputs[1].agrees());
}

}  // namespace
}  // namespace tenon::test
