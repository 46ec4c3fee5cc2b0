#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "compiled.hpp"

namespace tenon::test {
namespace {

constexpr std::array caps{InstructionSet::native, InstructionSet::avx2, InstructionSet::baseline};

/// Makes operands that span their type's range, as constants or as inputs.
struct Operands {
  Graph graph;
  Tensors inputs;
  Random random;

  explicit Operands(int seed) : random(seed) {}

  Value bytes(ElementType type, const Extents& extents, bool is_constant) {
    Tensor tensor = random.integers(type, extents, 0, 255);
    if (is_constant) return graph.constant(std::move(tensor));
    const std::string name = "x" + std::to_string(inputs.size());
    inputs[name] = std::move(tensor);
    return graph.input(name, type, to_shape(extents));
  }
  ElementType type() { return random.chance(0.5) ? u8 : i8; }

  /// Checks both engines against plain arithmetic in i32.
  void check(Value fast, Value plain, InstructionSet cap) {
    graph.output("fast", fast);
    graph.output("plain", plain);
    const Tensors expected = interpret(graph, inputs);
    CHECK(expected.at("fast") == expected.at("plain"));
    CHECK(Context(compile(graph, {.instruction_set = cap, .poison = true})).run(inputs) ==
          expected);
  }
};

Value less(Value bytes, Value zero) {
  return cast(bytes, i32) - cast(zero, i32);
}

bool multiplies_bytes(const Program& program) {
  return std::ranges::any_of(program.steps(), [](const StepDescription& step) {
    return step.listing.loops.contains("of bytes");
  });
}

}  // namespace

TEST_CASE("integer products are exact on every instruction set") {
  const int seed = GENERATE(range(0, 24));
  CAPTURE(seed);
  Operands make(seed);
  Random& random = make.random;
  const std::int64_t rows = random.pick(std::array{1, 5, 40});
  const std::int64_t depth = random.pick(std::array{1, 4, 7, 64, 301, 9000});
  const std::int64_t columns = random.pick(std::array{1, 3, 16, 70});
  const Value a = make.bytes(make.type(), {2, rows, depth}, random.chance(0.1));
  const Value b =
      make.bytes(make.type(), {random.integer(1, 2), depth, columns}, random.chance(0.6));
  const Value a_zero =
      make.bytes(a.element_type(), {random.chance(0.5) ? rows : 1, 1}, random.chance(0.5));
  const Value b_zero = make.bytes(b.element_type(), {random.chance(0.5) ? columns : 1}, true);
  make.check(integer_matmul(a, a_zero, b, b_zero), matmul(less(a, a_zero), less(b, b_zero)),
             caps.at(seed % 3));
}

TEST_CASE("integer convolutions are exact on every instruction set") {
  const int seed = GENERATE(range(0, 24));
  CAPTURE(seed);
  Operands make(seed);
  Random& random = make.random;
  const std::int64_t groups = random.pick(std::array{1, 1, 3});
  const std::int64_t channels = random.pick(std::array{1, 3, 32, 35});
  const std::int64_t features = groups * random.pick(std::array{1, 16, 21});
  const std::int64_t taps = random.pick(std::array{1, 3, 3});
  const ConvOptions options{{random.integer(1, 2), 1},
                            {1, random.integer(1, 2)},
                            {1, 0},
                            {random.integer(0, 1), 2},
                            groups};
  const Value x = make.bytes(make.type(), {2, groups * channels, 9, 14}, false);
  const Value w = make.bytes(make.type(), {features, channels, taps, taps}, random.chance(0.8));
  const Value x_zero = make.bytes(x.element_type(), {}, random.chance(0.5));
  const Value w_zero =
      make.bytes(w.element_type(), {random.chance(0.5) ? features : 1, 1, 1, 1}, true);
  make.check(integer_conv(x, x_zero, w, w_zero, options),
             conv(less(x, x_zero), less(w, w_zero), {}, options), caps.at(seed % 3));
}

TEST_CASE("bytes may come to a product through a view") {
  Graph graph;
  const Value x = graph.input("x", u8, {2, 3, 8});
  Random random(1);
  const Value weights = graph.constant(random.tensor(i8, {24, 5}));
  graph.output("y", matmul(reshape(x, {2, 24}), weights));
  const Tensors inputs = random.inputs(graph);
  CHECK(Context(compile(graph)).run(inputs) == interpret(graph, inputs));
}

TEST_CASE("the largest products of bytes do not saturate") {
  Graph graph;
  const Value b = graph.constant(Random(1).integers(i8, {64, 32}, -128, -128));
  graph.output("y", matmul(graph.input("x", u8, {"rows", 64}), b));
  const Program program = compile(graph, {.instruction_set = GENERATE(from_range(caps))});
  CHECK(multiplies_bytes(program));
  CHECK(Context(program).run({{"x", Random(1).integers(u8, {7, 64}, 255, 255)}}).at("y") ==
        Random(1).integers(i32, {7, 32}, 64 * 255 * -128, 64 * 255 * -128));
}

TEST_CASE("layers between dequantised tensors run on integers, if their scales allow") {
  Operands make(1);
  Graph& graph = make.graph;
  const Value x = dequantize(
      {make.bytes(u8, {1, 8, 6, 6}, false), graph.scalar(f32, 0.01), graph.scalar(u8, 99)});
  const bool scales_vary_along_sum = GENERATE(false, true);
  const Value zero = graph.scalar(i8, 0);
  const auto filters = [&](const Extents& extents) {
    Extents along(extents.size(), 1);
    along[scales_vary_along_sum] = extents[scales_vary_along_sum];
    return dequantize({make.bytes(i8, extents, true), weights(graph, along, 10'000), zero});
  };
  const Value w = filters({20, 8, 3, 3});
  const Value v = filters({10, 6});
  const bool is_conv = GENERATE(false, true);
  const auto layer = [&](Value input) {
    return is_conv ? conv(input, w, {}, {.pads_before = {1, 1}}) : matmul(input, transpose(v));
  };
  graph.output("y", layer(x));
  graph.output("in floats", layer(-(-x)));
  const Program program = compile(graph);
  CHECK(multiplies_bytes(program) == !scales_vary_along_sum);
  const Tensors outputs = Context(program).run(make.inputs);
  CHECK_CLOSE(outputs.at("y"), outputs.at("in floats"), rounding);
}

TEST_CASE("dynamic quantisation of zeros gives zeros") {
  Graph graph;
  graph.output("y", dequantize(quantize_dynamically(graph.input("x", f32, {5}))));
  CHECK_CLOSE(Context(compile(graph)).run({{"x", Tensor::zeros(f32, {5})}}).at("y"),
              Tensor::zeros(f32, {5}), exactly);
}

}  // namespace tenon::test
