// ONNX Runtime with all optimisations, spinning threads, fixed sizes and bound buffers.
#include <onnxruntime_cxx_api.h>

#include "engine.hpp"
#include "own_type.hpp"

namespace tenon::bench {
namespace {

Ort::SessionOptions best_options(const Job& job) {
  Ort::SessionOptions options;
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  options.SetExecutionMode(ORT_SEQUENTIAL);
  options.SetIntraOpNumThreads(job.threads);
  options.AddConfigEntry("session.intra_op.allow_spinning", "1");
  for (const auto& [name, size] : job.dimensions) {
    Ort::ThrowOnError(Ort::GetApi().AddFreeDimensionOverrideByName(options, name.c_str(), size));
  }
  return options;
}

ONNXTensorElementDataType peer_type(ElementType type) {
  if (is_half(type))
    return type == f16 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16
                       : ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16;
  return dispatch(type, []<class T>(T) {
    return Ort::TypeToTensorType<std::conditional_t<std::is_class_v<T>, float, T>>::type;
  });
}

Ort::Value borrow(Tensor& tensor) {
  return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                                  tensor.data(), tensor.byte_size(), tensor.extents().data(),
                                  tensor.rank(), peer_type(tensor.type()));
}

class OnnxRuntime final : public Engine {
 public:
  explicit OnnxRuntime(const Job& job)
      : session_(environment_, job.model.c_str(), best_options(job)) {}

  void allocate_outputs(Call& call) override {
    bind(call);
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    for (const std::string& name : output_names_) binding_.BindOutput(name.c_str(), memory);
    run();
    for (const Ort::Value& result : binding_.GetOutputValues()) {
      const Ort::TensorTypeAndShapeInfo type = result.GetTensorTypeAndShapeInfo();
      call.outputs.push_back(
          Tensor::zeros(own_type(type.GetElementType(), peer_type), type.GetShape()));
    }
  }

  void bind(Call& call) override {
    for (auto& [name, input] : call.inputs) binding_.BindInput(name.c_str(), borrow(input));
    for (auto&& [name, output] : std::views::zip(output_names_, call.outputs)) {
      binding_.BindOutput(name.c_str(), borrow(output));
    }
  }

  void run() override { session_.Run(run_options_, binding_); }
  std::string version() const override { return Ort::GetVersionString(); }

 private:
  Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL};
  Ort::Session session_;
  Ort::RunOptions run_options_;
  Ort::IoBinding binding_{session_};
  std::vector<std::string> output_names_ = session_.GetOutputNames();
};

}  // namespace

std::unique_ptr<Engine> load(const Job& job) {
  return std::make_unique<OnnxRuntime>(job);
}

}  // namespace tenon::bench
