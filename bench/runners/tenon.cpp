// Tenon as an application uses it: the public interface, default options and bound buffers.
#include <tenon/tenon.hpp>
#include <tenon/tools/inspect.hpp>

#include "engine.hpp"

namespace tenon::bench {
namespace {

/// The bytes of the graph's weights. A table counts for no more than what is gathered from it.
std::int64_t weight_bytes(const Graph& graph, const Bindings& sizes) {
  std::map<int, std::int64_t> elements_read;
  std::int64_t bytes = 0;
  for (const Node& node : graph.nodes()) {
    for (const Value operand : node.operands) {
      const Tensor* weights = operand.constant();
      if (!weights) continue;
      std::int64_t& read = elements_read[operand.id()];
      std::int64_t more = weights->size() - read;
      if (node.is<primitive::Gather>() && operand == node.operands.front()) {
        more = std::min(more, tools::value_at(product(node.result().shape()), sizes).value_or(0));
      }
      read += more;
      bytes += more * size_of(weights->type());
    }
  }
  return bytes;
}

class Tenon final : public Engine {
 public:
  Tenon(const Job& job, const Graph& graph)
      : program_(compile(graph, {.threads = job.threads})), context_(program_) {
    tools::Notes notes;
    sizes_ = tools::Inputs(graph, job.inputs, 0, notes).sizes({});
    least_bytes_ = weight_bytes(graph, sizes_);
    for (const auto& [name, input] : job.inputs) {
      context_.bind(name, view(input));
      least_bytes_ += input.byte_size();
    }
    // A first run gives the sizes of the outputs.
    for (const auto& [name, result] : context_.run(job.inputs)) {
      outputs_[name] = Tensor::zeros(result.type(), result.extents());
      context_.bind_output(name, view(outputs_[name]));
      least_bytes_ += result.byte_size();
    }
  }

  void run() override { context_.run(); }

  std::vector<Tensor> outputs() const override {
    std::vector<Tensor> ordered;
    for (const auto& output : program_.outputs()) ordered.push_back(outputs_.at(output.name));
    return ordered;
  }

  std::optional<Work> work() const override {
    Work work{.bytes = least_bytes_};
    for (const StepDescription& step : program_.steps()) {
      const std::int64_t operations = tools::value_at(step.operations, sizes_).value_or(0);
      work.operations += operations;
      if (step.result.element == f64) work.f64_operations += operations;
    }
    return work;
  }

 private:
  Program program_;
  Context context_;
  Tensors outputs_;
  Bindings sizes_;
  std::int64_t least_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Engine> load(Job& job) {
  return std::make_unique<Tenon>(job, load_onnx(job.model, job.inputs));
}

}  // namespace tenon::bench
