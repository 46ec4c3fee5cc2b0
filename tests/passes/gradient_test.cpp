#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <functional>
#include <support/closeness.hpp>
#include <support/literals.hpp>
#include <support/random.hpp>

#include <tenon/gradient.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/operators.hpp>

namespace tenon::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Values = std::vector<Value>;
using Formula = std::function<Value(const Values&)>;
using Unary = std::function<Value(Value)>;

const Bindings sizes{{"n", 5}, {"m", 3}, {"none", 0}};

/// The sum of `y`'s elements, each with a weight of its own, so that a mix-up shows.
Value weighted_sum(Value y) {
  const Value weights = sin(cast(iota(y.graph(), product(y.shape())), f64) + 1);
  return sum(flatten(y) * weights, {0});
}

Tensor central_differences(const Graph& graph, Tensors& point, const std::string& name) {
  constexpr double step = 1e-6;
  Tensor slopes = point.at(name).clone();
  for (std::int64_t index = 0; index < slopes.size(); ++index) {
    double& element = point.at(name).elements<double>()[index];
    const double centre = element;
    const auto at = [&](double position) {
      element = position;
      return interpret(graph, point).at("y").at<double>(0);
    };
    slopes.elements<double>()[index] = (at(centre + step) - at(centre - step)) / (2 * step);
    element = centre;
  }
  return slopes;
}

/// Checks first derivatives against differences of the formula, and second derivatives against
/// differences of the first. The point is random, but for the inputs that are `given`.
void check_derivatives(const std::vector<Shape>& shapes, const Formula& formula,
                       const Tensors& given = {}) {
  for (const int order : {1, 2}) {
    CAPTURE(order);
    Graph graph;
    Values inputs;
    for (const Shape& shape : shapes) {
      inputs.push_back(graph.input("x" + std::to_string(inputs.size()), f64, shape));
    }
    // The sine makes the seed depend on the inputs, so that linear rules are differentiated too.
    Value y = weighted_sum(sin(formula(inputs) + 1));
    if (order == 2) {
      Values slopes = gradient(y, inputs);
      for (Value& slope : slopes) slope = flatten(slope);
      y = weighted_sum(concat(slopes, 0));
    }
    graph.output("y", y);
    Tensors point = Random(1).inputs(graph, sizes);
    for (const auto& [name, tensor] : given) point[name] = tensor.clone();
    Tensors expected;
    for (const auto& [name, tensor] : point) {
      expected["d" + name] = central_differences(graph, point, name);
    }
    for (int index = 0; const Value slope : gradient(y, inputs)) {
      REQUIRE(slope.type() == inputs[index].type());
      graph.output("dx" + std::to_string(index++), slope);
    }
    verify(graph);
    Tensors actual = interpret(graph, point);
    actual.erase("y");
    CHECK_CLOSE(actual, expected, Tolerance{1e-6, 1e-6});
  }
}

void check_unary(const Shape& shape, const Unary& formula, const Tensors& given = {}) {
  check_derivatives({shape}, [&](const Values& x) { return formula(x[0]); }, given);
}

Tensor slope_at(const Tensor& point, const Unary& formula) {
  Graph graph;
  const Value x = graph.constant(point);
  graph.output("slope", gradient(formula(x), {x})[0]);
  return interpret(graph, {}).at("slope");
}

Value positive(Value x) {
  return x * x + 0.5;
}

TEST_CASE("unary operations agree with finite differences") {
  using Function = Value (*)(Value);
  for (int index = 0; const Function function :
                      std::initializer_list<Function>{operator-, abs, floor, ceil, round, exp,
                                                      expm1, sin, cos, tanh, erf, sigmoid, relu,
                                                      gelu, gelu_tanh, silu, mish, hard_swish}) {
    CAPTURE(index++);
    check_unary({"n"}, function);
  }
  for (const Function function : std::initializer_list<Function>{sqrt, log, log1p}) {
    check_unary({"n"}, [&](Value x) { return function(positive(x)); });
  }
}

TEST_CASE("smooth functions are right at zero, where their formulas have a seam") {
  using Function = Value (*)(Value);
  for (int index = 0;
       const Function function : std::initializer_list<Function>{sinh, cosh, asinh, softplus}) {
    CAPTURE(index++);
    check_unary({3}, function, {{"x0", vector_of({-0.5, 0.0, 0.5})}});
  }
}

TEST_CASE("binary operations agree with finite differences, however they broadcast") {
  const auto shapes = GENERATE(std::vector<Shape>{{4}, {4}}, std::vector<Shape>{{"n", 1}, {"m"}},
                               std::vector<Shape>{{}, {2, "n"}}, std::vector<Shape>{{"n"}, {5}});
  using Function = Value (*)(Operand, Operand);
  for (int index = 0;
       const Function function :
       std::initializer_list<Function>{operator+, operator-, operator*, minimum, maximum}) {
    CAPTURE(index++);
    check_derivatives(shapes, [&](const Values& x) { return function(x[0], x[1]); });
  }
  check_derivatives(shapes, [](const Values& x) { return x[0] / positive(x[1]); });
  check_derivatives(shapes, [](const Values& x) { return remainder(x[0] * 4, positive(x[1])); });
  check_derivatives(shapes, [](const Values& x) { return pow(positive(x[0]), x[1]); });
  check_derivatives(shapes, [](const Values& x) { return where(x[0] < x[1], x[0] * 2, x[1]); });
}

