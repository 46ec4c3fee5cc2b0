// Tenon as an application uses it: the public interface, default options and bound buffers.
#include <tenon/tenon.hpp>
#include <tenon/tools/inputs.hpp>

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
        more = std::min(more, product(node.result().shape()).try_evaluate(sizes).value_or(0));
      }
      read += more;
      bytes += more * size_of(weights->type());
    }
  }
  return bytes;
}

/// What one call asks of the model.
struct Demand {
  Bindings sizes;
  std::int64_t bytes_read = 0;
};

std::vector<Demand> demands(const Job& job, const Graph& graph) {
  std::vector<Demand> all;
  for (const Call& call : job.calls) {
    tools::Notes notes;
    Demand& demand = all.emplace_back(tools::Inputs(graph, call.inputs, notes).sizes({}));
    demand.bytes_read = weight_bytes(graph, demand.sizes);
    for (const auto& [name, input] : call.inputs) demand.bytes_read += input.byte_size();
  }
  return all;
}

class Tenon final : public Engine {
 public:
  Tenon(const Job& job, Graph graph)
      : demands_(demands(job, graph)),
        program_(compile(std::move(graph), {.threads = job.threads})),
        context_(program_) {}
  /// Without the graph, it cannot tell its work.
  explicit Tenon(Program program) : program_(std::move(program)), context_(program_) {}

  void allocate_outputs(Call& call) override {
    const Tensors results = context_.run(call.inputs);
    for (const auto& [name, type] : program_.outputs()) {
      call.outputs.push_back(Tensor::zeros(type.element, results.at(name).extents()));
      bytes_written_ += call.outputs.back().byte_size();
    }
  }

  void bind(Call& call) override {
    for (const auto& [name, input] : call.inputs) context_.bind(name, view(input));
    for (auto&& [declared, output] : std::views::zip(program_.outputs(), call.outputs)) {
      context_.bind_output(declared.name, view(output));
    }
  }

  void run() override { context_.run(); }

  std::optional<Work> work() const override {
    if (demands_.empty()) return std::nullopt;
    Work work{.bytes = bytes_written_};
    for (const auto& [sizes, bytes_read] : demands_) {
      work.bytes += bytes_read;
      for (const StepDescription& step : program_.steps()) {
        const std::int64_t operations = step.operations.try_evaluate(sizes).value_or(0);
        work.operations += operations;
        if (step.result.element == f64) work.f64_operations += operations;
      }
    }
    return work;
  }

 private:
  std::vector<Demand> demands_;
  Program program_;
  Context context_;
  std::int64_t bytes_written_ = 0;
};

}  // namespace

std::unique_ptr<Engine> load(const Job& job) {
  if (!job.cache_folder.empty()) {
    return std::make_unique<Tenon>(
        compile_onnx(job.model, {.threads = job.threads, .cache_folder = job.cache_folder}));
  }
  Graph graph = load_onnx(job.model, job.calls.front().inputs);
  if (job.fixes_sizes) graph = with_sizes(graph, job.dimensions);
  return std::make_unique<Tenon>(job, std::move(graph));
}

}  // namespace tenon::bench
