// An operator written in C++, and a rule that turns its commonest case into a formula, which the
// compiler can fuse with its neighbours.
#include <algorithm>
#include <cstdio>
#include <span>
#include <vector>

#include <tenon/tenon.hpp>

namespace {

/// The median of each row of a matrix.
tenon::Value median(tenon::Value rows) {
  static const tenon::CustomOperator custom{
      .name = "median",
      .shape_rule =
          [](std::span<const tenon::Value> x) {
            return std::vector{tenon::TensorType{tenon::f32, {x[0].shape()[0]}}};
          },
      .compute =
          [](std::span<const tenon::Tensor> x) {
            const std::int64_t length = x[0].extents()[1];
            tenon::Tensor copy = x[0].clone();
            tenon::Tensor result(tenon::f32, {x[0].extents()[0]});
            float* row = copy.elements<float>().data();
            for (float& middle : result.elements<float>()) {
              std::nth_element(row, row + length / 2, row + length);
              middle = row[length / 2];
              row += length;
            }
            return std::vector{result};
          }};
  return call(rows.graph(), custom, {rows})[0];
}

tenon::Rule median_of_three() {
  const auto is_median = [](const tenon::Node& node) {
    const auto* custom = node.as<tenon::primitive::HostCall>();
    return custom && custom->name == "median";
  };
  const auto has_three = [](tenon::Value rows) { return rows.shape()[1] == 3; };
  return {"median-of-three",
          tenon::pattern::node(is_median).of({tenon::pattern::any("rows").where(has_three)}),
          [](const tenon::Match& match) {
            const auto x = split(match["rows"], 1, {1, 1, 1});
            return squeeze(clip(x[2], minimum(x[0], x[1]), maximum(x[0], x[1])), {1});
          }};
}

void show(const char* title, const tenon::Program& program) {
  const tenon::Tensor x = tenon::Tensor::of({2, 3}, {3.0F, 1.0F, 2.0F, 5.0F, 9.0F, 4.0F});
  const tenon::Tensor y = tenon::Context(program).run({{"x", x}}).at("y");
  std::printf("%s: %g %g, by", title, y.at<double>(0), y.at<double>(1));
  for (const tenon::StepDescription& step : program.steps())
    std::printf(" %s", step.backend.c_str());
  std::printf("\n");
}

}  // namespace

int main() {
  tenon::Graph graph;
  graph.output("y", median(graph.input("x", tenon::f32, {"batch", 3}) * 10) + 1);
  show("as written", compile(graph));

  // With no C++ left in it, the graph can run in real time, or be exported.
  show("rewritten", compile(graph, {.passes = {.rules = {median_of_three()}}, .realtime = true}));
}
