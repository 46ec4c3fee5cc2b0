// Faults that are planted in a large graph are found, named, and reduced to a few nodes.
#include <fmt/format.h>

#include <catch2/generators/catch_generators.hpp>

#include <support/random.hpp>
#include <tenon/runtime/trace.hpp>
#include <tenon/tenon.hpp>
#include <tenon/tools/reports.hpp>

#include "process.hpp"

namespace tenon::test {
namespace {

constexpr int block_count = 52;
constexpr std::int64_t side = 96;

/// Blocks of six named nodes. Each adds the result of the last but two.
Graph network() {
  Random random(1);
  Graph graph;
  std::vector results(3, graph.input("x", f32, {side, side}));
  for (int block = 0; block < block_count; ++block) {
    Value x = results.back();
    const auto then = [&](const char* name, const std::function<Value()>& next) {
      const Graph::Scope scope(graph, std::vector{fmt::format("{}_{}", name, block)});
      x = next();
    };
    Tensor weights = random.tensor(f32, {side, side});
    for (float& weight : weights.elements<float>()) weight /= 40;
    then("swap", [&] { return transpose(x); });
    then("product", [&] { return matmul(x, graph.constant(weights)); });
    then("bias", [&] { return x + graph.constant(random.tensor(f32, {side})); });
    then("bend", [&] { return tanh(x); });
    then("half", [&] { return x * 0.5; });
    then("skip", [&] { return x + results.end()[-3]; });
    results.push_back(x);
  }
  graph.output("y", results.end()[-1] + results.end()[-2] + results.end()[-3]);
  return graph;
}

std::int64_t count_operations(const Graph& graph) {
  return std::ranges::count_if(graph.nodes(),
                               [](const Node& node) { return !node.operands.empty(); });
}

/// Lets `change` alter the executable, at the step that computes the user's `node`.
auto at_step_of(const std::string& node, const auto& change) {
  return [=](const Program& program) {
    runtime::Executable executable = runtime::executable_of(program);
    runtime::Linkage linkage = runtime::linkage_of(program);
    for (runtime::Step& step : executable.main.steps) {
      // A copy of its operand bears its name too.
      if (std::ranges::contains(step.description.origins, node) &&
          step.description.summary.contains("contract"))
        change(step, executable, linkage);
    }
    return Program(std::move(executable), std::move(linkage));
  };
}

void spoil_one_element(runtime::Step& step, runtime::Executable& executable,
                       runtime::Linkage& linkage) {
  static runtime::KernelFunction original = nullptr;
  static std::size_t result = 0;
  int& function = std::get<runtime::KernelCall>(step.action).function;
  original = linkage.functions[std::exchange(function, linkage.functions.size())];
  result = step.reads.size();
  executable.listings.emplace_back();
  linkage.functions.push_back([](std::byte* const* buffers, const std::int64_t* parameters,
                                 std::int64_t begin, std::int64_t end, std::byte* scratch) {
    const std::int32_t fault = original(buffers, parameters, begin, end, scratch);
    if (begin == 0) *reinterpret_cast<float*>(buffers[result]) += 1;
    return fault;
  });
}

/// Puts the step's result in the memory of an earlier one that a later step reads.
void share_memory(runtime::Step& step, runtime::Executable& executable, runtime::Linkage&) {
  runtime::Block& block = executable.main;
  const int own = step.writes.front();
  const auto position = block.steps.begin() + (&step - block.steps.data());
  const auto is_live = [&](int buffer) {
    const auto reads = [&](const runtime::Step& other) {
      return std::ranges::contains(other.reads, buffer);
    };
    return block.buffers[buffer].home == runtime::Buffer::Home::arena &&
           block.buffers[own].home == runtime::Buffer::Home::arena &&
           block.buffers[buffer].type == block.buffers[own].type && !reads(step) &&
           std::any_of(position, block.steps.end(), reads);
  };
  auto earlier = std::ranges::subrange(block.steps.begin(), position) |
                 std::views::transform(&runtime::Step::writes) | std::views::join;
  const auto victim = std::ranges::find_if(earlier, is_live);
  if (victim == earlier.end()) return;
  for (runtime::Step& each : block.steps) {
    each.overwrites.clear();
    std::ranges::replace(each.reads, own, *victim);
    std::ranges::replace(each.writes, own, *victim);
    for (runtime::StoredValue& stored : each.stored)
      stored.buffer = stored.buffer == own ? *victim : stored.buffer;
  }
}

struct Planted {
  /// Finds the fault, which must be at `node`, and reduces the graph to at most `most` operations.
  Fault check(const std::string& node, const CompareOptions& options, int most) const {
    const Comparison comparison = compare(graph, inputs, options);
    CHECK(!comparison.agrees());
    REQUIRE(comparison.fault);
    CHECK(std::ranges::contains(comparison.fault->nodes, node));
    CHECK_THAT(tools::findings(comparison), ContainsSubstring(node));
    // Later steps inherit the error, and make none of their own.
    CHECK(comparison.steps.back().own->agrees());

    const std::optional<TestCase> small = reduce(graph, inputs, options);
    REQUIRE(small);
    INFO(format_as(small->graph));
    CHECK(count_operations(small->graph) <= most);
    CHECK(compare(small->graph, small->inputs, options).fault.value().kind ==
          comparison.fault->kind);

    const Folder folder;
    save_test_case(folder / "case", *small);
    CHECK(run_tenon({"compare", folder / "case/model.onnx", "--data-set",
                     folder / "case/test_data_set_0"})
              .status == 0);
    return *comparison.fault;
  }

