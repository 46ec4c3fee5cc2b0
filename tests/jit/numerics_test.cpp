#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <support/literals.hpp>

#include "compiled.hpp"
#include "guarded.hpp"

namespace tenon::test {

TEST_CASE("long sums in f32 stay accurate") {
  // Adding 0.1 a million times in f32 is 1% out.
  constexpr std::int64_t count = 1 << 21;
  const Dim length = GENERATE_COPY(Dim(count), Dim("length"));
  Graph graph;
  const Value x = graph.input("x", f32, {length, 4});
  graph.output("all", sum(x, {0, 1}));
  graph.output("columns", sum(x, {0}));
  graph.output("rows", sum(reshape(x, {2, -1}), {1}));
  graph.output("dot", matmul(flatten(x), flatten(x)));
  graph.output("running", slice(cumulative_sum(x, 0), 0, -1));
  Tensor tenths(f32, {count, 4});
  std::ranges::fill(tenths.elements<float>(), 0.1F);
  const Tensors inputs{{"x", tenths}};
  CHECK_CLOSE(Context(compile(graph)).run(inputs), interpret(graph, inputs), Tolerance{2e-5, 0});
}

TEST_CASE("the largest logit minus the row's maximum is exactly zero, however it was scaled") {
  Graph graph;
  const Value x = graph.input("x", f32, {50, 70});
  graph.output("y", softmax(x * 1.2345e30));
  graph.output("z", softmax(x * 1.2345e30 + x * 7.7e29));
  checked(graph);
}

TEST_CASE("a product with another use is rounded before it is added") {
  Graph graph;
  const Value x = graph.input("x", f32, {100});
  graph.output("y", x * x - x * x);
  CHECK(Context(compile(graph)).run(Random(1).inputs(graph)).at("y") == Tensor::zeros(f32, {100}));
}

TEST_CASE("constant powers that become roots and divisions keep pow's special values") {
  Graph graph;
  const ElementType type = GENERATE(f32, f64);
  const Value x = graph.input("x", type, {4000});
  // Beyond its sign, a zero has nothing to say here.
  const Value unsigned_zero = where(equal(x, 0), 0, x);
  for (const double exponent : {-3.0, -2.0, -1.5, -0.5, 0.5, 1.5, 2.5}) {
    graph.output(std::to_string(exponent), pow(unsigned_zero, exponent));
  }
  const Tensors inputs{{"x", Random(1).awkward_tensor(type, {4000})}};
  const double ulp = type == f32 ? 0x1p-23 : 0x1p-52;
  CHECK_CLOSE(Context(compile(graph)).run(inputs), interpret(graph, inputs),
              Tolerance{4 * ulp, type == f32 ? 0x1p-147 : 0x1p-1072});
}

TEST_CASE("narrow lanes are interleaved and taken apart at any length") {
  Graph graph;
  const ElementType type = GENERATE(i8, i16, boolean);
  const std::int64_t copies = GENERATE(2, 3, 4);
  const Value x = graph.input("x", type, {2, GENERATE(Dim(600), Dim(117), Dim("n")), 1});
  graph.output("repeated", maximum(broadcast(x, {2, x.shape()[1], copies}),
                                   graph.input("least", type, {2, 1, 1})));
  graph.output("sparse", slice(x, 1, 0, past_end, copies));
  graph.output("reversed", flip(x, 1));
  checked(graph, {{"n", 83}});
}

TEST_CASE("an index out of range is an error that names the node, and the context lives on") {
  Graph graph;
  const Value table = graph.input("table", f32, {"rows", GENERATE(1, 40)});
  const Value indices = graph.input("indices", i64, {3});
  {
    const Graph::Scope scope(graph, "lookup");
    graph.output(
        "y", GENERATE(true, false)
                 ? gather(table, indices)
                 : scatter(table, indices, broadcast(graph.scalar(f32, 1), {3, table.shape()[1]})));
  }
  Context context(compile(graph));
  const auto inputs = [&](std::int64_t rows, std::int64_t index) {
    return Tensors{{"table", counting({rows, table.shape()[1].value()})},
                   {"indices", longs({0, index, 0})}};
  };
  for (const std::int64_t index : {std::int64_t{5}, std::int64_t{-6}, past_end, before_start}) {
    CHECK_THROWS_WITH(context.run(inputs(5, index)),
                      Catch::Matchers::ContainsSubstring("'lookup'"));
  }
  CHECK_THROWS_AS(context.run(inputs(0, 0)), InputError);
  CHECK_CLOSE(context.run(inputs(5, -5)), interpret(graph, inputs(5, -5)), exactly);
}

TEST_CASE("a last vector of one narrowed element writes only that") {
  for (const auto& [from, to] : {std::pair{i64, u8}, {i32, i16}, {i64, i32}, {f32, f16}}) {
    Graph graph;
    const Value wide = graph.input("x", from, {5, 33}) + graph.input("y", from, {5, 1});
    graph.output("narrow", cast(wide, to));
    const Tensors inputs = Random(1).inputs(graph);
    Tensor output = guarded(Tensor::zeros(to, {5, 33}), true, true);
    Context context(compile(graph));
    for (const auto& [name, input] : inputs) context.bind(name, view(input));
    context.bind("narrow", view(output));
    context.run();
    CHECK(output == interpret(graph, inputs).at("narrow"));
  }
}

TEST_CASE("a scan keeps its order along an axis that is made of several") {
  for (const Extents& extents : {Extents{67, 3}, {3, 67}, {2, 64}, {5, 21, 19}}) {
    Graph graph;
    const Value x = flatten(transpose(graph.input("x", i32, to_shape(extents)))) + 100;
    graph.output("sum", cumulative_sum(x, 0));
    graph.output("least", scan(x, Reduction::minimum, 0));
    checked(graph);
  }
}

}  // namespace tenon::test
