// Recurrent layers, each one direction of the ONNX operator of its name, and compiled as a loop.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// A layer has one gate if it is plain, three if a GRU (update, reset, candidate), and four if an
/// LSTM (input, output, forget, candidate). Their weights follow each other in that order.
struct RecurrentWeights {
  Value input;             ///< `[gates * hidden, features]`
  Value recurrent;         ///< `[gates * hidden, hidden]`
  Value input_bias{};      ///< `[gates * hidden]`. This and the rest may be left out.
  Value recurrent_bias{};  ///< `[gates * hidden]`
  Value peepholes{};       ///< An LSTM's `[3 * hidden]`, for its first three gates.
};

/// Each part is `[batch, hidden]`, and zero if it is left out.
struct RecurrentState {
  Value hidden{};
  Value cell{};  ///< Only an LSTM has one.
};

struct RecurrentOptions {
  using Activation = std::function<Value(Value)>;

  bool reverse = false;
  /// The integer length of each sequence in the batch. Beyond it, the state stays as it is and the
  /// outputs are zero.
  Value lengths{};
  /// In place of tanh for a plain layer; sigmoid and tanh for a GRU's gates and candidate; and
  /// sigmoid, tanh and tanh for an LSTM's gates, candidate and output.
  std::vector<Activation> activations{};
  /// Bounds what goes into the activations of the gates and the candidate.
  std::optional<double> clip{};
  /// An LSTM's forget gate is one minus its input gate.
  bool couples_gates = false;
  /// A GRU's reset gate scales the recurrent product, as in PyTorch, and not the state before it.
  bool resets_product = false;
};

struct RecurrentResult {
  Value outputs;  ///< `[time, batch, hidden]`
  RecurrentState last;
};

// `x` is `[time, batch, features]`.
RecurrentResult rnn(Value x, const RecurrentWeights& weights, const RecurrentState& initial = {},
                    const RecurrentOptions& options = {});
RecurrentResult gru(Value x, const RecurrentWeights& weights, const RecurrentState& initial = {},
                    const RecurrentOptions& options = {});
RecurrentResult lstm(Value x, const RecurrentWeights& weights, const RecurrentState& initial = {},
                     const RecurrentOptions& options = {});

}  // namespace tenon
