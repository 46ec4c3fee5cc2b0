// Each kind of bad input gives status 2, and one message that names the cause.
#include "process.hpp"

namespace tenon::test {
namespace {

void check_refused(const Words& arguments, const Words& causes) {
  const Outcome outcome = run_tenon(arguments);
  CAPTURE(arguments, outcome.errors);
  CHECK(outcome.status == 2);
  CHECK(outcome.output.empty());
  CHECK(outcome.errors.starts_with("error: "));
  CHECK(outcome.errors.find('\n') == outcome.errors.size() - 1);
  CHECK_THAT(outcome.errors, !ContainsSubstring("note: "));
  for (const std::string& cause : causes) CHECK_THAT(outcome.errors, ContainsSubstring(cause));
}

TEST_CASE("a line break in a name does not start a new line of the message") {
  check_refused({"run", demo_model, "--keep", "a\nerror: b"}, {"a\\nerror: b"});
}

void check_all_commands_refuse(const std::string& model, const Words& causes) {
  for (const std::string command : {"run", "inspect", "bench", "compare"}) {
    check_refused({command, model, "--json"}, causes);
  }
}

TEST_CASE("a file that is no model") {
  const Folder folder;
  check_all_commands_refuse(folder / "missing.onnx", {"missing.onnx", "does not exist"});
  check_all_commands_refuse(folder.write("empty.onnx", ""), {"empty.onnx", "is empty"});
  // ir_version: 8, and a graph that claims 100 bytes.
  check_all_commands_refuse(folder.write("cut.onnx", "\x08\x08\x3a\x64\x0a\x10"),
                            {"cut.onnx", "truncated"});
  check_all_commands_refuse(
      folder.write("lfs.onnx", "version https://git-lfs.github.com/spec/v1\n"),
      {"lfs.onnx", "git lfs pull"});
  check_all_commands_refuse(write_model(folder, "(float[2] x) => (y) { y = Neg("),
                            {"model.onnxtxt"});
}

TEST_CASE("a model that is ill-formed or unsupported") {
  const Folder folder;
  check_all_commands_refuse(
      write_model(folder, "(float[2] x) => (y) { y = Add(x, z)  z = Neg(y) }"), {"cycle"});
  check_all_commands_refuse(
      write_model(folder, R"((float[2] a, float[3] b) => (y) { ["sum"] y = Add(a, b) })"),
      {"'sum'", "f32[2]", "f32[3]"});
  check_all_commands_refuse(
      write_model(folder, R"((float[2] x) => (y) { ["one"] t = Foo(x)  ["two"] y = Bar(t) })"),
      {"Foo", "'one'", "Bar", "'two'"});
}

TEST_CASE("inputs that do not suit the model") {
  const Folder folder;
  const std::string model =
      write_model(folder, "(float[n,2] a, float[n,2] b) => (y) { y = Add(a, b) }");
  const auto refused = [&](Words flags, const Words& causes) {
    flags.insert(flags.begin(), {"run", model, "--json"});
    check_refused(flags, causes);
  };
  const std::string a = input_flag(folder, "a", counting({3, 2}));
  refused({input_flag(folder, "c", counting({3, 2}))}, {"no input 'c'", "'a', 'b'"});
  refused({input_flag(folder, "a", longs({1, 2}, {1, 2}))}, {"'a'", "f32[n, 2]", "i64[1, 2]"});
  refused({input_flag(folder, "a", counting({3, 4}))}, {"'a'", "f32[n, 2]", "f32[3, 4]"});
  refused({input_flag(folder, "a", counting({2}))}, {"'a'", "f32[n, 2]", "f32[2]"});
  refused({a, input_flag(folder, "b", counting({4, 2}))}, {"input 'a'", "input 'b'"});
  refused({a, a}, {"'a' is given twice"});
  refused({"--input", "a"}, {"NAME=FILE"});
  refused({"--input", "a=" + folder / "missing.npy"}, {"missing.npy", "does not exist"});
  refused({"--input", "a=" + folder.write("cut.npy", "\x93NUMPY\1")}, {"cut.npy", "truncated"});
  refused({"--dim", "m=3"}, {"no dimension 'm'", "'n'"});
  refused({a, "--dim", "n=5"}, {"input 'a'", "n=5"});
  refused({"--output-dir", model}, {"cannot be made"});
}

TEST_CASE("a run that fails") {
  const Folder folder;
  check_refused(
      {"run",
       write_model(folder, R"((float[2] x, int64[1] i) => (y) { ["pick"] y = Gather(x, i) })"),
       input_flag(folder, "i", longs({7})), "--json"},
      {"pick", "range"});
  check_refused({"run", write_model(folder, "(float[n,m] x) => (y) { y = Neg(x) }"), "--dim",
                 "n=2000000000", "--dim", "m=30000000"},
                {"out of memory"});
}

TEST_CASE("a command line that is wrong") {
  check_refused({}, {"a command is needed"});
  check_refused({"walk"}, {"walk"});
  check_refused({"run"}, {"MODEL", "tenon run --help"});
  const auto refused = [](const std::string& command, Words flags, const Words& causes) {
    flags.insert(flags.begin(), {command, demo_model});
    check_refused(flags, causes);
  };
  refused("run", {"--fast"}, {"--fast"});
  refused("run", {"--kernels", "cuda"}, {"auto|llvm|onednn", "'cuda'"});
  refused("run", {"--threads", "-1"}, {"--threads", "'-1'"});
  refused("run", {"--dim", "batch"}, {"--dim", "batch=8"});
  refused("run", {"--dim", "batch=-1"}, {"--dim", "'-1'"});
  refused("run", {"--dim", "batch=1,2"}, {"--sweep"});
  refused("run", {"--dim", "batch=1", "--dim", "batch=2"}, {"given twice"});
  refused("run", {"--disable-pass", "folding"}, {"'folding'", "fold-constants"});
  refused("bench", {"--duration", "nan"}, {"--duration", "'nan'"});
  refused("bench", {"--sweep", "length=1,2"}, {"'length'", "'batch'"});
  refused("bench", {"--profile", "--engine", "interpreter"}, {"--engine"});
  refused("compare", {"--rtol", "-1"}, {"--rtol"});
}

}  // namespace
}  // namespace tenon::test
