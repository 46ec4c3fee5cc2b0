// Recurrent layers, against their equations written out over plain numbers.
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include <support/random.hpp>
#include <tenon/operators.hpp>

#include "both_engines.hpp"

namespace tenon::test {
namespace {

constexpr int steps = 5;
constexpr int batch = 3;
constexpr int features = 4;
constexpr int hidden = 19;
constexpr double bound = 1.5;

using Row = std::array<double, hidden>;

double logistic(double x) {
  return 1 / (1 + std::exp(-std::clamp(x, -bound, bound)));
}
double squashed(double x) {
  return std::tanh(std::clamp(x, -bound, bound));
}

/// One member of the batch in one direction of a bidirectional ONNX layer with `layout = 1`.
struct Reference {
  const Tensors* inputs;
  int gates;
  int direction;
  int member;
  Row state = initial("h");
  Row cell = initial("c");

  double at(const char* name, int position) const { return inputs->at(name).at<double>(position); }

  Row initial(const char* name) const {
    Row row{};
    for (int unit = 0; unit < hidden; ++unit) {
      row[unit] = at(name, (member * 2 + direction) * hidden + unit);
    }
    return row;
  }

  double from_input(int step, int gate, int unit) const {
    const int row = (direction * gates + gate) * hidden + unit;
    double sum = at("b", row + direction * gates * hidden);
    for (int k = 0; k < features; ++k) {
      sum += at("w", row * features + k) * at("x", (member * steps + step) * features + k);
    }
    return sum;
  }

  double from_state(const Row& source, int gate, int unit) const {
    const int row = (direction * gates + gate) * hidden + unit;
    double sum = at("b", row + (direction + 1) * gates * hidden);
    for (int k = 0; k < hidden; ++k) sum += at("r", row * hidden + k) * source[k];
    return sum;
  }

  /// `variant` is an LSTM's input_forget, or a GRU's linear_before_reset.
  void advance(int step, bool variant) {
    const Row old = state;
    const auto gate = [&](int number, int unit) {
      return from_input(step, number, unit) + from_state(old, number, unit);
    };
    Row reset = old;
    for (int unit = 0; unit < hidden && gates == 3; ++unit) reset[unit] *= logistic(gate(1, unit));
    for (int unit = 0; unit < hidden; ++unit) {
      if (gates == 1) {
        state[unit] = squashed(gate(0, unit));
      } else if (gates == 3) {
        const double recurrent = variant ? logistic(gate(1, unit)) * from_state(old, 2, unit)
                                         : from_state(reset, 2, unit);
        state[unit] = std::lerp(squashed(from_input(step, 2, unit) + recurrent), old[unit],
                                logistic(gate(0, unit)));
      } else {
        const auto peeping = [&](int number) {
          return logistic(gate(number, unit) +
                          at("p", (direction * 3 + number) * hidden + unit) * cell[unit]);
        };
        cell[unit] = (variant ? 1 - peeping(0) : peeping(2)) * cell[unit] +
                     peeping(0) * squashed(gate(3, unit));
        state[unit] = peeping(1) * std::tanh(cell[unit]);
      }
    }
  }
};

Tensors expected_outputs(const Tensors& inputs, int gates, bool variant) {
  Tensors outputs{{"y", Tensor::zeros(f32, {batch, steps, 2, hidden})},
                  {"last", Tensor::zeros(f32, {batch, 2, hidden})}};
  const auto put = [&](const char* name, std::int64_t row, const Row& values) {
    std::ranges::copy(values, outputs.at(name).elements<float>().begin() + row * hidden);
  };
  for (int member = 0; member < batch; ++member) {
    const int length = inputs.at("lengths").at<int>(member);
    for (const int direction : {0, 1}) {
      Reference reference{&inputs, gates, direction, member};
      for (int done = 0; done < length; ++done) {
        const int step = direction == 0 ? done : length - 1 - done;
        reference.advance(step, variant);
        put("y", (member * steps + step) * 2 + direction, reference.state);
      }
      put("last", member * 2 + direction, reference.state);
    }
  }
  return outputs;
}

TEST_CASE("recurrent layers follow their equations, with every option at once") {
  const auto [gates, variant, node] = GENERATE(table<int, bool, std::string>({
      {1, false, "RNN(x, w, r, b, lengths, h) <"},
      {3, false, "GRU(x, w, r, b, lengths, h) <"},
      {3, true, "GRU(x, w, r, b, lengths, h) <linear_before_reset = 1,"},
      {4, false, "LSTM(x, w, r, b, lengths, h, c, p) <"},
      {4, true, "LSTM(x, w, r, b, lengths, h, c, p) <input_forget = 1,"},
  }));
  INFO(node);
  BothEngines run(
      "(float[n,t,4] x, float[2,g,4] w, float[2,g,19] r, float[2,gg] b, int32[n] lengths, "
      "float[n,2,19] h, float[n,2,19] c, float[2,57] p) => (y, last) { y, last = " +
      node + R"(hidden_size = 19, direction = "bidirectional", layout = 1, clip = 1.5>})");
  Tensors inputs = Random(1).inputs(
      run.graph(), {{"n", batch}, {"t", steps}, {"g", gates * hidden}, {"gg", 2 * gates * hidden}});
  for (float& weight : inputs.at("r").elements<float>()) weight /= 4;
  inputs["lengths"] = vector_of({5, 2, 0});
  CHECK_CLOSE(run(inputs), expected_outputs(inputs, gates, variant), {1e-4, 1e-5});
}

TEST_CASE("each activation takes the next of the parameters that it needs") {
  const auto model = [](const std::string& names) {
    return BothEngines(R"((float[2,1,1] x) => (y) <float[2,1,1] w = {1, 1}> {
      y = RNN(x, w, w) <direction = "bidirectional", activation_alpha = [0.5, 2.0],
                        activation_beta = [1.0], activations = [)" +
                       names + "]>}");
  };
  CHECK(model(R"("LeakyRelu", "Affine")")({{"x", floats({2, 1, 1}, {-4, 3})}}).at("y") ==
        floats({2, 2, 1, 1}, {-2, 7, 1, 7}));
  CHECK_THROWS_WITH(model(R"("Relu", "Swirl")"), ContainsSubstring("no activation 'swirl'"));
  CHECK_THROWS_WITH(model(R"("Relu")"), ContainsSubstring("needs 2 activations"));
}

TEST_CASE("an LSTM is one loop of any length, with its weights inside and no product of inputs") {
  Graph graph;
  Random random(1);
  const RecurrentWeights weights{graph.constant(random.tensor(f32, {32, 6})),
                                 graph.constant(random.tensor(f32, {32, 8}))};
  graph.output("y", lstm(graph.input("x", f32, {"time", 1, 6}), weights).outputs);
  const Graph optimised = run_passes(graph, default_passes({}), {}).graph;
  const Node& node = optimised.outputs()[0].value.node();
  REQUIRE(node.is<primitive::Loop>());
  CHECK(node.operands.size() == 3);  // The two parts of the state, and the input's products.
  CHECK(std::ranges::count_if(node.as<primitive::Loop>()->body->nodes(),
                              &Node::is<primitive::MatMul>) == 1);
  BothEngines run(std::move(graph));
  for (const std::int64_t time : {7, 0, 1}) {
    CHECK(run({{"x", random.tensor(f32, {time, 1, 6})}}).at("y").extents() == Extents{time, 1, 8});
  }
}

}  // namespace
}  // namespace tenon::test
