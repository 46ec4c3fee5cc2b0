#include <tenon/operators/recurrent.hpp>

#include <tenon/operators.hpp>

#include "building.hpp"

namespace tenon {
namespace {

using Activation = RecurrentOptions::Activation;
using Values = std::vector<Value>;

/// One time step: the next state, from the input's share of the gates, the state and the weights.
using Cell = std::function<Values(Value gates, std::span<const Value> state,
                                  std::span<const Value> weights)>;

/// What the three kinds of layer share.
class Layer {
 public:
  Layer(Value x, const RecurrentWeights& weights, const RecurrentOptions& options, int gate_count,
        const std::vector<Activation>& usual)
      : x_(x),
        options_(&options),
        hidden_(size_along(weights.recurrent, -1)),
        activations_(options.activations.empty() ? usual : options.activations) {
    expect(x.rank() == 3, "a recurrent layer takes [time, batch, features], not {}", x.type());
    expect(activations_.size() == usual.size(), "the layer takes {} activations, not {}",
           usual.size(), activations_.size());
    const Dim width = gate_count * hidden_;
    input_weights_ =
        transpose(assume_shape(weights.input, {width, x.shape()[2]},
                               "the input weights must be [gates * hidden, features]"));
    recurrent_weights =
        transpose(assume_shape(weights.recurrent, {width, hidden_},
                               "the recurrent weights must be [gates * hidden, hidden]"));
    input_bias = or_zeros(weights.input_bias, {width}, "a bias must be [gates * hidden]");
    recurrent_bias = or_zeros(weights.recurrent_bias, {width}, "a bias must be [gates * hidden]");
  }

  /// The share of `count` gates, from `first` on, in the last axis.
  Value gate(Value gates, int first, int count = 1) const {
    return narrow(gates, -1, first * hidden_, count * hidden_);
  }

  const Activation& activation(int number) const { return activations_[number]; }
  Value activate(int number, Value x) const {
    return activations_[number](options_->clip ? clip(x, -*options_->clip, *options_->clip) : x);
  }

  /// The input's products need no state, so one large product makes them all ahead of the loop.
  RecurrentResult run(Value bias, Values state, const Values& weights, const Cell& cell) const {
    const Dim& time = x_.shape()[0];
    const Dim& batch = x_.shape()[1];
    for (Value& part : state) {
      part = or_zeros(part, {batch, hidden_}, "the initial state must be [batch, hidden]");
    }
    Values sequences{matmul(in_order(x_), input_weights_) + bias};
    if (options_->lengths) {
      const Value lengths =
          assume_shape(options_->lengths, {batch}, "each sequence of the batch needs one length");
      const Value steps = reshape(in_order(iota(x_.graph(), time)), {time, 1, 1});
      sequences.push_back(steps < reshape(cast(lengths, i64), {batch, 1}));
    }
    const Values results = for_each(sequences, state, weights, [&](const LoopState& step) {
      Values next = cell(step.items[0], step.carried, step.arguments);
      if (!options_->lengths) return LoopStep{next, {next[0]}};
      const Value output = where(step.items[1], next[0], 0);
      for (auto&& [part, old] : std::views::zip(next, step.carried)) {
        part = where(step.items[1], part, old);
      }
      return LoopStep{next, {output}};
    });
    return {in_order(results.back()), {results[0], state.size() > 1 ? results[1] : Value()}};
  }

  Value recurrent_weights;  ///< `[hidden, gates * hidden]`
  Value input_bias;
  Value recurrent_bias;

 private:
  Value in_order(Value sequence) const { return options_->reverse ? flip(sequence, 0) : sequence; }

  Value or_zeros(Value given, const Shape& shape, std::string_view why) const {
    if (given) return assume_shape(given, shape, why);
    return broadcast(x_.graph().scalar(x_.element_type(), 0), shape);
  }

  Value x_;
  const RecurrentOptions* options_;
  Dim hidden_;
  std::vector<Activation> activations_;
  Value input_weights_;
};

Value usual_gate(Value x) {
  return sigmoid(x);
}
Value usual_candidate(Value x) {
  return tanh(x);
}

}  // namespace

RecurrentResult rnn(Value x, const RecurrentWeights& weights, const RecurrentState& initial,
                    const RecurrentOptions& options) {
  const Layer layer(x, weights, options, 1, {usual_candidate});
  const auto cell = [&](Value gates, std::span<const Value> state, std::span<const Value> given) {
    return Values{layer.activate(0, matmul(state[0], given[0]) + gates)};
  };
  return layer.run(layer.input_bias + layer.recurrent_bias, {initial.hidden},
                   {layer.recurrent_weights}, cell);
}

RecurrentResult gru(Value x, const RecurrentWeights& weights, const RecurrentState& initial,
                    const RecurrentOptions& options) {
  const Layer layer(x, weights, options, 3, {usual_gate, usual_candidate});
  const auto blend = [&](Value update, Value candidate, Value hidden) {
    return Values{(1 - update) * layer.activate(1, candidate) + update * hidden};
  };
  const Value recurrent = layer.recurrent_weights;
  if (options.resets_product) {
    const auto cell = [&](Value gates, std::span<const Value> state, std::span<const Value> given) {
      const Value product = matmul(state[0], given[0]) + given[1];
      const auto open = [&](int number) {
        return layer.activate(0, layer.gate(gates, number) + layer.gate(product, number));
      };
      return blend(open(0), layer.gate(gates, 2) + open(1) * layer.gate(product, 2), state[0]);
    };
    return layer.run(layer.input_bias, {initial.hidden}, {recurrent, layer.recurrent_bias}, cell);
  }
  const auto cell = [&](Value gates, std::span<const Value> state, std::span<const Value> given) {
    const Value open = layer.activate(0, matmul(state[0], given[0]) + layer.gate(gates, 0, 2));
    const Value product = matmul(layer.gate(open, 1) * state[0], given[1]);
    return blend(layer.gate(open, 0), product + layer.gate(gates, 2), state[0]);
  };
  return layer.run(layer.input_bias + layer.recurrent_bias, {initial.hidden},
                   {layer.gate(recurrent, 0, 2), layer.gate(recurrent, 2)}, cell);
}

RecurrentResult lstm(Value x, const RecurrentWeights& weights, const RecurrentState& initial,
                     const RecurrentOptions& options) {
  const Layer layer(x, weights, options, 4, {usual_gate, usual_candidate, usual_candidate});
  Values arguments{layer.recurrent_weights};
  if (weights.peepholes) {
    arguments.push_back(assume_shape(weights.peepholes, {3 * size_along(weights.recurrent, -1)},
                                     "the peepholes must be [3 * hidden]"));
  }
  const auto cell = [&](Value gates, std::span<const Value> state, std::span<const Value> given) {
    gates = matmul(state[0], given[0]) + gates;
    const auto open = [&](int number, Value memory) {
      const Value gate = layer.gate(gates, number);
      return layer.activate(0,
                            given.size() > 1 ? gate + layer.gate(given[1], number) * memory : gate);
    };
    const Value input = open(0, state[1]);
    const Value forget = options.couples_gates ? 1 - input : open(2, state[1]);
    const Value memory = forget * state[1] + input * layer.activate(1, layer.gate(gates, 3));
    return Values{open(1, memory) * layer.activation(2)(memory), memory};
  };
  return layer.run(layer.input_bias + layer.recurrent_bias, {initial.hidden, initial.cell},
                   arguments, cell);
}

}  // namespace tenon
