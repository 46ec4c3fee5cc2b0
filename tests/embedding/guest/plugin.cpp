// A plug-in that uses Tenon's threads, its errors, and code of its own inside a run.
#include <tenon/tenon.hpp>

namespace {

tenon::Program make_program() {
  const tenon::CustomOperator same{
      .name = "same",
      .shape_rule = [](std::span<const tenon::Value> x) { return std::vector{x[0].type()}; },
      .compute = [](std::span<const tenon::Tensor> x) { return std::vector{x[0]}; }};
  tenon::Graph graph = tenon::parse_onnx(R"(<ir_version: 10, opset_import: ["" : 20]>
      model (float[n, n] x) => (float[n, n] y) { e = Exp(x) y = MatMul(e, e) })");
  graph.output("z", call(graph, same, {graph.find("y")})[0]);
  return compile(graph, {.threads = 2, .kernels = tenon::Kernels::onednn});
}

}  // namespace

/// Gives `size`, the first time that it is called after loading.
extern "C" int plugin_work(int size) {
  static int calls = 0;
  static tenon::Context context(make_program());  // Destroyed while the plug-in is unloaded.
  try {
    context.run({{"wrong", {}}});
  } catch (const tenon::InputError&) {
    ++calls;
  }
  return calls *
         context.run({{"x", tenon::Tensor::zeros(tenon::f32, {size, size})}}).at("z").at<int>(0);
}
