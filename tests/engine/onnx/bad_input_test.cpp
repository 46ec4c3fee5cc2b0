// Files as users have them, and models that are ill-formed: each fault gets one clear error.
#include <cstdlib>
#include <fstream>

#include <support/folder.hpp>

#include "models.hpp"

namespace tenon::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

// Protobuf's wire format, for numbers and lengths below 128.
std::string number(int field, int value) {
  return {static_cast<char>(field << 3), static_cast<char>(value)};
}
std::string nested(int field, const std::string& bytes) {
  REQUIRE(bytes.size() < 128);
  return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

/// The bytes of the floats 1 and 2.
const std::string one_and_two = "\0\0\x80\x3f\0\0\0\x40"s;

/// A TensorProto of two floats, named "w", with these further fields.
std::string pair_tensor(const std::string& payload) {
  return number(1, 2) + number(2, 1) + nested(8, "w") + payload;
}
std::string external(const std::string& location, const std::string& key,
                     const std::string& value) {
  return nested(13, nested(1, "location") + nested(2, location)) +
         nested(13, nested(1, key) + nested(2, value)) + number(14, 1);
}
/// A ModelProto whose only output is its initializer "w".
std::string binary_model(const std::string& payload = nested(9, one_and_two)) {
  return number(1, 9) + nested(7, nested(5, pair_tensor(payload)) + nested(12, nested(1, "w"))) +
         nested(8, number(2, 18));
}

Tensor weight_in(const fs::path& path) {
  return interpret(load_onnx(path), {}).at("w");
}

TEST_CASE_METHOD(Folder, "binary models and tensors load") {
  CHECK(weight_in(write("model.onnx", binary_model())) == floats({1, 2}));
  CHECK(load_onnx_tensor(write("w.pb", pair_tensor(nested(9, one_and_two)))) == floats({1, 2}));
  const std::string flags = number(1, 2) + number(2, 9) + nested(9, "\0\x07"s);
  CHECK(load_onnx_tensor(write("flags.pb", flags)) == vector_of({false, true}));
  CHECK_THROWS_WITH(load_onnx_tensor(write("bad.pb", "\xff\xff")),
                    ContainsSubstring("TensorProto"));
}

TEST_CASE_METHOD(Folder, "text loads with a byte order mark and any line ends") {
  std::string text =
      "\xEF\xBB\xBF<opset_import: [\"\": 18]>\r\n# A (comment\r\nm () => (w)\r\n"
      "<float[2] w = {1, 2}>\r\n{\r\n}\r\n";
  CHECK(weight_in(write("model.onnxtxt", text)) == floats({1, 2}));
  std::erase(text, '\n');
  CHECK(weight_in(write("MODEL.ONNXTXT", text)) == floats({1, 2}));
}

TEST_CASE_METHOD(Folder, "files that are no models") {
  const auto refuses = [](const fs::path& file, const char* why) {
    CHECK_THROWS_AS(load_onnx(file), InputError);
    CHECK_THROWS_WITH(load_onnx(file), ContainsSubstring(why) && ContainsSubstring(file.string()));
  };
  const std::string pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
  refuses(path() / "missing.onnx", "does not exist");
  refuses(path(), "is a directory");
  refuses(write("empty.onnx", ""), "is empty");
  refuses(write("pointer.onnx", pointer), "git lfs pull");
  refuses(write("page.onnx", "<!DOCTYPE html><html>Not found</html>"), "not an ONNX model");
  refuses(write("text.onnx", model_text("() => (w) {}")), ".onnxtxt");
  refuses(write("blank.onnxtxt", " \n"), "blank");
  refuses(write("wide.onnxtxt", "\xFF\xFE<\0"s), "UTF-8");
  refuses(write("broken.onnxtxt", model_text("(float x) => (y) {\ny = Neg(x")), "line: 3");
  refuses(write("huge.onnxtxt", model_text("(float[99999999999999999999] x) => (x) {}")), "number");
  refuses(write("deep.onnxtxt", model_text(std::string(1000, '('))), "levels deep");
}

TEST_CASE_METHOD(Folder, "a model that is cut off anywhere is an error") {
  const std::string whole = binary_model();
  for (std::size_t length = 1; length < whole.size(); ++length) {
    CHECK_THROWS_WITH(load_onnx(write("cut.onnx", whole.substr(0, length))),
                      ContainsSubstring("truncated"));
  }
}

TEST_CASE_METHOD(Folder, "a field may not outrun its message") {
  std::string model = binary_model();
  model[model.find(one_and_two) - 1] += 4;
  CHECK_THROWS_WITH(load_onnx(write("long.onnx", model)), ContainsSubstring("damaged"));
}

TEST_CASE_METHOD(Folder, "the last of two payloads counts, as protobuf has it") {
  const std::string payloads = nested(9, "1234") + nested(9, one_and_two);
  CHECK(weight_in(write("twice.onnx", binary_model(payloads))) == floats({1, 2}));
}

TEST_CASE_METHOD(Folder, "a loaded graph does not depend on its file") {
  const Graph graph = load_onnx(write("model.onnx", binary_model()));
  write("model.onnx", "");
  CHECK(interpret(graph, {}).at("w") == floats({1, 2}));
}

TEST_CASE_METHOD(Folder, "payloads must fill their shapes") {
  CHECK_THROWS_WITH(weight_in(write("short.onnx", binary_model(nested(9, "1234")))),
                    ContainsSubstring("initializer 'w': f32[2] needs 8 bytes, but holds 4"));
  CHECK_THROWS_WITH(load("() => (w) <float[3] w = {1, 2}> {}"),
                    ContainsSubstring("needs 3 elements, but holds 2"));
  CHECK_THROWS_WITH(load("() => (w) <float[1000000,1000000] w = {1}> {}"),
                    ContainsSubstring("but holds 1"));
}

TEST_CASE_METHOD(Folder, "external weights") {
  fs::create_symlink(write("blob", "pad" + one_and_two), path() / "link");
  const auto weight = [&](const std::string& location, const char* key, const char* value) {
    return weight_in(write("model.onnx", binary_model(external(location, key, value))));
  };
  CHECK(weight("blob", "offset", "3") == floats({1, 2}));
  CHECK(weight("link", "offset", "3") == floats({1, 2}));
  CHECK_THROWS_WITH(weight("blob", "offset", "4"), ContainsSubstring("too few for 8 at offset 4"));
  CHECK_THROWS_WITH(weight("blob", "offset", "-1"), ContainsSubstring("not a number of bytes"));
  CHECK_THROWS_WITH(weight("blob", "length", "4"), ContainsSubstring("external length is 4"));
  CHECK_THROWS_WITH(weight("gone", "offset", "0"), ContainsSubstring("does not exist"));
  const std::string climbing = "a/../../" + path().filename().string() + "/blob";
  for (const std::string& location : {climbing, "/blob"s}) {
    CHECK_THROWS_WITH(weight(location, "offset", "3"),
                      ContainsSubstring("within the model's folder"));
  }
}

TEST_CASE_METHOD(Folder, "a model loads from memory") {
  const auto weight = [](const std::string& bytes, const std::optional<fs::path>& folder = {}) {
    return interpret(load_onnx_bytes(as_bytes(std::span(bytes)), {}, folder), {}).at("w");
  };
  CHECK(weight(binary_model()) == floats({1, 2}));
  CHECK_THROWS_WITH(weight(binary_model().substr(0, 9)), ContainsSubstring("buffer is truncated"));
  CHECK_THROWS_AS(weight(""), InputError);
  write("blob", one_and_two);
  const std::string split = binary_model(external("blob", "offset", "0"));
  CHECK(weight(split, path()) == floats({1, 2}));
  CHECK_THROWS_WITH(weight(split), ContainsSubstring("name the file's folder"));
}

TEST_CASE("unsupported operators are listed together, by node") {
  CHECK_THROWS_WITH(load(R"((bool c, float x) => (y) {
    [first] a = StringSplit(x)
    b = com.example.Relu(a)
    y = If(c) <then_branch = t () => (r) { [inner] r = StringSplit(b) }, else_branch = e () => (b) {}>
  })"),
                    "the model uses operators that Tenon does not support; export it without them: "
                    "StringSplit, in nodes 'first', 'inner'; com.example.Relu, in node 'Relu:b'");
}

