// Workers that turn texts of any length into vectors. They share one Program, and so one copy of
// the weights and the code. Each has a Context of its own, and no length is compiled for.
#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <stop_token>
#include <string_view>
#include <thread>
#include <vector>

#include <tenon/tenon.hpp>

namespace {

constexpr std::int64_t width = 32;
using Embedding = std::array<float, width>;

/// Stands in for a trained encoder, which `tenon::compile_onnx` would load.
tenon::Graph make_encoder() {
  tenon::Tensor table(tenon::f32, {256, width});
  double position = 0;
  for (float& weight : table.elements<float>()) {
    weight = static_cast<float>(std::sin(position * position));
    ++position;
  }
  tenon::Graph graph;
  const tenon::Value x =
      gather(graph.constant(table), graph.input("tokens", tenon::u8, {"length"}));
  const tenon::Value attended = matmul(softmax(matmul(x, transpose(x)) / std::sqrt(width)), x);
  const tenon::Value pooled = mean(x + attended, {0});
  graph.output("embedding", pooled / sqrt(sum(pooled * pooled, {0})));
  return graph;
}

struct Request {
  std::string_view text;
  Embedding embedding{};
};

/// Takes requests until none is left, or a stop is requested, which ends even a run under way.
void serve(const std::stop_token& stop, const tenon::Program& program,
           std::vector<Request>& requests, std::atomic<std::size_t>& next) try {
  tenon::Context context(program);
  for (std::size_t taken = next++; taken < requests.size(); taken = next++) {
    auto& [text, embedding] = requests[taken];
    const auto* tokens = reinterpret_cast<const std::uint8_t*>(text.data());
    context.bind("tokens", tenon::view(tokens, {std::ssize(text)}));
    context.bind("embedding", tenon::view(embedding, {width}));
    context.run(stop);
  }
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "a worker has stopped: %s\n", error.what());
}

}  // namespace

int main() {
  // The workers are the parallelism here, so each run keeps to its own thread.
  const tenon::Program program = tenon::compile(make_encoder(), {.threads = 1});
  std::vector<Request> requests{{"a joint of wood"},
                                {"a wooden joint"},
                                {"1234"},
                                {"the tenon fits the mortise, and glue holds the two together"}};
  std::atomic<std::size_t> next = 0;
  std::array<std::jthread, 3> workers;
  for (std::jthread& worker : workers)
    worker = std::jthread(serve, program, std::ref(requests), std::ref(next));
  for (std::jthread& worker : workers) worker.join();

  const Embedding& first = requests[0].embedding;
  for (const auto& [text, embedding] : requests) {
    const double similarity =
        std::inner_product(first.begin(), first.end(), embedding.begin(), 0.0);
    std::printf("%6.3f %.*s\n", similarity, static_cast<int>(text.size()), text.data());
  }
}
