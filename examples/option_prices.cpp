// Builds the Black-Scholes formula as a graph, compiles it once, and prices call options with it:
// first the easy way, and then in the application's own memory.
#include <array>
#include <cstdio>
#include <numbers>

#include <tenon/tenon.hpp>

namespace {

tenon::Value normal_distribution(tenon::Value x) {
  return 0.5 * (1 + erf(x / std::numbers::sqrt2));
}

tenon::Graph call_prices(double rate, double volatility) {
  tenon::Graph graph;
  // "options" is a symbolic size: one compiled program serves any number of them.
  const tenon::Value spot = graph.input("spot", tenon::f32, {"options"});
  const tenon::Value strike = graph.input("strike", tenon::f32, {"options"});
  const tenon::Value years = graph.input("years", tenon::f32, {"options"});

  const tenon::Value spread = volatility * sqrt(years);
  const tenon::Value discounted = strike * exp(-rate * years);
  const tenon::Value d1 = log(spot / discounted) / spread + spread / 2;
  graph.output("price",
               spot * normal_distribution(d1) - discounted * normal_distribution(d1 - spread));
  return graph;
}

}  // namespace

int main() try {
  const tenon::Program program = tenon::compile(call_prices(0.05, 0.2));
  tenon::Context context(program);

  // The easy way: tensors in, and tensors out.
  const tenon::Tensors outputs = context.run({{"spot", tenon::Tensor::of({1}, {100.0F})},
                                              {"strike", tenon::Tensor::of({1}, {100.0F})},
                                              {"years", tenon::Tensor::of({1}, {1.0F})}});
  std::printf("one option: %.2f\n", outputs.at("price").at<double>(0));

  // The fast way: bind memory once, and then run with no copies and no allocations.
  std::array<float, 3> spot{};
  const std::array<float, 3> strike{90, 100, 110};
  const std::array<float, 3> years{0.5, 1, 2};
  std::array<float, 3> price{};
  context.bind("spot", tenon::view(spot, {3}));
  context.bind("strike", tenon::view(strike, {3}));
  context.bind("years", tenon::view(years, {3}));
  context.bind("price", tenon::view(price, {3}));
  for (const float quote : {100.0F, 105.0F}) {
    spot.fill(quote);
    context.run();
    std::printf("at %.0f: %.2f %.2f %.2f\n", quote, price[0], price[1], price[2]);
  }
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
