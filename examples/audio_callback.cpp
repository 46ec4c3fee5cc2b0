// A filter with memory, run a block at a time where an audio driver would call for it. All that may
// allocate happens in the constructor. The callback makes no allocation, lock or system call.
#include <array>
#include <cstdio>

#include <tenon/tenon.hpp>

namespace {

constexpr std::int64_t block_frames = 64;
constexpr std::int64_t channels = 2;
using Block = std::array<float, block_frames * channels>;

/// A low-pass filter into a soft clipper. A recurrent model from ONNX would do as well.
tenon::Graph make_effect() {
  tenon::Graph graph;
  const tenon::Value samples = graph.input("samples", tenon::f32, {block_frames, channels});
  const tenon::Value level = graph.input("level", tenon::f32, {channels});
  const tenon::Value drive = graph.input("drive", tenon::f32, {});
  const auto results = tenon::for_each({samples}, {level}, {}, [](const tenon::LoopState& state) {
    const tenon::Value next = state.carried[0] + (state.items[0] - state.carried[0]) * 0.02;
    return tenon::LoopStep{.carried = {next}, .collected = {next}};
  });
  graph.output("next_level", results[0]);
  graph.output("result", tanh(results[1] * drive));
  return graph;
}

class Effect {
 public:
  Effect() : context_(tenon::compile(make_effect(), {.realtime = true, .flush_denormals = true})) {
    context_.tie("next_level", "level");
    context_.bind("drive", tenon::view(&drive_, {}));
    // Binding the shapes prepares the memory. Only the addresses change later.
    Block input{};
    Block output{};
    bind(input, output);
    context_.prepare();
  }
  Effect(const Effect&) = delete;
  Effect& operator=(const Effect&) = delete;

  void process(const Block& input, Block& output, float drive) {
    drive_ = drive;
    bind(input, output);
    context_.run();
  }

  void reset() { context_.reset(); }

 private:
  void bind(const Block& input, Block& output) {
    context_.bind("samples", tenon::view(input, {block_frames, channels}));
    context_.bind("result", tenon::view(output, {block_frames, channels}));
  }

  float drive_ = 1;
  tenon::Context context_;
};

}  // namespace

int main() {
  Effect effect;
  Block step{};
  for (std::size_t k = 0; k < step.size(); ++k) step[k] = k % channels == 0 ? 0.5F : -0.25F;

  Block output{};
  for (int block = 0; block < 4; ++block) {
    if (block == 3) effect.reset();
    effect.process(step, output, 2);
    std::printf("block %d ends at %.4f %.4f\n", block, output.end()[-2], output.back());
  }
}
