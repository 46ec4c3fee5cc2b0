// OpenVINO set for latency in f32, with fixed sizes and bound buffers.
#include <openvino/core/version.hpp>
#include <openvino/runtime/core.hpp>

#include "engine.hpp"
#include "own_type.hpp"

namespace tenon::bench {
namespace {

ov::element::Type peer_type(ElementType type) {
  return dispatch(type, []<class T>(T) { return ov::element::from<T>(); });
}

ov::Tensor borrow(Tensor& tensor) {
  const ov::Shape shape(tensor.extents().begin(), tensor.extents().end());
  return {peer_type(tensor.type()), shape, static_cast<void*>(tensor.data())};
}

ov::CompiledModel compile_for_latency(ov::Core& core, const Job& job) {
  const std::shared_ptr<ov::Model> model = core.read_model(job.model);
  std::map<std::string, ov::PartialShape> shapes;
  for (const auto& [name, input] : job.inputs) shapes[name] = ov::PartialShape(input.extents());
  model->reshape(shapes);
  // Without the hint of f32, it computes in bf16 where the CPU has that.
  return core.compile_model(model, "CPU",
                            ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
                            ov::hint::inference_precision(ov::element::f32), ov::num_streams(1),
                            ov::inference_num_threads(job.threads));
}

class OpenVino final : public Engine {
 public:
  explicit OpenVino(Job& job)
      : model_(compile_for_latency(core_, job)), request_(model_.create_infer_request()) {
    for (auto& [name, input] : job.inputs) request_.set_tensor(name, borrow(input));

    // A first run gives the sizes of the outputs.
    run();
    for (const auto& port : model_.outputs()) {
      const ov::Tensor result = request_.get_tensor(port);
      const ov::Shape& shape = result.get_shape();
      const Extents extents(shape.begin(), shape.end());
      outputs_.push_back(Tensor::zeros(own_type(result.get_element_type(), peer_type), extents));
      request_.set_tensor(port, borrow(outputs_.back()));
    }
  }

  void run() override { request_.infer(); }
  std::vector<Tensor> outputs() const override { return outputs_; }

  std::string version() const override {
    const std::string build = ov::get_openvino_version().buildNumber;
    return build.substr(0, build.find('-'));
  }

 private:
  ov::Core core_;
  ov::CompiledModel model_;
  ov::InferRequest request_;
  std::vector<Tensor> outputs_;
};

}  // namespace

std::unique_ptr<Engine> load(Job& job) {
  return std::make_unique<OpenVino>(job);
}

}  // namespace tenon::bench
