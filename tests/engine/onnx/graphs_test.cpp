// Symbolic shapes, shapes that come from data, and control flow.
#include "models.hpp"

namespace tenon::test {
namespace {

std::string output_type(const Graph& graph) {
  return format_as(graph.outputs()[0].value.type());
}

bool holds(const Graph& graph, std::string_view wanted) {
  return std::ranges::any_of(graph.nodes(),
                             [&](const Node& node) { return label(node.primitive) == wanted; });
}

TEST_CASE("an exporter's shape arithmetic gives clean symbolic shapes") {
  const Graph graph = load(R"((float[batch,length,12] x, float[1,512,1,1] table) => (y)
      <int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[1] second = {1},
       int64[2] heads = {3,-1}, int64[2] keep = {-1,-1}, int64[4] ones = {1,1,1,1},
       int64 minus_one = {-1}> {
    shape = Shape(x)
    b = Gather(shape, zero)
    l = Gather(shape, one)
    bs = Unsqueeze(b, first)
    ls = Unsqueeze(l, first)
    split_shape = Concat<axis = 0>(bs, ls, heads)
    split = Reshape(x, split_shape)
    positions = Slice(table, first, ls, second)
    wanted = Concat<axis = 0>(bs, ls, keep)
    unset = Equal(wanted, minus_one)
    target = Where(unset, ones, wanted)
    stretched = Expand(positions, target)
    y = Add(stretched, split)
  })");
  CHECK(output_type(graph) == "f32[batch, length, 3, 4]");
  CHECK(!holds(graph, "measure"));
}

TEST_CASE("unnamed and negative sizes get symbols of their own") {
  CHECK(output_type(load("(float[?,-1,n] x) => (y) { y = Neg(x) }")) == "f32[x.0, x.1, n]");
}

TEST_CASE("a shape that is computed from float constants is still static") {
  const Graph graph = load(R"((float[6] x) => (y) <float[2] sizes = {2.5, 3.5}> {
    whole = Floor(sizes)
    shape = Cast<to = 7>(whole)
    y = Reshape(x, shape)
  })");
  CHECK(output_type(graph) == "f32[2, 3]");
}

TEST_CASE("shapes may arrive as data") {
  const Graph graph = load("(float[2,6] x, int64[3] shape) => (y) { y = Reshape(x, shape) }");
  const auto reshaped = [&](const Tensor& shape) {
    return interpret(graph, {{"x", counting({2, 6})}, {"shape", shape}}).at("y");
  };
  CHECK(reshaped(longs({3, 2, 2})) == counting({3, 2, 2}));
  CHECK(reshaped(longs({0, -1, 2})) == counting({2, 3, 2}));
  CHECK_THROWS_WITH(reshaped(longs({5, 1, 1})), ContainsSubstring("Reshape:y"));
  CHECK_THROWS_AS(reshaped(longs({-1, -1, 2})), InputError);
}

TEST_CASE("only the sizes that come from data become symbols") {
  const Graph graph = load(R"((int64[1] rows) => (y) <int64[1] width = {8}> {
    shape = Concat<axis = 0>(rows, width)
    y = ConstantOfShape(shape)
  })");
  CHECK(graph.outputs()[0].value.shape()[1] == 8);
  CHECK(interpret(graph, {{"rows", longs({3})}}).at("y") == Tensor::zeros(f32, {3, 8}));
}

TEST_CASE("ranges and slices may arrive as data") {
  const std::string range = "a, b, c = Split<num_outputs = 3>(x) y = Range(a, b, c)";
  CHECK(compute(range, longs({10, 3, -3})) == longs({10, 7, 4}));
  CHECK(compute(range, longs({3, 3, 1})).size() == 0);
  CHECK(compute(range, floats({0, 1.1F, 0.5F})) == floats({0, 0.5F, 1}));
  CHECK(run("(float[4] x, int64[1] a, int64[1] b) => (y) { y = Slice(x, a, b) }",
            {{"x", counting({4})},
             {"a", longs({-2})},
             {"b", longs({std::numeric_limits<std::int64_t>::max()})}})
            .at("y") == floats({2, 3}));
}

