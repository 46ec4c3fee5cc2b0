// Layers that run together: sliding windows, grouped channels and concatenations.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include <support/literals.hpp>

#include "compiled.hpp"

namespace tenon::test {
namespace {

/// A convolution with a bias, which pads as much as keeps the size unless told otherwise.
Value layer(Value x, std::int64_t features, std::int64_t taps, ConvOptions options = {}) {
  const std::int64_t channels = x.shape()[1].value() / options.groups;
  if (options.pads_before.empty()) options.pads_before = options.pads_after = {taps / 2, taps / 2};
  Graph& graph = x.graph();
  return conv(x, weights(graph, {features, channels, taps, taps}, channels * taps * taps),
              weights(graph, {features}), options);
}

/// An input that lies channels-last, as the result of an earlier layer would.
Value image(Graph& graph, const Dim& batch, const Dim& height, const Dim& width, int channels) {
  return transpose(graph.input("x", f32, {batch, height, width, channels}), {0, 3, 1, 2});
}

void output_image(Value y) {
  y.graph().output("y", transpose(y, {0, 2, 3, 1}));
}

int count_slides(const Program& program) {
  return static_cast<int>(std::ranges::count_if(program.steps(), [](const StepDescription& step) {
    return step.listing.loops.contains("slides");
  }));
}

/// Checks the program, and that however its rows are shared out it gives the same bits.
Program checked_on_any_threads(const Graph& graph, const Bindings& sizes = {}) {
  const Program program = checked(graph, sizes, {1, Kernels::llvm});
  const Tensors inputs = Random(2).inputs(graph, sizes);
  const Tensors expected = Context(program).run(inputs);
  for (const int threads : {3, 8, 64}) {
    CHECK(Context(compile(graph, {threads, Kernels::llvm})).run(inputs) == expected);
  }
  return program;
}

Value random_layer(Value x, Random& random) {
  const std::int64_t channels = x.shape()[1].value();
  const std::int64_t taps = random.integer(2, 4);
  const auto pads = [&] { return Shape{random.integer(0, taps - 1), random.integer(0, taps - 1)}; };
  const Extents strides{random.integer(0, 3) == 0 ? 2 : 1, 1};
  const ConvOptions windowed{.strides = strides,
                             .dilations = {random.integer(1, 2), 1},
                             .pads_before = pads(),
                             .pads_after = pads()};
  switch (random.integer(0, 5)) {
    case 0: return relu(layer(x, 8 * random.integer(4, 8), 1, {.strides = strides}));
    case 1:
      return max_pool(x, {.window = {taps, taps},
                          .strides = strides,
                          .pads_before = pads(),
                          .pads_after = pads()});
    case 2: return x + layer(x, channels, 3, {.groups = channels});
    case 3: return slice(x, 2, 2, past_end) - slice(x, 2, 0, -2);
    case 4: {
      ConvOptions grouped = windowed;
      grouped.groups = channels / (random.integer(0, 1) == 0 ? 4 : 8);
      return layer(x, channels, taps, grouped);
    }
    default: {
      ConvOptions depthwise = windowed;
      depthwise.groups = channels;
      return tanh(layer(x, channels, taps, depthwise));
    }
  }
}

}  // namespace

TEST_CASE("the wide middle of an inverted residual block never leaves scratch space") {
  const auto [batch, side] = GENERATE(std::pair<Dim, Dim>{1, 40}, std::pair<Dim, Dim>{2, 37},
                                      std::pair<Dim, Dim>{"batch", "side"});
  const std::int64_t stride = GENERATE(1, 2);
  Graph graph;
  const Value x = image(graph, batch, side, side, 16);
  const Value wide =
      relu(layer(relu(layer(x, 96, 1)), 96, 3, {.strides = {stride, stride}, .groups = 96}));
  output_image(stride == 1 ? x + layer(wide, 16, 1) : layer(wide, 24, 1));
  const Bindings sizes{{"batch", 2}, {"side", 21}};
  const Program program = checked_on_any_threads(graph, sizes);
  CHECK(program.steps().size() == 1);
  CHECK(program.memory(sizes).arena_bytes == 0);
  CHECK(program.memory(sizes).scratch_bytes < 128 << 10);
}

TEST_CASE("a stem runs into its pool") {
  Graph graph;
  const Value stem =
      relu(layer(graph.input("x", f32, {1, 3, 161, 160}), 32, 7, {.strides = {2, 2}}));
  output_image(max_pool(stem, {.window = {3, 3}, .strides = {2, 2}}));
  const Program program = checked_on_any_threads(graph);
  CHECK(program.steps().size() == 1);
  CHECK(count_slides(program) == 1);
}

TEST_CASE("rows that a window never reaches are still computed for others") {
  Graph graph;
  const Value wide = relu(layer(image(graph, 1, 47, 40, 8), 64, 1));
  graph.output("wide", transpose(wide, {0, 2, 3, 1}));
  output_image(max_pool(wide, {.window = {3, 3}, .strides = {5, 1}}));
  CHECK(count_slides(checked_on_any_threads(graph)) == 1);
}

TEST_CASE("random chains of windows match the interpreter") {
  int slides = 0;
  for (int seed = 0; seed < 16; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    Graph graph;
    const Dim height = seed % 4 == 3 ? Dim("height") : Dim(random.integer(60, 70));
    Value x = layer(image(graph, random.integer(1, 2), height, random.integer(30, 40), 4), 48, 1);
    for (int depth = 0; depth < 3; ++depth) x = random_layer(x, random);
    output_image(x);
    slides += count_slides(checked(graph, {{"height", 59}}, {1 + seed % 3, Kernels::llvm}));
  }
  CHECK(slides >= 8);
}

TEST_CASE("narrow groups share vectors") {
  const std::int64_t width = GENERATE(2, 4);
  const InstructionSet cap = GENERATE(InstructionSet::native, InstructionSet::avx2);
  Graph graph;
  output_image(relu(layer(image(graph, 2, 9, 11, 48), 48, 3, {.groups = 48 / width})));
  const Program program = checked(graph, {}, {.instruction_set = cap});
  CHECK(program.steps().front().listing.loops.contains(" < 48, "));
}

TEST_CASE("an infinite weight still meets the padding") {
  Graph graph;
  Tensor filters = Random(1).tensor(f32, {16, 4, 3, 3});
  filters.elements<float>()[0] = infinity;
  output_image(conv(image(graph, 1, 6, 20, 4), graph.constant(filters), {},
                    {.pads_before = {1, 1}, .pads_after = {1, 1}}));
  const Tensors outputs = Context(checked(graph)).run(Random(1).inputs(graph));
  CHECK(std::isnan(outputs.at("y").at<float>(16 * 5)));
}

TEST_CASE("a densely connected block copies nothing") {
  Graph graph;
  std::vector<Value> features{layer(image(graph, 1, 20, 20, 8), 32, 1)};
  for (int depth = 0; depth < 6; ++depth) {
    features.push_back(layer(tanh(concat(features, 1)), 32, 1));
  }
  output_image(layer(concat(features, 1), 16, 1));
  const Program program = checked_on_any_threads(graph);
  CHECK_FALSE(std::ranges::contains(program.steps(), "copy", &StepDescription::summary));
}

}  // namespace tenon::test
