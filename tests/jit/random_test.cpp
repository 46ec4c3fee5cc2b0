#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include <support/closeness.hpp>
#include <tenon/compile.hpp>
#include <tenon/context.hpp>
#include <tenon/interpreter.hpp>

#include "random_graph.hpp"

namespace tenon::test {
namespace {

CompileOptions options_for(std::uint64_t seed) {
  using enum InstructionSet;
  CompileOptions options{
      .threads = 1 + static_cast<int>(seed % 3),
      .kernels = seed % 5 == 0 ? Kernels::onednn : Kernels::automatic,
      .instruction_set =
          std::array{native, native, native, native, avx2, avx2, baseline}.at(seed % 7)};
  options.winograd = false;  // Its transforms are not exact on whole numbers.
  options.poison = seed % 2 == 0;
  // Without folding, generated code also meets constants and shapes.
  if (seed % 11 == 0) options.passes.disabled = {"fold-shapes", "fold-constants", "simplify"};
  return options;
}

void check_seeds(std::uint64_t first, std::uint64_t count) {
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    const auto [graph, input_sets] = random_case(seed);
    INFO(format_as(graph));
    const auto check = [&] {
      Context context(compile(graph, options_for(seed)));
      for (const Tensors& inputs : input_sets) {
        CHECK_CLOSE(context.run(inputs), interpret(graph, inputs), exactly);
      }
    };
    CHECK_NOTHROW(check());
  }
}

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

}  // namespace

TEST_CASE("compiled code matches the interpreter exactly on random graphs") {
  check_seeds(from_environment("TENON_FIRST_SEED", 0), from_environment("TENON_SEEDS", 600));
}

}  // namespace tenon::test
