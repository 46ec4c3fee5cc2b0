// Sizes of an ONNX model that broadcast because they turn out to be 1.
#include <support/random.hpp>

#include "both_engines.hpp"

namespace tenon::test {
namespace {

TEST_CASE("either of two symbolic sizes may be 1") {
  BothEngines run("(float[n] a, float[m] b) => (y) { y = Sub(a, b) }");
  CHECK(run({{"a", floats({5, 7})}, {"b", floats({1, 2})}}).at("y") == floats({4, 5}));
  CHECK(run({{"a", floats({5})}, {"b", floats({1, 2})}}).at("y") == floats({4, 3}));
  CHECK(run({{"a", floats({5, 7})}, {"b", floats({1})}}).at("y") == floats({4, 6}));
  CHECK(run({{"a", floats({})}, {"b", floats({})}}).at("y") == floats({}));
  CHECK_THROWS_WITH(run({{"a", counting({2})}, {"b", counting({3})}}),
                    ContainsSubstring("input 'a'") && ContainsSubstring("input 'b'"));
}

TEST_CASE("a symbolic size may be 1 against a fixed one") {
  BothEngines run("(float[n] a, float[3] b) => (y) { y = Max(a, b) }");
  CHECK(run({{"a", floats({1})}, {"b", counting({3})}}).at("y") == floats({1, 1, 2}));
  CHECK_THROWS_AS(run({{"a", counting({2})}, {"b", counting({3})}}), InputError);
}

TEST_CASE("the first column of a symbolic axis broadcasts over the rest") {
  BothEngines run(R"((float[2,n] x) => (y) <int64[1] zero = {0}, int64[1] one = {1}> {
    first = Slice(x, zero, one, one)
    y = Sub(x, first)
  })");
  CHECK(run({{"x", counting({2, 3})}}).at("y") == floats({2, 3}, {0, 1, 2, 0, 1, 2}));
  CHECK(run({{"x", counting({2, 1})}}).at("y") == floats({2, 1}, {0, 0}));
}

TEST_CASE("so does the last") {
  BothEngines run(R"((float[2, n] x) => (y) {
    start = Constant<value_ints = [-1]>()
    end = Constant<value_ints = [9223372036854775807]>()
    last = Slice(x, start, end, start)
    y = Sub(x, last)
  })");
  CHECK(run({{"x", counting({2, 3})}}).at("y") == floats({2, 3}, {-2, -1, 0, -2, -1, 0}));
}

TEST_CASE("one mask may serve a whole batch, and leaves the scores' sizes as they are") {
  BothEngines run(R"((float[b,2,n,8] q, float[c,2,8,n] k, float[rows,1,1,keys] mask) => (y) {
    scores = MatMul(q, k)
    masked = Add(scores, mask)
    y = Softmax(masked)
  })");
  CHECK(run.graph().outputs()[0].value.shape().back() == Dim("n"));
  for (const auto [b, c, rows, keys] : {std::array{3, 3, 3, 20}, {3, 1, 1, 20}, {1, 3, 3, 1}}) {
    const Bindings sizes{{"b", b}, {"c", c}, {"n", 20}, {"rows", rows}, {"keys", keys}};
    CHECK(run(Random(1).inputs(run.graph(), sizes)).at("y").extents() == Extents{3, 2, 20, 20});
  }
}

TEST_CASE("Expand stretches whichever side is 1") {
  BothEngines run("(float[n] x, float[m] like) => (y) { s = Shape(like) y = Expand(x, s) }");
  CHECK(run({{"x", floats({7})}, {"like", counting({2})}}).at("y") == floats({7, 7}));
  CHECK(run({{"x", floats({7, 8})}, {"like", counting({1})}}).at("y") == floats({7, 8}));
}

}  // namespace
}  // namespace tenon::test