TEST_CASE("ill-formed models") {
  const auto refuses = [](const std::string& graph, const char* why, int opset = 18) {
    CHECK_THROWS_AS(load(graph, opset), GraphError);
    CHECK_THROWS_WITH(load(graph, opset), ContainsSubstring(why));
  };
  const std::string start = "(float[2,3] x) => (y) ";
  refuses(start + "{ a = Add(x, y) y = Neg(a) }", "cycle");
  refuses(start + "{ y = Add(x, y) }", "cycle");
  refuses(start + "{ y = Neg(z) }", "node 'Neg:y' (Neg): 'z' is not defined");
  refuses(start + "{ z = Neg(x) }", "'y' is not defined");
  refuses(start + "{ y = Neg(x) y = Abs(x) }", "'y' is defined twice");
  refuses(start + "{ x = Constant<value_int = 1>() y = Neg(x) }", "'x' is defined twice");
  refuses(start + "{ y = Add(x) }", "input 1 is missing");
  refuses(start + "{ y = Neg(x, x) }", "takes no input 1");
  refuses(start + "{ y, z = Neg(x) }", "output 'z' is not supported");
  refuses(start + "{ y = Relu<alpha = 0.5>(x) }", "attribute 'alpha' is not supported");
  refuses(start + "{ y = Softmax<axis = \"last\">(x) }", "'axis' has the wrong type");
  refuses(start + "{ y = Softmax<axis = 4294967296>(x) }", "no axis 4294967296");
  refuses(start + "{ y = Concat(x, x) }", "'axis' is missing");
  refuses(start + "{ y = MatMul(x, x) }", "node 'MatMul:y' (matmul of f32[2, 3] and f32[2, 3])");
  refuses(start + "{ y = Cast<to = 17>(x) }", "FLOAT8E4M3FN");
  refuses(start + "{ y = Neg(x) }", "opset 99", 99);
  refuses("(complex64[2] x) => (x) {}", "input 'x': the element type COMPLEX64");
  refuses("(string[2] x) => (x) {}", "STRING");
  refuses("(seq(float[2]) x) => (x) {}", "is a sequence");
  refuses("(float[2] x) => () {}", "no outputs");
  refuses("(float[2] x) => (float[3] y) { y = Neg(x) }",
          "declared as f32[3], but the graph computes f32[2]");
  refuses("(float[2] x) => (int32[2] y) { y = Neg(x) }", "declared as i32[2]");
  refuses("(float[2] x) => (float[2,1] y) { y = Neg(x) }", "declared as f32[2, 1]");
}

}  // namespace
}  // namespace tenon::test
