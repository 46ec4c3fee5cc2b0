#include <fmt/format.h>
#include <onnx/checker.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdlib>

#include <support/closeness.hpp>
#include <tenon/interpreter/stepwise.hpp>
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

bool all_finite(const Tensor& tensor) {
  return dispatch(tensor.type(), [&]<class T>(T) {
    return std::ranges::all_of(tensor.elements<T>(), [](T x) { return std::isfinite(x); });
  });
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
  // A strided load whose mask is partly constant read past its buffer.
  for (const std::uint64_t seed : {10575}) CHECK_NOTHROW(check_compiled(seed, random_case(seed)));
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
