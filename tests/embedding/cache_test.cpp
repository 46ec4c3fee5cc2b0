#include <sys/stat.h>
#include <unistd.h>

#include <catch2/generators/catch_generators.hpp>
#include <fstream>

#include <support/folder.hpp>

#include "models.hpp"

namespace tenon::test {
namespace {

namespace fs = std::filesystem;
using enum CacheOutcome;

struct Cache {
  Folder folder;
  fs::path path = folder / "made/on/demand";

  /// Compiles through the cache, and checks the program against the interpreter.
  CacheOutcome use(const Graph& graph, CompileOptions options = {}) const {
    options.cache_folder = path;
    CompileReport report;
    const Tensors inputs = Random(1).inputs(graph, {{"n", 9}});
    Context context(compile(graph, options, &report));
    CHECK_CLOSE(context.run(inputs), interpret(graph, inputs), rounding);
    return report.cache;
  }

  /// The same for a file.
  CacheOutcome use(const std::string& model, const Tensors& inputs) const {
    CompileReport report;
    Context context(compile_onnx(model, {.cache_folder = path}, inputs, &report));
    CHECK_CLOSE(context.run(inputs), interpret(load_onnx(model, inputs), inputs), rounding);
    return report.cache;
  }

  std::vector<fs::path> files() const { return {fs::directory_iterator(path), {}}; }
};

Graph with_host_calls() {
  Graph graph;
  const Value x = graph.input("x", f32, {"n", 4});
  graph.output("order", argsort(x + graph.input("shift", f32, {4}, counting({4}))));
  graph.output("places", nonzero(x > 0));
  return graph;
}

std::string model_text(std::string_view graph) {
  return "<ir_version: 10, opset_import: [\"\" : 20]> model " + std::string(graph);
}

TEST_CASE("a cached program has the steps and the results of a fresh one") {
  const Graph graph = GENERATE(+[] { return encoder(); }, nested_control_flow, with_host_calls)();
  const Cache cache;
  const CompileOptions options{.kernels = GENERATE(Kernels::llvm, Kernels::onednn),
                               .cache_folder = cache.path};
  CompileReport report;
  const Program fresh = compile(graph, options, &report);
  CHECK(report.cache == stored);
  const Program cached = compile(graph, options, &report);
  CHECK(report.cache == hit);
  fs::remove_all(cache.path);
  for (const int n : {1, 33}) {
    const Tensors inputs = Random(n).inputs(graph, {{"n", n}});
    CHECK(Context(cached).run(inputs) == Context(fresh).run(inputs));
    CHECK(cached.memory({{"n", n}}).arena_bytes == fresh.memory({{"n", n}}).arena_bytes);
  }
  CHECK(std::ranges::equal(cached.steps(), fresh.steps(), {}, &StepDescription::origins,
                           &StepDescription::origins));
}

TEST_CASE("the key covers the weights and the options") {
  const Cache cache;
  for (const CacheOutcome expected : {stored, hit}) {
    CHECK(cache.use(encoder(2), {.threads = 1}) == expected);
    for (const CompileOptions& options :
         std::vector<CompileOptions>{{.threads = 1},
                                     {.threads = 2},
                                     {.threads = 1, .kernels = Kernels::onednn},
                                     {.threads = 1, .instruction_set = InstructionSet::baseline},
                                     {.threads = 1, .passes = {.disabled = {"simplify"}}},
                                     {.threads = 1, .passes = {.fast_math = true}},
                                     {.threads = 1, .winograd = false},
                                     {.threads = 1, .poison = true},
                                     {.realtime = true},
                                     {.threads = 1, .flush_denormals = true}}) {
      CHECK(cache.use(encoder(1), options) == expected);
    }
  }
}

TEST_CASE("the key covers what the user's code does to the graph") {
  const Cache cache;
  const auto run = [&](float folded, float replaced) {
    const CustomOperator source{
        .name = "source",
        .shape_rule = [](std::span<const Value> x) { return std::vector{x[0].type()}; },
        .compute = [=](std::span<const Tensor>) { return std::vector{Tensor::scalar(folded)}; }};
    Graph graph;
    graph.output("y",
                 sin(graph.input("x", f32, {})) + call(graph, source, {graph.scalar(f32, 0)})[0]);
    CompileOptions options{.cache_folder = cache.path};
    if (replaced != 0) {
      options.passes.rules = {{"replace", pattern::operation("sin", {pattern::any("x")}),
                               [=](const Match& match) { return match["x"] + replaced; }}};
    }
    return Context(compile(graph, options)).run({{"x", Tensor::scalar(0.0F)}}).at("y").at<float>(0);
  };
  CHECK(run(1, 0) == 1);
  CHECK(run(2, 0) == 2);
  CHECK(run(2, 10) == 12);
  CHECK(run(2, 20) == 22);
}

TEST_CASE("a file's key covers its contents and its external weights, and not its name") {
  const Cache cache;
  const std::string text = model_text(R"((float[2] x) => (float[2] y)
      <float[2] w = ["location": "weights"]> { y = Mul(x, w) })");
  const std::string model = cache.folder.write("model.onnxtxt", text);
  cache.folder.write("weights", floats({1, 2}).bytes());
  const Tensors inputs{{"x", floats({5, 7})}};
  CHECK(cache.use(model, inputs) == stored);
  CHECK(cache.use(cache.folder.write("copy.onnxtxt", text), {{"x", floats({8, 9})}}) == hit);
  cache.folder.write("weights", floats({1, 3}).bytes());
  CHECK(cache.use(model, inputs) == stored);
  fs::remove(cache.folder / "weights");
  CHECK_THROWS_WITH(cache.use(model, inputs), ContainsSubstring("does not exist"));

  const std::string binary = cache.folder / "model.onnx";
  for (const auto& [seed, expected] : {std::pair(1, stored), {2, stored}, {1, hit}}) {
    save_onnx(binary, encoder(seed));
    CHECK(cache.use(binary, {{"x", counting({1, 64})}}) == expected);
  }
}

TEST_CASE("an input that is frozen when the model is loaded is part of the key") {
  const Cache cache;
  const std::string model = cache.folder.write(
      "model.onnxtxt", model_text("(float[2, 3] x, int64[1] axes) => (float[?] y) { y = "
                                  "ReduceSum<keepdims = 0>(x, axes) }"));
  for (const auto& [axis, expected] : {std::pair(0, stored), {1, stored}, {0, hit}})
    CHECK(cache.use(model, {{"x", counting({2, 3})}, {"axes", longs({axis})}}) == expected);
}

TEST_CASE("so is an input that is optional, but no other") {
  const Cache cache;
  const std::string plain =
      cache.folder.write("plain.onnxtxt", model_text("(float x) => (y) { y = Neg(x) }"));
  const Tensors inputs{{"x", Tensor::scalar(1.0F)}};
  compile_onnx(plain, {.cache_folder = cache.path});
  CHECK(cache.use(plain, inputs) == hit);
  const std::string optional = cache.folder.write(
      "optional.onnxtxt", model_text("(optional(float) x) => (y) { y = OptionalHasElement(x) }"));
  CHECK(cache.use(optional, Tensors()) == stored);
  CHECK(cache.use(optional, inputs) == stored);
}

TEST_CASE("a damaged entry is a miss, and is replaced") {
  const Cache cache;
  const Graph graph = encoder();
  cache.use(graph);
  const std::string name = fs::relative(cache.files().at(0), cache.folder / "");
  const std::string whole = cache.folder.read(name);
  std::vector<std::string> damaged{"",
                                   whole.substr(0, 20),
                                   whole.substr(0, whole.size() / 2),
                                   whole.substr(0, whole.size() - 1),
                                   whole + "more",
                                   whole.substr(0, 4096) + std::string(whole.size() - 4096, '\0')};
  for (const std::size_t place : {0UL, 16UL, 32UL, 39UL, 40UL, 47UL, 1000UL, whole.size() - 1})
    damaged.emplace_back(whole)[place] ^= 0x41;
  for (const std::string& bytes : damaged) {
    cache.folder.write(name, bytes);
    CHECK(cache.use(graph) == stored);
  }
  CHECK(cache.use(graph) == hit);

  // Nor does an entry serve under another's name.
  CHECK(cache.use(encoder(2)) == stored);
  for (const fs::path& file : cache.files()) std::ofstream(file, std::ios::binary) << whole;
  CHECK(cache.use(encoder(2)) == stored);
}

TEST_CASE("the cache keeps to its limit by dropping what has gone unused longest") {
  const Cache cache;
  cache.use(encoder(1));
  const auto bytes = static_cast<std::int64_t>(file_size(cache.files().at(0)));
  const std::string notes =
      cache.folder.write("made/on/demand/notes.tenon", std::string(bytes, 'x'));
  const auto use = [&](int seed) {
    for (const fs::path& file : cache.files())
      last_write_time(file, last_write_time(file) - std::chrono::hours(1));
    return cache.use(encoder(seed), {.cache_limit_bytes = bytes * 5 / 2});
  };
  CHECK(use(2) == stored);
  CHECK(use(1) == hit);
  CHECK(use(3) == stored);
  CHECK(cache.files().size() == 3);
  CHECK(use(1) == hit);
  CHECK(use(2) == stored);
  CHECK(cache.use(encoder(4), {.cache_limit_bytes = bytes / 2}) == not_stored);
  CHECK(fs::exists(notes));
}

TEST_CASE("what others can write to is not trusted") {
  const Cache cache;
  const Graph graph = encoder();
  const mode_t usual = umask(0);
  CHECK(cache.use(graph) == stored);
  umask(usual);
  CHECK(cache.use(graph) == hit);
  for (const fs::perms more : {fs::perms::group_write, fs::perms::others_write}) {
    permissions(cache.files().at(0), more, fs::perm_options::add);
    CHECK(cache.use(graph) == stored);
    permissions(cache.path, more, fs::perm_options::add);
    CHECK_THROWS_WITH(cache.use(graph), ContainsSubstring("others can write to it"));
    permissions(cache.path, more, fs::perm_options::remove);
  }
  CHECK(cache.use(graph) == hit);
  // Only root can give a folder away.
  if (chown(cache.path.c_str(), geteuid() + 1, getegid()) == 0)
    CHECK_THROWS_WITH(cache.use(graph), ContainsSubstring("others can write to it"));
  CHECK_THROWS_WITH(compile(graph, {.cache_folder = cache.folder.write("file", "x")}),
                    ContainsSubstring("folder"));
}

}  // namespace
}  // namespace tenon::test