  std::string somewhere(const char* name) {
    return fmt::format("{}_{}", name, random.integer(4, block_count - 5));
  }

  Random random;
  Graph graph = network();
  Tensors inputs = random.inputs(graph);
};

TEST_CASE("the network itself has no fault, and nothing to reduce") {
  const Planted planted{Random(0)};
  REQUIRE(count_operations(planted.graph) >= 300);
  const Comparison comparison = compare(planted.graph, planted.inputs);
  CHECK(comparison.agrees());
  CHECK(!comparison.fault);
  CHECK(!comparison.nan_source);
  CHECK(!reduce(planted.graph, planted.inputs));
}

TEST_CASE("a user's wrong rule is named, among right ones") {
  Planted planted{Random(GENERATE(1, 2))};
  const std::string node = planted.somewhere("bend");
  const auto is_planted = [&](Value value) {
    return std::ranges::contains(value.node().origins, node);
  };
  using namespace pattern;
  CompareOptions options;
  options.compile.passes.rules = {{"halve", operation("multiply", {any("x"), filled_with(0.5)}),
                                   [](const Match& match) { return match["x"] / 2; }},
                                  {"quick-tanh", operation("tanh", {any("x")}).where(is_planted),
                                   [](const Match& match) { return clip(match["x"], -1, 1); }}};
  const Fault fault = planted.check(node, options, 1);
  CHECK(fault.kind == Fault::Kind::rewrite);
  CHECK(fault.pass == "user-rules");
  CHECK(fault.rule == "quick-tanh");
}

TEST_CASE("a kernel that gets one element wrong is named") {
  Planted planted{Random(GENERATE(3, 4))};
  const std::string node = planted.somewhere("product");
  CHECK(planted.check(node, {.tamper = at_step_of(node, spoil_one_element)}, 1).kind ==
        Fault::Kind::kernel);
}

TEST_CASE("a step that overwrites a live tensor is named") {
  Planted planted{Random(GENERATE(5, 6))};
  const std::string node = planted.somewhere("product");
  CHECK(planted.check(node, {.tamper = at_step_of(node, share_memory)}, 7).kind ==
        Fault::Kind::overlap);
}

TEST_CASE("a user's wrong pass is named") {
  Graph graph;
  graph.output("y", exp(graph.input("x", f32, {3})));
  const auto forget = [](const Graph& whole) {
    return replace_matches(whole, pattern::operation("exp", {pattern::any("x")}),
                           [](const Match& match) { return match["x"]; });
  };
  const Comparison comparison =
      compare(graph, {{"x", counting({3})}},
              {.compile = {.passes = {.extra_passes = {{"forget", forget}}}}});
  CHECK_THAT(tools::findings(comparison), ContainsSubstring("in the pass 'forget'."));
}

TEST_CASE("the NaN that reaches an output is traced to its node, past one that is masked") {
  const Graph graph = parse_onnx(R"(<ir_version: 9, opset_import: ["": 18]>
      model (float[2] x) => (y) {
        [masked] root = Sqrt(x)  bad = IsNaN(root)  safe = Where(bad, x, root)
        [culprit] ratio = Div(safe, safe)  y = Exp(ratio) })");
  const auto source = [&](const Tensor& x) {
    return compare(graph, {{"x", x}}).nan_source.value_or(NanSource{"none"}).place;
  };
  CHECK(source(floats({-1, 0})) == "node 'culprit' (divide)");
  CHECK(source(floats({-1, 1})) == "none");
  CHECK(source(floats({not_a_number, 1})) == "input 'x'");
}

TEST_CASE("rounding that the model magnifies is not blamed on a kernel") {
  Graph graph;
  const Value x = graph.input("x", f32, {300, 300});
  const Value product = matmul(x, x);
  // A host call ends the kernel. Sines of such large numbers depend on their last bits.
  const CustomOperator same{"same",
                            [](std::span<const Value> in) { return std::vector{in[0].type()}; },
                            [](std::span<const Tensor> in) { return std::vector{in[0]}; }};
  graph.output("y", sin(call(graph, same, {product * 4096})[0]));
  const Comparison comparison = compare(graph, Random(1).inputs(graph));
  CHECK(!comparison.agrees());
  CHECK(comparison.fault.value().kind == Fault::Kind::rounding);
  CHECK(comparison.steps.at(*comparison.fault->step).step.summary == "sin");
}

}  // namespace
}  // namespace tenon::test