TEST_CASE("movement agrees with finite differences") {
  const Shape shape = GENERATE(Shape{5, 3, 2}, Shape{"n", "m", 2});
  check_unary(shape, [](Value x) { return reshape(x, {2, -1}); });
  check_unary(shape, [](Value x) { return transpose(x, {1, 2, 0}); });
  check_unary({shape[0], 1}, [&](Value x) { return broadcast(x, {2, shape[0], 3}); });
  check_derivatives({shape, {}},
                    [](const Values& x) { return pad(x[0], {1, 0, 2}, {0, 2, -1}, x[1]); });
  check_derivatives({shape, {5, 1, 2}},
                    [](const Values& x) { return concat({x[0], x[1], x[0]}, 1); });
}

TEST_CASE("slices of any step agree with finite differences") {
  const Dim step = GENERATE(Dim(1), Dim(2), Dim(3), Dim(-1), Dim(-2), Dim("m") - 1, 1 - Dim("m"));
  const Shape shape = GENERATE(Shape{5, "m"}, Shape{"n", "m"});
  for (const auto& [start, stop] : {std::pair(1, 5), std::pair(4, 0), std::pair(3, -9)}) {
    CAPTURE(format_as(step), describe(shape), start, stop);
    check_unary(shape, [&](Value x) { return slice(x, {{0, start, stop, step}, {1, 1}}); });
  }
}

TEST_CASE("windows agree with finite differences") {
  using primitive::Window;
  const Window window = GENERATE(Window{0, 3}, Window{0, 2, 3, 2}, Window{0, 9, 2},
                                 Window{0, "m", 2, 2}, Window{1, 2}, Window{0, 2, "m"});
  check_unary({12, "m"}, [&](Value x) { return x.graph().add(window, {x}).result(); });
}

TEST_CASE("gathers and scatters agree with finite differences, with repeated indices") {
  const auto indices = [](Value x) { return x.graph().constant(longs({2, 2}, {3, 0, -2, 1})); };
  check_unary({2, "n", 2}, [&](Value x) { return gather(x, indices(x), 1); });
  const auto reduction = GENERATE(as<std::optional<Reduction>>(), std::nullopt, Reduction::sum,
                                  Reduction::product, Reduction::minimum, Reduction::maximum);
  check_derivatives({{2, "n", 2}, {2, 2, 2, 2}}, [&](const Values& x) {
    return scatter(x[0], indices(x[0]), x[1], 1, reduction);
  });
}

TEST_CASE("reductions and scans agree with finite differences") {
  const Reduction reduction =
      GENERATE(Reduction::sum, Reduction::product, Reduction::minimum, Reduction::maximum);
  CAPTURE(format_as(reduction));
  check_unary({"m", 2, 2}, [&](Value x) { return reduce(x, reduction, {0, 2}); });
  check_unary({2, "n", 2}, [&](Value x) { return scan(x, reduction, 1); });
}

TEST_CASE("products are right with any number of zeros") {
  const Tensors point{{"x0", Tensor::of({4, 4}, {.5, 2., -1., .7, .5, 0., -1., .7,  //
                                                 0., 2., 0., .7, .5, 0., 0., 0.})}};
  check_unary({4, 4}, [](Value x) { return product(x, {1}); }, point);
  check_unary({4, 4}, [](Value x) { return scan(x, Reduction::product, 1); }, point);
}

TEST_CASE("matrix products agree with finite differences, however they broadcast") {
  using Shapes = std::vector<Shape>;
  const Shapes shapes =
      GENERATE(Shapes{{2, 3}, {3, 4}}, Shapes{{"m", 2, 3}, {3, 2}}, Shapes{{2, 3}, {"m", 3, 2}},
               Shapes{{2, 1, 2, 3}, {"m", 3, 2}}, Shapes{{"n"}, {5, 2}}, Shapes{{"none", 2}, {2}});
  check_derivatives(shapes, [](const Values& x) { return matmul(x[0], x[1]); });
}

TEST_CASE("convolutions agree with finite differences") {
  const auto check = [](const Shape& image, const Shape& weights, const ConvOptions& options) {
    CAPTURE(describe(image), describe(weights));
    check_derivatives({image, weights, {weights[0]}},
                      [&](const Values& x) { return conv(x[0], x[1], x[2], options) * 0.25; });
  };
  check({2, 2, 4, 3}, {3, 2, 2, 3}, {});
  check({1, 2, 6, 5}, {2, 2, 3, 2}, {{2, 3}, {1, 2}, {1, 0}, {1, 2}});
  check({2, 4, 6}, {6, 2, 2}, {{2}, {3}, {1}, {0}, 2});
  check({1, 3, 4}, {3, 1, 1}, {{3}, {}, {2}, {3}, 3});
  check({"m", 2, "n"}, {2, 1, 2}, {{2}, {}, {1}, {1}, 2});
  check({1, 1, "n"}, {2, 1, "m"}, {});
}

