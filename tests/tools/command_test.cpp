// Each command, used rightly.
#include <nlohmann/json.hpp>
#include <set>

#include "process.hpp"

namespace tenon::test {
namespace {

using namespace std::string_literals;
using Json = nlohmann::json;

constexpr std::string_view sum_and_negation = R"((float[n,2] x, float[2] offset) => (z, a)
    <float[2] offset = {10, 20}> { z = Add(x, offset)  a = Neg(x) })";

std::string output_of(const Words& arguments) {
  const Outcome outcome = run_tenon(arguments);
  INFO(outcome.errors);
  REQUIRE(outcome.status == 0);
  return outcome.output;
}

Json json_of(Words arguments) {
  arguments.emplace_back("--json");
  return Json::parse(output_of(arguments));
}

/// The first output of `tenon run`, as saved.
Tensor first_output(Words arguments) {
  const Folder folder;
  arguments.insert(arguments.begin(), {"run", "--output-dir", folder / ""});
  output_of(arguments);
  return load_npy(folder / "output_0.npy");
}

TEST_CASE("help lists the commands, and each has examples") {
  for (const std::string command : {"run", "inspect", "bench", "compare", "optimize"}) {
    CHECK_THAT(output_of({"--help"}), ContainsSubstring(command));
    CHECK_THAT(output_of({command, "--help"}),
               ContainsSubstring("tenon " + command + " model.onnx"));
  }
}

TEST_CASE("run saves the outputs in the graph's order, with either engine") {
  for (const std::string engine : {"jit", "interpreter"}) {
    const Folder folder;
    const Json report = json_of({"run", write_model(folder, sum_and_negation),
                                 input_flag(folder, "x", floats({1, 2}, {1, 2})), "--engine",
                                 engine, "--output-dir", folder / "new/folder"});
    CHECK(load_npy(folder / "new/folder/output_0.npy") == floats({1, 2}, {11, 22}));
    CHECK(load_npy(folder / "new/folder/output_1.npy") == floats({1, 2}, {-1, -2}));
    CHECK(report.at("engine") == engine);
    CHECK(report.at("outputs").at(0).at("name") == "z");
    CHECK(report.at("outputs").at(0).at("mean") == 16.5);
  }
}

TEST_CASE("what was assumed is said, and on standard error under --json") {
  const Folder folder;
  const std::string model = write_model(folder, sum_and_negation);
  const std::string notes =
      "note: dimension 'n' was not given, so it is 1; see --dim\n"
      "note: input 'x' was not given, so it has seeded random values\n"
      "note: input 'offset' was not given, so it has the model's default\n";
  CHECK_THAT(output_of({"run", model}), ContainsSubstring(notes));
  const Outcome outcome = run_tenon({"run", model, "--json"});
  CHECK(outcome.errors == notes);
  CHECK(Json::accept(outcome.output));
}

TEST_CASE("random inputs follow --dim and --seed") {
  const Folder folder;
  const std::string model = write_model(folder, sum_and_negation);
  const Tensor first = first_output({"--dim", "n=010", model});
  CHECK(first.extents() == Extents{10, 2});
  CHECK(first == first_output({model, "--dim", "n=10"}));
  CHECK(first != first_output({model, "--dim", "n=10", "--seed", "1"}));
  CHECK(first_output({model, "--dim", "n=0"}).extents() == Extents{0, 2});
}

TEST_CASE("NumPy's default types are converted, with a note") {
  const Folder folder;
  const Words arguments{write_model(folder, "(float[2] x, int64[1] i) => (y) { y = Gather(x, i) }"),
                        input_flag(folder, "x", vector_of({0.5, 1.5})),
                        input_flag(folder, "i", vector_of({-1}))};
  CHECK(first_output(arguments) == floats({1.5}));
  CHECK_THAT(output_of({"run", arguments[0], arguments[1], arguments[2]}),
             ContainsSubstring("'x' was converted from f64 to f32") &&
                 ContainsSubstring("'i' was converted from i32 to i64"));
}

TEST_CASE("an input may be a TensorProto, and both its name and its path may hold '='") {
  const Folder folder;
  const std::string model = write_model(
      folder, R"((float[1] "a", float[1] "a=b/c:0.d") => (y) { y = Sub("a", "a=b/c:0.d") })");
  // dims: 1, data_type: FLOAT, raw_data: 2.0
  const std::string two = folder.write("k=2.pb", "\x08\x01\x10\x01\x4a\x04\0\0\0\x40"s);
  CHECK(first_output({model, "--input", "a=" + two,
                      input_flag(folder, "a=b/c:0.d", floats({5}))}) == floats({-3}));
}

TEST_CASE("an input that decides an axis is frozen at its file's value") {
  const Folder folder;
  const std::string model = write_model(
      folder, "(float[2,3] x, int64[1] axes) => (y) { y = ReduceSum<keepdims = 0>(x, axes) }");
  const std::string x = input_flag(folder, "x", counting({2, 3}));
  CHECK(first_output({model, x, input_flag(folder, "axes", longs({1}))}) == floats({3, 12}));
  CHECK(first_output({model, x, input_flag(folder, "axes", longs({0}))}) == floats({3, 5, 7}));
}

TEST_CASE("a frozen input is converted like any other") {
  const Folder folder;
  const std::string model =
      write_model(folder, "(float[1,2] x, int64[1] axes) => (y) { y = Squeeze(x, axes) }");
  const std::string x = input_flag(folder, "x", Tensor::of({1, 2}, {0.5, 1.5}));
  const std::string axes = input_flag(folder, "axes", vector_of({0}));
  CHECK(first_output({model, x, axes, "--freeze", "x"}) == floats({0.5, 1.5}));
  CHECK_THAT(output_of({"run", model, x, axes, "--freeze", "x"}),
             ContainsSubstring("'x' was converted") && ContainsSubstring("'axes' was converted"));
}

TEST_CASE("names with control characters and invalid UTF-8 do no harm") {
  const Folder folder;
  const std::string model = write_model(folder,
                                        "(float[\"n\x1b\"] \"x\x1b[2J\xff\") => (\"y\a\") { "
                                        "[\"node\x1b\"] \"y\a\" = Neg(\"x\x1b[2J\xff\") }");
  const auto is_harmless = [](const std::string& text) {
    return std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
  };
  for (const Words& words : {Words{"run", model},
                             {"compare", model},
                             {"inspect", model, "--graph", "--loops"},
                             {"bench", model, "--profile", "--duration", "0"},
                             {"run", model, "--input", "wrong=x.npy"}}) {
    const Outcome outcome = run_tenon(words);
    CHECK_THAT(outcome.output + outcome.errors, ContainsSubstring("x\\x1b[2J\\xff"));
    CHECK(is_harmless(outcome.output + outcome.errors));
  }
  CHECK(json_of({"inspect", model}).at("inputs").at(0).at("name") == "x\x1b[2J\uFFFD");
}

TEST_CASE("inspect shows that the demo shrinks and that its arena is reused") {
  const Json report = json_of({"inspect", demo_model, "--dim", "batch=64"});
  CHECK(report.at("inputs").at(0).at("shape") == Json{"batch", 32, 16});
  CHECK(report.at("passes").back().at("nodes_after") <
        report.at("passes").at(0).at("nodes_before"));
  CHECK(report.at("arena_lower_bound_bytes") > 0);
  CHECK(report.at("arena_lower_bound_bytes") <= report.at("arena_bytes"));
  CHECK(report.at("arena_bytes") < report.at("unplanned_bytes"));
  CHECK(report.at("unplanned_bytes") < report.at("intermediate_bytes"));
  CHECK(report.at("constant_bytes") >= 4 * 16 * 16 * sizeof(float));
  CHECK(report.at("steps").at(0).at("backend") == "llvm");
  CHECK(std::ranges::contains(report.at("steps").at(0).at("nodes"), Json("dense1")));
}

TEST_CASE("inspect prints listings, and skips passes, on request") {
  const Folder folder;
  const std::string model = write_model(folder, sum_and_negation);
  CHECK_THAT(output_of({"inspect", model}), ContainsSubstring("merge-common") &&
                                                ContainsSubstring("lower bound") &&
                                                !ContainsSubstring("%0"));
  CHECK_THAT(output_of({"inspect", model, "--graph", "--loops", "--dump-passes", "--disable-pass",
                        "merge-common"}),
             ContainsSubstring("Optimised graph\n%0 = input \"x\"") &&
                 ContainsSubstring("Graph after fold-constants") &&
                 ContainsSubstring("Loops of step 0") && !ContainsSubstring("merge-common"));
}

TEST_CASE("inspect counts the rules that fired, and --fast-math allows more") {
  const Folder folder;
  const std::string model = write_model(
      folder, "(float[2] x) => (y) <float zero = {0}> { a = Add(x, zero) y = Mul(a, zero) }");
  CHECK_THAT(output_of({"inspect", model}),
             ContainsSubstring("add-zero") && !ContainsSubstring("multiply-by-zeros"));
  const Json passes = json_of({"inspect", model, "--fast-math"}).at("passes");
  const auto simplifies = [](const Json& pass) { return pass.at("name") == "simplify"; };
  CHECK(std::ranges::find_if(passes, simplifies)->at("rules").at("multiply-by-zeros") == 1);
}

TEST_CASE("--kernels, --threads and --realtime reach the compiler") {
  const Folder folder;
  const std::string model =
      write_model(folder, "(float[64,64] a, float[64,64] b) => (y) { y = MatMul(a, b) }");
  const auto plan = [&](Words words) {
    words.insert(words.begin(), {"inspect", model, "--threads", "3"});
    const Json report = json_of(words);
    return Json{report.at("steps").back().at("backend"), report.at("threads")};
  };
  CHECK(plan({"--kernels", "onednn"}) == Json{"onednn", 3});
  CHECK(plan({"--kernels", "llvm"}) == Json{"llvm", 3});
  CHECK(plan({"--kernels", "onednn", "--realtime"}) == Json{"llvm", 1});
}

TEST_CASE("bench reports its figures, and generated code allocates nothing") {
  const Json report = json_of({"bench", demo_model, "--duration", "0.02", "--realtime"});
  CHECK(report.at("median_us") > 0);
  CHECK(report.at("median_us") <= report.at("p99_us"));
  CHECK(report.at("p99_us") <= report.at("p999_us"));
  CHECK(report.at("first_result_ms") > report.at("compile_ms"));
  CHECK(report.at("peak_rss_bytes") > 1 << 20);
  CHECK(report.at("allocations_per_run") == 0);
}

TEST_CASE("a recurrent layer and a branch allocate nothing") {
  const Folder folder;
  const std::string model = write_model(folder, R"(
      (float[time,1,4] x, float[1,32,4] w, float[1,32,8] r, bool c) => (y) {
        all = LSTM(x, w, r)
        y = If(c) <then_branch = t () => (z) { z = Neg(all) }, else_branch = e () => (all) {}>
      })");
  const Json report = json_of({"bench", model, "--dim=time=9", "--duration=0.02", "--realtime"});
  CHECK(report.at("allocations_per_run") == 0);
}

TEST_CASE("bench counts the allocations of the interpreter and of libraries") {
  const Folder folder;
  const std::string model =
      write_model(folder, "(float[64,64] a, float[64,64] b) => (y) { y = MatMul(a, b) }");
  for (const std::string flag : {"--engine=interpreter", "--kernels=onednn"}) {
    CHECK(json_of({"bench", model, "--duration", "0", flag}).at("allocations_per_run") > 0);
  }
}

TEST_CASE("bench sweeps a dimension, spaces its calls and profiles each step") {
  const Json report = json_of({"bench", demo_model, "--duration", "0.01", "--sweep", "batch=1,8",
                               "--spacing", "100", "--profile"});
  REQUIRE(report.at("sweep").size() == 2);
  const Json& second = report.at("sweep").at(1);
  CHECK(second.at("dims") == Json{{"batch", 8}});
  CHECK(second.at("runs_per_sample") == 1);
  double shares = 0;
  for (const Json& step : second.at("profile")) shares += step.at("share").get<double>();
  CHECK(std::abs(shares - 1) < 1e-9);
  CHECK(second.at("profile").at(0).at("gflop_per_s") > 0);
}

TEST_CASE("every command takes a model whose sizes depend on its data") {
  const Folder folder;
  const std::string model =
      write_model(folder, "(float[5] x) => (y) { found = NonZero(x)  y = Neg(found) }");
  CHECK_THAT(output_of({"run", model}), ContainsSubstring("i64[1, 5]"));
  CHECK_THAT(output_of({"inspect", model}), ContainsSubstring("host"));
  CHECK_THAT(output_of({"bench", model, "--profile", "--duration", "0"}),
             ContainsSubstring("host"));
  CHECK_THAT(output_of({"compare", model}), ContainsSubstring("agrees"));
}

TEST_CASE("compare passes the demo on each instruction set") {
  for (const std::string cap : {"native", "avx2", "baseline"}) {
    const Json report =
        json_of({"compare", demo_model, "--dim", "batch=3", "--instruction-set", cap});
    CHECK(report.at("agrees") == true);
    CHECK(report.at("outputs").at(0).at("max_absolute_error") < 1e-6);
    CHECK(report.at("jit_us") > 0);
    CHECK(report.at("interpreter_us") > 0);
  }
}

TEST_CASE("compare holds the outputs against recorded ones") {
  const Folder folder;
  const Words given{"compare", write_model(folder, sum_and_negation),
                    input_flag(folder, "x", floats({1, 2}, {1, 2}))};
  const auto expecting = [&](const std::string& name, const Tensor& tensor) {
    save_npy(folder / "z.npy", tensor);
    Words words = given;
    words.push_back("--expect=" + name + "=" + folder / "z.npy");
    return run_tenon(words);
  };
  CHECK(expecting("z", floats({1, 2}, {11, 22})).status == 0);
  CHECK(expecting("z", floats({2}, {11, 22})).status == 1);
  const Outcome wrong = expecting("z", floats({1, 2}, {11, 23}));
  CHECK(wrong.status == 1);
  CHECK_THAT(wrong.output, ContainsSubstring("at [0, 1]: the JIT gives 22, and the recording 23"));
  CHECK_THAT(expecting("x", floats({1})).errors, ContainsSubstring("the outputs are 'z', 'a'"));
}

TEST_CASE("compare tries each seed at each size") {
  const Json cases =
      json_of({"compare", demo_model, "--sweep", "batch=1,5", "--seeds", "2", "--seed", "7"})
          .at("cases");
  REQUIRE(cases.size() == 4);
  CHECK(cases[3].at("dims").at("batch") == 5);
  CHECK(cases[3].at("seed") == 8);
  CHECK(cases[3].at("outputs") != cases[2].at("outputs"));
}

TEST_CASE("compare writes a reduced case that still differs") {
  const Folder folder;
  const Outcome outcome = run_tenon({"compare", demo_model, "--dim=batch=8", "--rtol=0", "--atol=0",
                                     "--reduce", folder / "small", "--json"});
  CHECK(outcome.status == 1);
  CHECK(Json::parse(outcome.output).at("reduced").at("operations_after") <= 2);
  const Words again{"compare", folder / "small/model.onnx", "--data-set",
                    folder / "small/test_data_set_0"};
  CHECK(run_tenon(again).status == 0);
  Words exact = again;
  exact.append_range(Words{"--rtol=0", "--atol=0"});
  CHECK(run_tenon(exact).status == 1);
}

TEST_CASE("optimize writes a model that gives the same, at any size") {
  const Folder folder;
  CHECK_THAT(output_of({"optimize", demo_model, "--output", folder / "small.onnx"}),
             ContainsSubstring("simplify"));
  CHECK_CLOSE(first_output({folder / "small.onnx", "--dim=batch=5"}),
              first_output({demo_model, "--dim=batch=5"}));
  CHECK(run_tenon({"optimize", folder / "small.onnx", "--output", folder / "small.onnx"}).status ==
        2);
}

TEST_CASE("inspect prints a kernel's code") {
  const std::string output =
      output_of({"inspect", demo_model, "--kernels=llvm", "--ir=0", "--assembly=0"});
  CHECK_THAT(output, ContainsSubstring("define i32 @tenon_kernel_0") &&
                         ContainsSubstring("tenon_kernel_0:"));
  CHECK_THAT(run_tenon({"inspect", demo_model, "--ir=99"}).errors,
             ContainsSubstring("no generated step 99"));
}

TEST_CASE("names stay text in pages, drawings and reduced cases") {
  const Folder folder;
  const std::string model = write_model(folder, R"((float["<i>", 64] "<script>") => ("../x") {
      ["a\"b&"] "../x" = Exp("<script>") })");
  for (const std::string command : {"inspect", "bench", "compare"}) {
    Words words{command, model, "--html", folder / "report.html"};
    if (command == "bench") words.emplace_back("--duration=0");
    output_of(words);
    const std::string page = folder.read("report.html");
    CHECK_THAT(page, ContainsSubstring("a&#34;b&#38;") && ContainsSubstring("&#60;i&#62;"));
    CHECK_THAT(page, !ContainsSubstring("<script") && !ContainsSubstring("<i>"));
    CHECK(page.contains("Error along the graph") == (command == "compare"));
    CHECK(page.contains("Profile") == (command == "bench"));
  }
  CHECK_THAT(output_of({"inspect", model, "--graphviz"}),
             Catch::Matchers::StartsWith("digraph") && ContainsSubstring(R"(a\"b&amp;)"));

  CHECK(run_tenon({"compare", model, "--dim=<i>=50", "--rtol=0", "--atol=0", "--reduce",
                   folder / "in/case"})
            .status == 1);
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "in"))
    files.insert(entry.path().filename());
  CHECK(files == std::set<std::string>{"case", "model.onnx", "test_data_set_0", "input_0.pb",
                                       "output_0.pb"});
}

TEST_CASE("compare gives status 1 when rounding is not allowed for") {
  const Outcome outcome =
      run_tenon({"compare", demo_model, "--dim", "batch=8", "--rtol", "0", "--atol", "0"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output, ContainsSubstring("'probabilities' differs from the interpreter in"));
  CHECK(outcome.errors.empty());
}

}  // namespace
}  // namespace tenon::test
