// `tenon export`, `--realtime` and `--cache-dir`, with the files and the processes that they
// involve.
#include <fmt/format.h>

#include <deque>
#include <nlohmann/json.hpp>

#include <tenon/compile_onnx.hpp>

#include "process.hpp"

namespace tenon::test {
namespace {

/// A recurrent layer, a branch and a look-up, with an input that has a default.
constexpr std::string_view control_model = R"(
  (float[n, 1, 2] x, int64 "*/ a\"b ??/", float[1] gain) => (float y)
  <float[1] gain = {2}, float[1, 2, 2] w = {0.5, -1, 0.25, 2}, float zero = {0}> {
    all = RNN<hidden_size = 2>(x, w, w)
    chosen = Gather(all, "*/ a\"b ??/")
    scaled = Mul(chosen, gain)
    total = ReduceSum<keepdims = 0>(scaled)
    positive = Greater(total, zero)
    y = If(positive) <then_branch = a () => (float r) { r = Sin(total) },
                      else_branch = b () => (float r) { r = Exp(total) }>
  })";

constexpr std::string_view caller = R"(
  #include <stdint.h>
  #include <stdio.h>
  #include <xmmintrin.h>
  #include "control.h"
  #include "demo.h"
  static _Alignas(64) char arena[demo_ARENA_BYTES + control_ARENA_BYTES];
  static float x[demo_INPUT_0_ELEMENTS], p[demo_OUTPUT_0_ELEMENTS], y;
  int main(void) {
    for (int k = 0; k < demo_INPUT_0_ELEMENTS; ++k) x[k] = k;
    int64_t index = 5;
    const void* inputs[] = {x, &index, NULL};
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    if (control_run(inputs, (void*[]){&y}, arena) == 0) return 1;
    index = 4;
    if (control_run(inputs, (void*[]){&y}, arena + 1) == 0) return 2;
    if (control_run(inputs, (void*[]){NULL}, arena) == 0) return 3;
    if (control_run(inputs, (void*[]){&y}, arena) || demo_run(inputs, (void*[]){p}, arena)) return 4;
    fwrite(&y, sizeof y, 1, stdout);
    fwrite(p, sizeof p, 1, stdout);
    return _MM_GET_ROUNDING_MODE() != _MM_ROUND_UP;
  })";

void check_success(const Outcome& outcome) {
  INFO(outcome.errors);
  REQUIRE(outcome.status == 0);
}

TEST_CASE("two exported models link into a C program, and equal the real-time JIT") {
  const Folder folder;
  const std::string control_file = write_model(folder, control_model);
  const auto jit_result = [&](Words words) {
    words.append_range(Words{"--realtime", "--output-dir", folder / "out"});
    check_success(run_tenon(words));
    return std::string(load_npy(folder / "out/output_0.npy").bytes());
  };
  for (const auto& [cpu, cap] : {std::pair("native", "native"), {"x86-64", "baseline"}}) {
    check_success(run_tenon({"export", control_file, "--output", folder / "made/control", "--dim",
                             "n=5", "--cpu", cpu}));
    check_success(run_tenon({"export", demo_model, "--output", folder / "made/demo", "--dim",
                             "batch=3", "--cpu", cpu}));
    check_success(
        Process({TENON_C_COMPILER, "-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror",
                 folder.write("made/main.c", caller), folder / "made/control.o",
                 folder / "made/demo.o", "-lm", "-Wl,--fatal-warnings", "-o", folder / "main"})
            .finish());
    const Outcome outcome = Process({folder / "main"}).finish();
    CHECK(outcome.status == 0);
    CHECK(outcome.output ==
          jit_result({"run", control_file, "--instruction-set", cap,
                      input_flag(folder, "x", counting({5, 1, 2})),
                      input_flag(folder, "*/ a\"b ?\?/", Tensor::scalar<std::int64_t>(4))}) +
              jit_result({"run", demo_model, "--instruction-set", cap,
                          input_flag(folder, "x", counting({3, 32, 16}))}));
  }
}

TEST_CASE("export refuses what it cannot do, and writes nothing") {
  const Folder folder;
  const auto refuses = [&](const std::string& model, const char* name, const char* cpu,
                           const char* message) {
    const Outcome outcome =
        run_tenon({"export", model, "--output", folder / "made" + name, "--cpu", cpu});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring(message));
    CHECK(!std::filesystem::exists(folder / "made"));
  };
  refuses(demo_model, "/my-model", "native", "no C identifier");
  refuses(demo_model, "/1st", "native", "no C identifier");
  refuses(demo_model, "/", "native", "no C identifier");
  refuses(demo_model, "/demo", "i386", "no CPU \"i386\"");
  refuses(write_model(folder, "(float[3] x) => (int64[1, ?] y) { y = NonZero(x) }"), "/m", "native",
          "real time");
}

TEST_CASE("freezing the inputs that give sizes makes a model fit for real time") {
  const Folder folder;
  const std::string model = write_model(folder, R"((float[6] x, int64[2] s, int64[1] e) => (y)
      <int64[1] zero = {0}> {
        table = Reshape(x, s)
        rows = Slice(table, zero, e)
        y = ReduceSum<keepdims = 0>(rows, e)
      })");
  Words words{"run",
              model,
              "--realtime",
              "--output-dir",
              folder / "out",
              input_flag(folder, "x", counting({6})),
              input_flag(folder, "s", longs({-1, 2})),
              input_flag(folder, "e", longs({-1}))};
  CHECK_THAT(run_tenon(words).errors, ContainsSubstring("freeze"));
  words.append_range(Words{"--freeze", "s", "--freeze", "e"});
  check_success(run_tenon(words));
  CHECK(load_npy(folder / "out/output_0.npy") == floats({1, 5}));
}

TEST_CASE("processes that race for one cache all get the right result") {
  const Folder folder;
  const auto words = [&](int number) {
    return Words{TENON_COMMAND,  "run",
                 demo_model,     "--dim",
                 "batch=5",      "--json",
                 "--cache-dir",  folder / "cache",
                 "--output-dir", folder / std::to_string(number)};
  };
  std::deque<Process> racing;
  for (int number = 1; number <= 6; ++number) racing.emplace_back(words(number));
  for (const Process& process : racing) check_success(process.finish());
  CHECK(nlohmann::json::parse(Process(words(0)).finish().output).at("cache") == "hit");
  for (int number = 1; number <= 6; ++number)
    CHECK(folder.read(fmt::format("{}/output_0.npy", number)) == folder.read("0/output_0.npy"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder / "cache"), {}) == 1);
}

TEST_CASE("another build of Tenon does not use this one's entries") {
  const Folder folder;
  check_success(run_tenon({"run", demo_model, "--cache-dir", folder / "cache"}));
  // This program has a copy of the library linked into it.
  CompileReport report;
  compile_onnx(demo_model, {.cache_folder = folder / "cache"}, {}, &report);
  CHECK(report.cache == CacheOutcome::stored);
}

}  // namespace
}  // namespace tenon::test