TEST_CASE("a range over a symbolic size has that size") {
  CHECK(output_type(load(R"((float[n] x) => (y) <int64 zero = {0}, int64 one = {1}> {
    size = Size(x)
    y = Range(zero, size, one)
  })")) == "i64[n]");
}

TEST_CASE("an input that decides an axis is frozen, and no other") {
  const std::string text = "(float[2,2] x, int64[1] axes) => (y) { y = ReduceSum(x, axes) }";
  CHECK_THROWS_WITH(load(text), ContainsSubstring("decides an axis or a rank"));
  const Graph graph = load(text, 18, {{"x", Tensor::zeros(f32, {2, 2})}, {"axes", longs({1})}});
  CHECK(interpret(graph, {{"x", counting({2, 2})}, {"axes", longs({1})}}).at("y") ==
        floats({2, 1}, {1, 5}));
  CHECK_THROWS_WITH(interpret(graph, {{"x", counting({2, 2})}, {"axes", longs({0})}}),
                    ContainsSubstring("frozen"));
}

TEST_CASE("an input without a shape takes its example's rank") {
  const std::string text = "(float[] x) => (y) { y = Neg(x) }";
  CHECK_THROWS_WITH(load(text), ContainsSubstring("input 'x' has no declared type or rank"));
  CHECK(output_type(load(text, 18, {{"x", counting({2, 3})}})) == "f32[x.0, x.1]");
}

TEST_CASE("Squeeze without axes checks that a symbolic size is not 1") {
  const Graph graph = load("(float[n,1] x) => (y) { y = Squeeze(x) }");
  CHECK(interpret(graph, {{"x", counting({2, 1})}}).at("y") == counting({2}));
  CHECK_THROWS_AS(interpret(graph, {{"x", counting({1, 1})}}), InputError);
}

TEST_CASE("NonZero's count sizes what follows") {
  CHECK(compute("at = NonZero(x) points = Transpose(at) y = GatherND(x, points)",
                floats({2, 2}, {0, 5, 0, 7})) == floats({5, 7}));
}

TEST_CASE("nodes may come in any order, in chains of any length") {
  constexpr int length = 20'000;
  std::string nodes = "y = Neg(v0)\n";
  for (int k = 0; k < length; ++k) {
    nodes += "v" + std::to_string(k) + " = Identity(v" + std::to_string(k + 1) + ")\n";
  }
  nodes += "v" + std::to_string(length) + " = Abs(x)";
  CHECK(compute(nodes, floats({-3, 2})) == floats({-3, -2}));
}

TEST_CASE("nodes carry the model's names") {
  const Graph graph = load("(float x) => (y) { [first] a = Neg(x)  y = Abs(a) }");
  CHECK(graph.nodes()[1].origins == std::vector<std::string>{"first"});
  CHECK(graph.nodes()[2].origins == std::vector<std::string>{"Abs:y"});
}

TEST_CASE("an If with a known condition never looks at its other branch") {
  const Graph graph = load(R"((float[n,3] x) => (y) <int64[1] three = {3}> {
    width = Shape<start = 1>(x)
    narrow = Equal(width, three)
    y = If(narrow) <then_branch = a () => (r) { r = Neg(x) },
                    else_branch = b () => (r) { r = Unheard(x) }>
  })");
  CHECK(!holds(graph, "if"));
  CHECK(interpret(graph, {{"x", floats({1, 3}, {1, 2, 3})}}).at("y") ==
        floats({1, 3}, {-1, -2, -3}));
}

TEST_CASE("branches read outer values, even those defined later in the file") {
  const Graph graph = load(R"((bool c, float[n] x) => (y) <int64[1] twice = {2}> {
    y = If(c) <then_branch = a () => (r) { r = Tile(negated, twice) },
               else_branch = b () => (x) {}>
    negated = Neg(x)
  })");
  const auto chosen = [&](bool condition) {
    return interpret(graph, {{"c", Tensor::scalar(condition)}, {"x", floats({1, 2})}}).at("y");
  };
  CHECK(chosen(true) == floats({-1, -2, -1, -2}));
  CHECK(chosen(false) == floats({1, 2}));
}

TEST_CASE("a Loop carries, scans and captures, through a nested If") {
  const std::string text = R"((int64 count, float[n] x) => (total, items)
      <float[1] zero = {0}, int64[1] axis = {0}, int64[1] one = {1}, bool yes = {1}> {
    total, items = Loop(count, yes, zero) <body = b (i, go, sum) => (more, next, float[1] item) {
      from = Unsqueeze(i, axis)
      to = Add(from, one)
      item = Slice(x, from, to)
      positive = Greater(item, zero)
      next = If(positive) <then_branch = t () => (r) { r = Add(sum, item) },
                           else_branch = e () => (r) { r = Identity(sum) }>
      more = GreaterOrEqual(item, zero)
    }>
  })";
  const auto with = [&](std::int64_t count) {
    return run(text, {{"count", Tensor::scalar(count)}, {"x", floats({1, 2, -3, 4})}});
  };
  CHECK_CLOSE(with(9), Tensors{{"total", floats({3})}, {"items", floats({3, 1}, {1, 2, -3})}});
  CHECK_CLOSE(with(1), Tensors{{"total", floats({1})}, {"items", floats({1, 1}, {1})}});
  CHECK_CLOSE(with(0), Tensors{{"total", floats({0})}, {"items", counting({0, 1})}});
}

TEST_CASE("a Loop may lack a count or a condition") {
  const std::string body = R"(<body = b (i, go, v) => (more, next) {
    next = Add(v, v)
    more = Less(next, ten)
  }>)";
  const std::string constants =
      "ten = Constant<value_float = 10.0>() five = Constant<value_int = 5>() yes = Less(x, ten) ";
  CHECK(compute(constants + "y = Loop(, yes, x)" + body, floats({1})) == floats({16}));
  CHECK(compute(constants + "y = Loop(five, , x)" + body, floats({1})) == floats({32}));
}

}  // namespace
}  // namespace tenon::test
