// Tenon in one process with ONNX Runtime, and with a shared LLVM of the same version as its own.
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <onnxruntime_cxx_api.h>

#include <support/folder.hpp>

#include "models.hpp"

namespace tenon::test {
namespace {

int answer_from_hosts_llvm() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMContextRef context = LLVMContextCreate();
  constexpr std::string_view text = "define i32 @answer() { ret i32 42 }";
  LLVMModuleRef module = nullptr;
  REQUIRE(!LLVMParseIRInContext(
      context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text.data(), text.size(), ""), &module,
      nullptr));
  LLVMOrcLLJITRef jit = nullptr;
  REQUIRE(!LLVMOrcCreateLLJIT(&jit, nullptr));
  LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
  REQUIRE(!LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                       LLVMOrcCreateNewThreadSafeModule(module, shared)));
  LLVMOrcExecutorAddress address = 0;
  REQUIRE(!LLVMOrcLLJITLookup(jit, &address, "answer"));
  const int answer = std::bit_cast<int (*)()>(address)();
  LLVMOrcDisposeThreadSafeContext(shared);
  REQUIRE(!LLVMOrcDisposeLLJIT(jit));
  return answer;
}

Tensor run_onnx_runtime(const std::string& model, Tensor x) {
  const Ort::Env environment;
  Ort::Session session(environment, model.c_str(), Ort::SessionOptions());
  const Ort::Value input = Ort::Value::CreateTensor(
      Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU), x.elements<float>().data(),
      x.size(), x.extents().data(), x.extents().size());
  const std::array names{"x", "y"};
  const std::vector<Ort::Value> outputs = session.Run({}, names.data(), &input, 1, &names[1], 1);
  return Tensor::of(x.extents(), std::span(outputs[0].GetTensorData<float>(), x.size()));
}

TEST_CASE("Tenon takes turns with ONNX Runtime and another LLVM") {
  const Folder folder;
  const std::string model = folder / "model.onnx";
  save_onnx(model, encoder());
  const Tensor x = Random(1).tensor(f32, {200, 64});
  for (const Kernels kernels : {Kernels::llvm, Kernels::onednn}) {
    CHECK(answer_from_hosts_llvm() == 42);
    Context context(compile_onnx(model, {.kernels = kernels}));
    const Tensor expected = run_onnx_runtime(model, x);
    CHECK(answer_from_hosts_llvm() == 42);
    CHECK_CLOSE(context.run({{"x", x}}).at("y"), expected, rounding);
  }
}

}  // namespace
}  // namespace tenon::test
