// Tenon's interpreter. It has one thread, and allocates its outputs on every call.
#include <tenon/interpreter.hpp>
#include <tenon/onnx.hpp>

#include "engine.hpp"

namespace tenon::bench {
namespace {

class Interpreter final : public Engine {
 public:
  explicit Interpreter(const Job& job) : graph_(load_onnx(job.model, job.calls.front().inputs)) {}

  void allocate_outputs(Call& call) override { call.outputs.resize(graph_.outputs().size()); }
  void bind(Call& call) override { call_ = &call; }

  void run() override {
    const Tensors results = interpret(graph_, call_->inputs);
    for (auto&& [declared, output] : std::views::zip(graph_.outputs(), call_->outputs)) {
      output = results.at(declared.name);
    }
  }

 private:
  Graph graph_;
  Call* call_ = nullptr;
};

}  // namespace

std::unique_ptr<Engine> load(const Job& job) {
  return std::make_unique<Interpreter>(job);
}

}  // namespace tenon::bench
