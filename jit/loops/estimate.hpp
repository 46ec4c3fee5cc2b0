// Sizes to plan for. They steer choices between schedules, and never what is computed.
#pragma once

#include <tenon/graph.hpp>

namespace tenon::jit {

/// The size itself if it is static, and otherwise a guess.
double estimate(const Dim& dim);

/// While it lives, `estimate` on this thread takes the graph's batch sizes to be 1, so that no
/// schedule counts on them for its registers or its tasks. A batch size is the first axis of an
/// input whose other axes are large or symbolic. It takes other sizes to be long enough to survive
/// the graph's strides, as a count of audio samples must be.
class Guesses {
 public:
  explicit Guesses(const Graph& graph);
  Guesses(const Guesses&) = delete;
  Guesses& operator=(const Guesses&) = delete;
  ~Guesses();

 private:
  Bindings previous_;
};

}  // namespace tenon::jit
