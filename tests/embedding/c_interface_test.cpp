#include <tenon/tenon.h>

#include <support/folder.hpp>

#include "models.hpp"

namespace tenon::test {
namespace {

constexpr DLDataType float32{kDLFloat, 32, 1};

/// total = old + the sums of x's columns.
struct Handles {
  explicit Handles(const TenonOptions& options = {}) {
    const Folder folder;
    Graph source;
    const Value rows = source.input("x", f32, {"n", 2});
    source.output("total", source.input("old", f32, {2}) + sum(rows, {0}));
    source.output("twice", rows * 2);
    save_onnx(folder / "model.onnx", source);
    const std::string bytes = folder.read("model.onnx");
    TenonGraph* graph = nullptr;
    REQUIRE(tenon_load_onnx_bytes(bytes.data(), bytes.size(), &graph) == TENON_OK);
    REQUIRE(tenon_compile(graph, &options, &program) == TENON_OK);
    tenon_graph_free(graph);
    REQUIRE(tenon_context_new(program, &context) == TENON_OK);
  }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    tenon_program_free(program);
    tenon_context_free(context);
  }

  Tensor output(const char* name) const {
    DLTensor tensor = x;
    REQUIRE(tenon_output(context, name, &tensor) == TENON_OK);
    CHECK(tensor.strides[0] == (tensor.ndim == 2 ? 2 : 1));
    return Tensor::borrow({f32, std::span(tensor.shape, tensor.ndim), tensor.data, false}).clone();
  }

  TenonProgram* program = nullptr;
  TenonContext* context = nullptr;
  std::array<float, 5> values{0, 1, 2, 3, 4};
  std::array<std::int64_t, 2> shape{2, 2};
  DLTensor x{values.data(), {kDLCPU, 0}, 2, float32, shape.data(), nullptr, sizeof(float)};
};

void check_failure(TenonStatus status, TenonStatus expected, const std::string& message) {
  CHECK(status == expected);
  CHECK_THAT(tenon_last_error(), ContainsSubstring(message));
}

TEST_CASE("C describes, binds, ties, runs and stops") {
  Handles model({.realtime = 1});
  const TenonDeclaration* declared = nullptr;
  std::size_t count = 0;
  REQUIRE(tenon_inputs(model.program, &declared, &count) == TENON_OK);
  REQUIRE(count == 2);
  CHECK(std::string(declared->name) == "x");
  CHECK(declared->type.bits == 32);
  CHECK(Extents(declared->shape, declared->shape + declared->rank) == Extents{-1, 2});
  CHECK(std::string(declared->symbols[0]) == "n");
  CHECK(declared->symbols[1] == nullptr);
  REQUIRE(tenon_outputs(model.program, &declared, &count) == TENON_OK);
  CHECK(std::string(declared[count - 1].name) == "twice");

  std::size_t bytes = 0;
  REQUIRE(tenon_required_bytes(model.program, declared[1].symbols, model.shape.data(), 1, &bytes) ==
          TENON_OK);
  Tensor arena(u8, {static_cast<std::int64_t>(bytes)});
  tenon_context_free(model.context);
  REQUIRE(tenon_context_new_in(model.program, arena.data(), bytes, &model.context) == TENON_OK);

  std::array<float, 4> twice{};
  const DLTensor output{twice.data(), {kDLCPU, 0}, 2, float32, model.shape.data(), nullptr, 0};
  CHECK(tenon_bind_input(model.context, "x", &model.x) == TENON_OK);
  CHECK(tenon_bind_output(model.context, "twice", &output) == TENON_OK);
  CHECK(tenon_tie(model.context, "total", "old", nullptr) == TENON_OK);
  TenonStop* stop = nullptr;
  REQUIRE(tenon_stop_new(&stop) == TENON_OK);
  CHECK(tenon_run(model.context, stop) == TENON_OK);
  tenon_stop_request(stop);
  check_failure(tenon_run(model.context, stop), TENON_CANCELLED, "cancelled");
  tenon_stop_free(stop);
  CHECK(tenon_run(model.context, nullptr) == TENON_OK);
  CHECK(twice == std::array<float, 4>{2, 4, 6, 8});
  CHECK(model.output("total") == floats({8, 12}));
  CHECK(tenon_reset(model.context) == TENON_OK);
  CHECK(tenon_run(model.context, nullptr) == TENON_OK);
  CHECK(model.output("total") == floats({4, 6}));
  CHECK(model.output("twice") == floats({2, 2}, {2, 4, 6, 8}));
}

TEST_CASE("C gets a status and a message for what is unfit") {
  Handles model;
  const auto refuses = [&](const std::function<void(DLTensor&)>& change,
                           const std::string& message) {
    DLTensor tensor = model.x;
    change(tensor);
    check_failure(tenon_bind_input(model.context, "x", &tensor), TENON_INPUT_ERROR, message);
  };
  std::array<std::int64_t, 2> transposed{1, 2};
  refuses([&](DLTensor& x) { x.strides = transposed.data(); }, "contiguous");
  refuses([](DLTensor& x) { x.device.device_type = kDLCUDA; }, "not on the CPU");
  refuses([](DLTensor& x) { x.dtype.lanes = 4; }, "4 lanes");
  refuses([](DLTensor& x) { x.ndim = -1; }, "-1 axes");
  refuses([](DLTensor& x) { x.shape = nullptr; }, "null shape");
  refuses([](DLTensor& x) { x.data = nullptr; }, "null pointer");
  refuses([](DLTensor& x) { x.byte_offset = 1; }, "aligned");
  check_failure(tenon_bind_input(model.context, "twice", &model.x), TENON_INPUT_ERROR, "'twice'");
  check_failure(tenon_bind_input(model.context, nullptr, &model.x), TENON_INPUT_ERROR,
                "'name' is null");
  check_failure(tenon_run(nullptr, nullptr), TENON_INPUT_ERROR, "'context' is null");
  check_failure(tenon_prepare(model.context), TENON_INPUT_ERROR, "not bound");

  const Folder folder;
  TenonGraph* graph = nullptr;
  check_failure(tenon_load_onnx((folder / "none.onnx").c_str(), &graph), TENON_INPUT_ERROR,
                "does not exist");
  const std::string odd = folder.write(
      "odd.onnxtxt",
      R"(<ir_version: 10, opset_import: ["" : 20]> m (float x) => (float y) { y = Odd(x) })");
  check_failure(tenon_load_onnx(odd.c_str(), &graph), TENON_GRAPH_ERROR, "Odd");
  CHECK(graph == nullptr);
}

}  // namespace
}  // namespace tenon::test
