#include "support.hpp"

#include <cmath>

#include <tenon/tools/inputs.hpp>

namespace tenon::bench {
namespace {

CompileOptions on_one_thread(CompileOptions options) {
  options.threads = 1;
  return options;
}

}  // namespace
namespace {

/// Its weights are unlike any others, or the passes would merge them.
Value dense(Value x, std::int64_t features) {
  Graph& graph = x.graph();
  const auto weights = [&](Extents extents) {
    return graph.constant(tools::random_tensor(f32, std::move(extents), 0, graph.value_count()));
  };
  const std::int64_t depth = x.shape().back().evaluate({});
  const Value sums = matmul(x, weights({depth, features}) / std::sqrt(1.0f * depth));
  return sums + weights({features});
}

Value encoder_block(Value x, std::int64_t width) {
  const Value queries = dense(x, width);
  const Value keys = dense(x, width);
  const Value scores = matmul(queries, transpose(keys, {1, 0})) / std::sqrt(1.0f * width);
  x = layer_norm(x + matmul(softmax(scores), dense(x, width)), {}, {});
  return layer_norm(x + dense(gelu(dense(x, 4 * width)), width), {}, {});
}

}  // namespace

Tensor random_floats(Extents extents) {
  return tools::random_tensor(f32, std::move(extents), 0, 0);
}

Graph graph_of(Shape shape, const std::function<Value(Value)>& function) {
  Graph graph;
  graph.output("y", function(graph.input("x", f32, std::move(shape))));
  return graph;
}

Graph tiny_perceptron() {
  return graph_of({"batch", 32}, [](Value x) { return dense(relu(dense(x, 16)), 8); });
}

Graph encoder(int blocks) {
  constexpr std::int64_t width = 128;
  return graph_of({"length", width}, [&](Value x) {
    for (int block = 0; block < blocks; ++block) x = encoder_block(x, width);
    return x;
  });
}

BoundProgram::BoundProgram(const Graph& graph, Extents input_extents, CompileOptions options)
    : program(compile(graph, on_one_thread(std::move(options)))),
      context(program),
      input(random_floats(std::move(input_extents))),
      output(context.run({{"x", input}}).at("y")) {
  context.bind("x", view(input));
  context.bind("y", view(output));
  context.run();
}

}  // namespace tenon::bench
