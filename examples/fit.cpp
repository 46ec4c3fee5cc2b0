// Fits a decaying wave to samples by gradient descent. One compiled program computes the model, its
// error, the gradient and the next parameters.
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include <tenon/tenon.hpp>

namespace {

tenon::Graph descent_step(double rate) {
  tenon::Graph graph;
  const tenon::Value times = graph.input("times", tenon::f32, {"samples"});
  const tenon::Value heights = graph.input("heights", tenon::f32, {"samples"});
  const std::vector<std::string> names{"amplitude", "decay", "frequency"};
  std::vector<tenon::Value> parameters(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) {
    parameters[k] = graph.input(names[k], tenon::f32, {}, tenon::Tensor::scalar(1.0F));
  }

  const tenon::Value wave =
      parameters[0] * exp(-parameters[1] * times) * cos(parameters[2] * times);
  const tenon::Value loss = mean(pow(wave - heights, 2), {0});
  const std::vector<tenon::Value> slopes = tenon::gradient(loss, parameters);
  for (std::size_t k = 0; k < names.size(); ++k) {
    graph.output("next " + names[k], parameters[k] - rate * slopes[k]);
  }
  return graph;
}

}  // namespace

int main() try {
  constexpr int samples = 200;
  std::vector<float> times(samples);
  std::vector<float> heights(samples);
  for (int k = 0; k < samples; ++k) {
    times[k] = 0.02F * static_cast<float>(k);
    heights[k] = 2 * std::exp(-0.5F * times[k]) * std::cos(1.5F * times[k]);
  }

  const tenon::Program program = tenon::compile(descent_step(0.2));
  tenon::Context context(program);
  tenon::Tensors state{{"times", tenon::Tensor::of({samples}, times)},
                       {"heights", tenon::Tensor::of({samples}, heights)}};
  for (int step = 0; step < 1000; ++step) {
    for (const auto& [name, next] : context.run(state))
      state[name.substr(name.find(' ') + 1)] = next;
  }
  for (const char* name : {"amplitude", "decay", "frequency"}) {
    std::printf("%s %.3f\n", name, state.at(name).at<double>(0));
  }
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
