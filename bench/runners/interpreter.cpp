// Tenon's interpreter. It has one thread, and allocates its outputs on every call.
#include <tenon/interpreter.hpp>
#include <tenon/onnx.hpp>

#include "engine.hpp"

namespace tenon::bench {
namespace {

class Interpreter final : public Engine {
 public:
  explicit Interpreter(const Job& job)
      : graph_(load_onnx(job.model, job.inputs)), inputs_(job.inputs) {}

  void run() override { results_ = interpret(graph_, inputs_); }

  std::vector<Tensor> outputs() const override {
    std::vector<Tensor> ordered;
    for (const Graph::Output& output : graph_.outputs())
      ordered.push_back(results_.at(output.name));
    return ordered;
  }

 private:
  Graph graph_;
  Tensors inputs_;
  Tensors results_;
};

}  // namespace

std::unique_ptr<Engine> load(Job& job) {
  return std::make_unique<Interpreter>(job);
}

}  // namespace tenon::bench
