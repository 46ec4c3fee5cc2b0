#include <fmt/format.h>
#include <onnx/checker.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdlib>

#include <support/closeness.hpp>
#include <support/folder.hpp>
#include <support/random.hpp>
#include <tenon/interpreter/stepwise.hpp>
#include <tenon/machine/object_code.hpp>
#include <tenon/rewriter.hpp>
#include <tenon/tenon.hpp>

#include "guarded.hpp"
#include "random_graph.hpp"

namespace tenon::test {
namespace {

namespace fs = std::filesystem;

CompileOptions options_for(std::uint64_t seed, bool is_finite) {
  using enum InstructionSet;
  CompileOptions options{
      .threads = 1 + static_cast<int>(seed % 3),
      .kernels = std::array{Kernels::onednn, Kernels::llvm, Kernels::automatic, Kernels::automatic,
                            Kernels::automatic}
                     .at(seed % 5),
      .instruction_set =
          std::array{native, native, native, native, avx2, avx2, baseline}.at(seed % 7)};
  options.winograd = seed % 13 != 0;
  options.poison = seed % 2 == 0;
  options.passes.fast_math = is_finite && seed % 17 < 4;
  // Without folding, generated code also meets constants and shapes.
  if (seed % 11 == 0) options.passes.disabled = {"fold-shapes", "fold-constants", "simplify"};
  return options;
}

/// Runs on buffers beside which one stray byte is a segmentation fault.
Tensors run_guarded(Context& context, Tensors inputs, Tensors outputs, bool at_end) {
  for (auto& [name, input] : inputs)
    context.bind(name, view(input = guarded(input, at_end, false)));
  for (auto& [name, output] : outputs) {
    output = guarded(output, at_end, true);
    std::fill_n(output.data(), output.byte_size(), std::byte{0x55});
    context.bind_output(name, view(output));
  }
  context.run();
  return outputs;
}

void check_compiled(std::uint64_t seed, const RandomCase& each) {
  bool is_finite = true;
  std::vector<Tensors> expected;
  expected.reserve(each.inputs.size());
  for (const Tensors& inputs : each.inputs) {
    expected.push_back(interpret(each.graph, inputs, [&](Value, const Tensor& tensor) {
      is_finite = is_finite && all_finite(tensor);
    }));
  }
  Context context(compile(each.graph, options_for(seed, is_finite)));
  for (const auto& [inputs, outputs] : std::views::zip(each.inputs, expected)) {
    for (const bool at_end : {true, false})
      CHECK_CLOSE(run_guarded(context, inputs, outputs, at_end), outputs, exactly);
  }
}

TEST_CASE("compiled code matches the interpreter exactly on random graphs, within its buffers") {
  for (const std::uint64_t seed : chosen_seeds(600)) {
    CAPTURE(seed);
    const RandomCase each = random_case(seed);
    INFO(format_as(each.graph));
    CHECK_NOTHROW(check_compiled(seed, each));
  }
}

TEST_CASE("random graphs that have shown a fault still pass") {
  // A strided load whose mask is partly constant read past its buffer. A scan carried lanes
  // from beyond the end of a row.
  for (const std::uint64_t seed : {10575, 18008})
    CHECK_NOTHROW(check_compiled(seed, random_case(seed)));
}

// Such an axis becomes several loops, which the generator above reaches too seldom.
TEST_CASE("each operation works along an axis that is made of several") {
  for (const std::uint64_t seed : chosen_seeds(25)) {
    CAPTURE(seed);
    Random random(seed);
    Graph graph;
    const auto joined = [&](const char* name, const Shape& shape, ElementType type) {
      return reshape(transpose(graph.input(name, type, shape)), {shape[2], -1});
    };
    const Shape shape{random.integer(2, 40), random.integer(2, 40), random.integer(1, 3)};
    const Value x = joined("x", shape, random.pick(std::array{i32, u8, i64})) + 20;
    const Value places = abs(joined("places", shape, i64)) & 3;
    const Reduction reduction =
        random.pick(std::array{Reduction::sum, Reduction::minimum, Reduction::maximum});
    graph.output("scan", scan(x, reduction, 1));
    graph.output("reduce", reduce(x, reduction, {1}));
    graph.output("argmax", argmax(x, 1));
    graph.output("window", reduce(windows(pad_along(x, 1, 1, 2), 1, 3, 2), reduction, {2}));
    graph.output("gather", gather_elements(x, places, 1));
    graph.output("scatter", scatter_elements(x, places, flip(x, 1), 1));
    graph.output("product", matmul(x, transpose(x)));
    const Tensors inputs = random.inputs(graph);
    const RandomCase each{std::move(graph), {inputs}};
    CHECK_NOTHROW(check_compiled(seed, each));
  }
}

TEST_CASE("a comparison finds no step of a random graph at fault") {
  for (const std::uint64_t seed : chosen_seeds(60)) {
    CAPTURE(seed);
    const RandomCase each = random_case(seed);
    const Comparison comparison = compare(each.graph, each.inputs[0], {options_for(seed, false)});
    CHECK(comparison.agrees());
    CHECK(!comparison.fault);
  }
}

/// Exports the graph, and runs the object file into tensors like `outputs`.
Tensors run_exported(const Graph& graph, const Tensors& given, const CompileOptions& options,
                     Tensors outputs) {
  const std::vector<primitive::Input> declared = input_declarations(graph);
  const std::vector<Tensor> inputs = arrange_inputs(declared, given);
  const auto as_view = std::views::transform([](const Tensor& tensor) { return view(tensor); });
  const std::vector views(std::from_range, inputs | as_view);
  ShapeBinder sizes;
  sizes.bind_inputs(declared, views);
  const ExportedModel model = export_model(graph, {"model", sizes.values(), "", options});

  const std::vector<const void*> sources(std::from_range,
                                         views | std::views::transform(&TensorView::data));
  std::vector<void*> targets;
  for (const Graph::Output& output : graph.outputs()) {
    Tensor& tensor = outputs.at(output.name);
    targets.push_back(
        (tensor = guarded(Tensor::zeros(tensor.type(), tensor.extents()), true, true)).data());
  }
  Tensor arena = guarded(Tensor::zeros(u8, {model.arena_bytes}), true, true);
  const jit::LinkedCode code = jit::link({&model.object, 1}, std::array{std::string("model_run")});
  const auto run =
      reinterpret_cast<int (*)(const void* const*, void* const*, void*)>(code.functions[0]);
  CHECK(run(sources.data(), targets.data(), arena.data()) == 0);
  return outputs;
}

TEST_CASE("a random graph gives the same from the cache, in real time and once exported") {
  const Folder folder;
  int exported = 0;
  for (const std::uint64_t seed : chosen_seeds(120)) {
    CAPTURE(seed);
    const auto [graph, inputs] = random_case(seed);
    const Tensors expected = interpret(graph, inputs[0]);
    CompileOptions options = options_for(seed, false);
    options.cache_folder = folder / "cache";
    options.cache_limit_bytes = 16 << 20;
    CompileReport report;
    compile(graph, options);
    CHECK_CLOSE(Context(compile(graph, options, &report)).run(inputs[0]), expected, exactly);
    CHECK(report.cache == CacheOutcome::hit);

    options.realtime = true;
    std::optional<Program> realtime;
    try {
      realtime = compile(graph, options);
    } catch (const GraphError& error) {
      CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring("cannot run in real time"));
      continue;
    }
    const Tensors outputs = Context(*realtime).run(inputs[0]);
    CHECK_CLOSE(outputs, expected, exactly);
    CHECK(run_exported(graph, inputs[0], options, outputs) == outputs);
    ++exported;
  }
  CHECK(exported > 0);
}

/// The folder keeps the case, for other runtimes to run.
void check_saved(const RandomCase& each, const fs::path& folder) {
  save_test_case(folder, {clone(each.graph), each.inputs[0]});
  onnx::checker::check_model((folder / "model.onnx").string(), /*full_check=*/true);
  Context context(compile(load_onnx(folder / "model.onnx"), {.threads = 1}));
  for (const Tensors& inputs : each.inputs)
    CHECK_CLOSE(context.run(inputs), interpret(each.graph, inputs), exactly);
  save_npy(folder / "last.npy", context.run(each.inputs[0]).at("last"));
}

// With TENON_CASE_FOLDER set, it leaves portable cases there for bench/check_random_models.py.
TEST_CASE("a random graph gives the same after it is saved as ONNX and loaded", "[onnx]") {
  const char* const kept = std::getenv("TENON_CASE_FOLDER");
  const fs::path root =
      kept ? fs::path(kept) : fs::temp_directory_path() / fmt::format("tenon-{}", getpid());
  for (const std::uint64_t seed : chosen_seeds(200)) {
    CAPTURE(seed);
    const RandomCase each = random_case(seed, kept || seed % 2 == 0);
    INFO(format_as(each.graph));
    CHECK_NOTHROW(check_saved(each, root / std::to_string(seed)));
    if (!kept) fs::remove_all(root);
  }
}

}  // namespace
}  // namespace tenon::test
