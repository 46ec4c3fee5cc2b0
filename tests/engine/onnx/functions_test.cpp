// A model's own functions.
#include <fmt/format.h>

#include "models.hpp"

namespace tenon::test {
namespace {

std::string function(const std::string& text) {
  return R"( <domain: "own", opset_import: ["": 18, "own": 1]> )" + text;
}

Graph load_with(const std::string& nodes, const std::string& functions) {
  return parse_onnx(R"(<ir_version: 10, opset_import: ["": 18, "own": 1]>)"
                    "model (float[3] x) => (y) {" +
                    nodes + "}" + functions);
}

Tensor compute_with(const std::string& nodes, const std::string& functions) {
  return interpret(load_with(nodes, functions), {{"x", floats({-2, 1, 3})}}).at("y");
}

TEST_CASE("each call of a function has values of its own") {
  const std::string functions =
      function("Square (x) => (y) { y = Mul(x, x) }") +
      function("Fourth (a) => (x) { y = own.Square(a) x = own.Square(y) }");
  CHECK(compute_with("a = own.Fourth(x) b = own.Square(x) y = Sub(a, b)", functions) ==
        floats({12, 0, 72}));
}

TEST_CASE("a function's attributes come from the call, its defaults, or nowhere") {
  const std::string body = "(x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }";
  const std::string defaulted = function("Leak <slope: float = 0.5> " + body);
  CHECK(compute_with("y = own.Leak<slope = 2.0>(x)", defaulted) == floats({-4, 1, 3}));
  CHECK(compute_with("y = own.Leak(x)", defaulted) == floats({-1, 1, 3}));
  CHECK_CLOSE(compute_with("y = own.Leak(x)", function("Leak <slope> " + body)),
              floats({-0.02F, 1, 3}));
  CHECK_THROWS_WITH(load_with("y = own.Leak<angle = 2.0>(x)", defaulted),
                    ContainsSubstring("no attribute 'angle'"));
}

TEST_CASE("a call may leave out inputs and outputs") {
  const std::string functions =
      function("Bound (x, low, high) => (same, y) { same = Identity(x) y = Clip(x, low, high) }");
  CHECK(compute_with("zero = Constant<value_float = 0.0>() \"\", y = own.Bound(x, zero)",
                     functions) == floats({0, 1, 3}));
}

TEST_CASE("functions and branches nest within each other") {
  const std::string functions = function("Flip (x) => (y) { y = Neg(x) }") + function(R"(
      Orient (v) => (y) {
        total = ReduceSum<keepdims = 0>(v)
        zero = Constant<value_float = 0.0>()
        is_up = Greater(total, zero)
        y = If(is_up) <then_branch = up () => (x) { x = own.Flip(v) },
                       else_branch = down () => (x) { x = Add(v, v) }>
      })");
  CHECK(compute_with("a = own.Orient(x) y = own.Orient(a)", functions) == floats({4, -2, -6}));
}

TEST_CASE("a function cannot see its caller's values") {
  CHECK_THROWS_WITH(load_with("y = own.Peek(x)", function("Peek (a) => (b) { b = Add(a, x) }")),
                    ContainsSubstring("Peek:y/x") && ContainsSubstring("is not defined"));
}

TEST_CASE("recursion is refused") {
  const std::string functions = function("Ping (x) => (y) { y = own.Pong(x) }") +
                                function("Pong (x) => (y) { y = own.Ping(x) }");
  CHECK_THROWS_WITH(load_with("y = own.Ping(x)", functions),
                    ContainsSubstring("own.Ping calls itself"));
}

TEST_CASE("functions that double forty times over are refused") {
  std::string functions = function("F0 (x) => (y) { y = Neg(x) }");
  for (int k = 0; k < 40; ++k) {
    functions += function(
        fmt::format("F{0} (x) => (y) {{ [a] t = own.F{1}(x) [b] y = own.F{1}(t) }}", k + 1, k));
  }
  CHECK_THROWS_WITH(load_with("y = own.F40(x)", functions), ContainsSubstring("1000000 nodes"));
}

}  // namespace
}  // namespace tenon::test
