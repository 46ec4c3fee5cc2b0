// Loads an ONNX model, compiles it once, and runs it on batches of two sizes.
//
//   example_classify examples/models/demo.onnxtxt
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <span>

#include <tenon/tenon.hpp>

namespace {

/// Stands in for real data: sequences of 32 rows of 16 features, as the model takes them.
tenon::Tensor make_sequences(std::int64_t batch) {
  tenon::Tensor sequences(tenon::f32, {batch, 32, 16});
  double position = 0;
  for (float& feature : sequences.elements<float>()) {
    feature = static_cast<float>(std::sin(std::sqrt(position++) / 4));
  }
  return sequences;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) {
    std::fprintf(stderr, "usage: %s examples/models/demo.onnxtxt\n", arguments[0]);
    return 1;
  }
  // The program needs nothing of the graph afterwards.
  const tenon::Program program = tenon::compile(tenon::load_onnx(arguments[1]), {.threads = 2});
  tenon::Context context(program);

  for (const int batch : {2, 3}) {
    const tenon::Tensors outputs = context.run({{"x", make_sequences(batch)}});
    const std::span<const float> all = outputs.at("probabilities").elements<float>();
    const std::size_t classes = all.size() / batch;
    std::printf("batch of %d:", batch);
    for (int sequence = 0; sequence < batch; ++sequence) {
      const std::span<const float> row = all.subspan(sequence * classes, classes);
      const auto best = std::ranges::max_element(row);
      std::printf(" class %td (%.3f)", best - row.begin(), *best);
    }
    std::printf("\n");
  }
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