TEST_CASE("layers agree with finite differences") {
  check_unary({2, "n"}, [](Value x) { return softmax(x, -1); });
  check_unary({2, "n"}, [](Value x) { return log_sum_exp(x, {1}); });
  check_derivatives({{2, 4}, {4}}, [](const Values& x) { return layer_norm(x[0], x[1], x[1]); });
  const PoolOptions options{{3, 2}, {2, 1}, {}, {1, 0}, {1, 1}};
  check_unary({1, 2, "n", 3}, [&](Value x) { return max_pool(x, options); });
  check_unary({1, 2, "n", 3}, [&](Value x) { return average_pool(x, options); });
}

TEST_CASE("both sides of a branch agree with finite differences") {
  const bool taken = GENERATE(true, false);
  check_derivatives({{"n"}, {"n"}}, [&](const Values& x) {
    const Values results = branch(
        x[0].graph().scalar(boolean, taken), x,
        [](Graph&, std::span<const Value> a) { return Values{a[0] * a[1], a[0]}; },
        [](Graph&, std::span<const Value> a) { return Values{slice(exp(a[1]), 0, 2), a[1]}; });
    return concat(results, 0);
  });
}

TEST_CASE("ties share, and kinks take the middle slope") {
  const Tensor x = floats({3, 0, 3, -1});
  CHECK(slope_at(x, [](Value v) { return max(v, {0}); }) == floats({0.5, 0, 0.5, 0}));
  CHECK(slope_at(x, relu) == floats({1, 0.5, 1, 0}));
  CHECK(slope_at(x, [](Value v) { return abs(v); }) == floats({1, 0, 1, -1}));
  CHECK(slope_at(x, [](Value v) { return pow(v, 0); }).at<float>(1) == 0);
}

TEST_CASE("an element that is not chosen adds no NaN") {
  const auto guarded = [](Value x) { return where(x > 0, x * sqrt(x), 0); };
  CHECK_CLOSE(slope_at(floats({-1, 0, 4}), guarded), floats({0, 0, 3}));
  check_unary({3}, guarded, {{"x0", vector_of({-1.0, 0.5, 2.0})}});
  CHECK_CLOSE(slope_at(floats({1000}), [](Value x) { return elu(x); }), floats({1}));
}

TEST_CASE("casts between floats pass the gradient on, and others stop it") {
  const Tensor x = floats({1.5});
  CHECK(slope_at(x, [](Value v) { return cast(v, f64) * 3; }) == floats({3}));
  CHECK(slope_at(x, [](Value v) { return cast(cast(v, i32), f32); }) == floats({0}));
}

TEST_CASE("a seed weights the result, and any float can be a variable") {
  Graph graph;
  const Value x = graph.constant(floats({1, 2}));
  const Value inner = x * 3;
  const Value y = inner * inner;
  const Value unrelated = graph.constant(floats({7}));
  const Values slopes = gradient(y, {x, inner, unrelated}, graph.constant(floats({1, 10})));
  graph.output("slopes", concat(slopes, 0));
  CHECK(interpret(graph, {}).at("slopes") == floats({18, 360, 6, 120, 0}));
}

TEST_CASE("a long chain is differentiated") {
  const auto chain = [](Value x) {
    Value y = x;
    for (int link = 0; link < 50'000; ++link) y = y + x;
    return y;
  };
  CHECK(slope_at(floats({1}), chain) == floats({50'001}));
}

TEST_CASE("what has no derivative is an error, but only on the way to a variable") {
  Graph graph;
  const Value x = graph.input("x", f32, {2});
  const Value scale = graph.input("scale", f32, {});
  const Graph::Scope scope(graph, "repeat");
  const Value y = scale * loop(graph.scalar(i64, 3), {x}, {}, [](const LoopState& state) {
                    return LoopStep{{state.carried[0] * 2}};
                  })[0];
  CHECK_THROWS_WITH(gradient(y, {x}), ContainsSubstring("node 'repeat', but a loop has no"));
  CHECK(gradient(y, {scale})[0].type() == scale.type());

  const auto echo = std::make_shared<primitive::HostFunction>(
      [](std::span<const Tensor> operands) { return std::vector{operands[0].clone()}; });
  const Value echoed = graph.add(primitive::HostCall{"echo", echo, {x.type()}}, {x}).result();
  CHECK_THROWS_WITH(gradient(echoed, {x}), ContainsSubstring("the host call 'echo'"));

  Graph other;
  CHECK_THROWS_WITH(gradient(y, {other.scalar(f32, 1)}), ContainsSubstring("another graph"));
  CHECK_THROWS_WITH(gradient(x > 0, {x}), ContainsSubstring("must be a float"));
  CHECK_THROWS_WITH(gradient(y, {Value()}), ContainsSubstring("empty"));
  CHECK_THROWS_AS(gradient(x, {x}, graph.constant(floats({1, 2, 3}))), GraphError);
}

}  // namespace
}  // namespace tenon::test
