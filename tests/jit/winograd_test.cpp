#include <catch2/generators/catch_generators.hpp>

#include <support/literals.hpp>
#include <tenon/machine/target.hpp>

#include "compiled.hpp"

namespace tenon::test {
namespace {

struct Layer {
  Shape image;
  std::int64_t features;
  Shape pads;
  std::int64_t taps = 3;
  Extents dilations{};
};

Graph residual_layer(const Layer& layer) {
  Graph graph;
  const Value x = graph.input("x", f32, layer.image);
  const std::int64_t channels = layer.image[1].value();
  const Value y =
      conv(x,
           weights(graph, {layer.features, channels, layer.taps, layer.taps},
                   layer.taps * layer.taps * channels),
           weights(graph, {layer.features}),
           {.dilations = layer.dilations, .pads_before = layer.pads, .pads_after = {1, 1}});
  graph.output("y", relu(y + graph.input("residual", f32, y.shape())));
  graph.output("twice", conv(y, weights(graph, {16, layer.features, 3, 3}, 9 * layer.features)));
  return graph;
}

bool uses_winograd(const Program& program) {
  return std::ranges::any_of(program.steps(), [](const StepDescription& step) {
    return step.summary.contains("winograd");
  });
}

const std::array layers{Layer{{1, 32, 24, 24}, 32, {1, 1}},
                        Layer{{2, 19, 21, 13}, 41, {0, 2}},
                        Layer{{"batch", 24, "size", "size"}, 16, {1, 1}},
                        Layer{{1, 200, 7, 7}, 136, {1, 1}},
                        Layer{{1, 260, 8, 5}, 250, {1, 1}},
                        Layer{{2, 40, 15, 12}, 50, {2, 3}, 5},
                        Layer{{2, 48, 25, 24}, 32, {2, 3}, 3, {2, 3}}};
const Bindings sizes{{"batch", 3}, {"size", 10}};

}  // namespace

TEST_CASE("Winograd's form matches the direct one, and can be turned off") {
  const Graph graph = residual_layer(layers.at(GENERATE(0, 1, 2, 3, 4, 5, 6)));
  const InstructionSet cap = GENERATE(InstructionSet::native, InstructionSet::avx2);
  CHECK(uses_winograd(checked(graph, sizes, {.instruction_set = cap})));
  CHECK_FALSE(uses_winograd(compile(graph, {.winograd = false})));
}

TEST_CASE("on a small map Winograd's form keeps the weights at their own size") {
  Graph graph;
  const Value filters = weights(graph, {256, 256, 3, 3}, 2304);
  graph.output("y", conv(graph.input("x", f32, {1, 256, 7, 7}), filters, {},
                         {.pads_before = {1, 1}, .pads_after = {1, 1}}));
  if (jit::host_target().vector_registers < 32) SKIP("it takes 32 vector registers");
  const Program program = checked(graph);
  CHECK(uses_winograd(program));
  CHECK(program.constant_bytes() < filters.constant()->byte_size() + 1024);
}

TEST_CASE("in Winograd's form a NaN or an infinity reaches only what it would reach directly") {
  const Graph graph = residual_layer(layers.at(GENERATE(0, 1, 2, 3, 4, 5, 6)));
  Context context(compile(graph));
  Context alone(compile(graph, {.threads = 1}));
  Random random(1);
  for (const float special : {not_a_number, infinity, -infinity}) {
    Tensors inputs = random.inputs(graph, sizes);
    Tensor& x = inputs.at("x");
    x.elements<float>()[random.integer(0, x.size() - 1)] = special;
    const Tensors outputs = context.run(inputs);
    CHECK_CLOSE(outputs, interpret(graph, inputs), rounding);
    CHECK(outputs == alone.run(inputs));
  }
}

}  // namespace tenon::test
