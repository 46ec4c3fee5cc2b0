// OpenVINO set for latency in f32, with fixed sizes and bound buffers.
#include <openvino/core/version.hpp>
#include <openvino/runtime/core.hpp>

#include "engine.hpp"
#include "own_type.hpp"

namespace tenon::bench {
namespace {

ov::element::Type peer_type(ElementType type) {
  if (is_half(type)) return type == f16 ? ov::element::f16 : ov::element::bf16;
  return dispatch(type, []<class T>(T) {
    return ov::element::from<std::conditional_t<std::is_class_v<T>, float, T>>();
  });
}

ov::Tensor borrow(Tensor& tensor) {
  const ov::Shape shape(tensor.extents().begin(), tensor.extents().end());
  return {peer_type(tensor.type()), shape, static_cast<void*>(tensor.data())};
}

/// Static, but for the axes that vary in a mix, which are bounded.
std::map<std::string, ov::PartialShape> narrowest_shapes(const Job& job) {
  std::map<std::string, ov::PartialShape> shapes;
  for (const auto& [name, first] : job.calls.front().inputs) {
    ov::PartialShape& shape = shapes[name];
    for (int axis = 0; axis < first.rank(); ++axis) {
      const auto size = [&](const Call& call) { return call.inputs.at(name).extents()[axis]; };
      const auto [least, most] = std::ranges::minmax(job.calls | std::views::transform(size));
      shape.push_back({least, most});
    }
  }
  return shapes;
}

ov::CompiledModel compile_for_latency(ov::Core& core, const Job& job) {
  const std::shared_ptr<ov::Model> model = core.read_model(job.model);
  model->reshape(narrowest_shapes(job));
  // Without the hint of f32, it computes in bf16 where the CPU has that.
  return core.compile_model(model, "CPU",
                            ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
                            ov::hint::inference_precision(ov::element::f32), ov::num_streams(1),
                            ov::inference_num_threads(job.threads));
}

class OpenVino final : public Engine {
 public:
  explicit OpenVino(const Job& job)
      : model_(compile_for_latency(core_, job)), request_(model_.create_infer_request()) {}

  void allocate_outputs(Call& call) override {
    bind(call);
    run();
    for (const auto& port : model_.outputs()) {
      const ov::Tensor result = request_.get_tensor(port);
      const ov::Shape& shape = result.get_shape();
      const Extents extents(shape.begin(), shape.end());
      call.outputs.push_back(
          Tensor::zeros(own_type(result.get_element_type(), peer_type), extents));
    }
  }

  void bind(Call& call) override {
    for (auto& [name, input] : call.inputs) request_.set_tensor(name, borrow(input));
    for (auto&& [port, output] : std::views::zip(model_.outputs(), call.outputs)) {
      request_.set_tensor(port, borrow(output));
    }
  }

  void run() override { request_.infer(); }

  std::string version() const override {
    const std::string build = ov::get_openvino_version().buildNumber;
    return build.substr(0, build.find('-'));
  }

 private:
  ov::Core core_;
  ov::CompiledModel model_;
  ov::InferRequest request_;
};

}  // namespace

std::unique_ptr<Engine> load(const Job& job) {
  return std::make_unique<OpenVino>(job);
}

}  // namespace tenon::bench
