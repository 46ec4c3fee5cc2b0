// Finds the exact GELUs in a graph by their formula, and has the compiler swap them for the
// approximation with tanh.
#include <cstdio>
#include <numbers>

#include <tenon/tenon.hpp>

namespace {

/// As frameworks export it.
tenon::Value exact_gelu(tenon::Value x) {
  return x * (erf(x / std::numbers::sqrt2) + 1) * 0.5;
}

}  // namespace

int main() {
  tenon::Graph graph;
  const tenon::Value x = graph.input("x", tenon::f32, {"batch"});
  graph.output("y", exact_gelu(exact_gelu(x) + 1) * 1);

  const tenon::Pattern gelu =
      tenon::pattern::formula({"x"}, [](auto inputs) { return exact_gelu(inputs[0]); });
  for (const tenon::Match& match : find_matches(graph, gelu)) {
    std::printf("a GELU of %zu nodes\n", match.nodes.size());
  }

  tenon::CompileOptions options;
  options.passes.rules = {
      {"approximate-gelu", gelu, [](const tenon::Match& match) { return gelu_tanh(match["x"]); }}};
  tenon::CompileReport report;
  tenon::Context context(compile(graph, options, &report));
  for (const tenon::PassReport& pass : report.passes) {
    for (const auto& [rule, count] : pass.rules) {
      std::printf("%s: %d\n", rule.c_str(), static_cast<int>(count));
    }
  }
  const tenon::Tensors outputs = context.run({{"x", tenon::Tensor::of({1}, {1.0F})}});
  std::printf("y = %.4f\n", outputs.at("y").at<double>(0));
}
