// RNN, GRU and LSTM.
#include <algorithm>
#include <cctype>
#include <deque>

#include "call.hpp"

namespace tenon::importer {
namespace {

using Activation = RecurrentOptions::Activation;
using Layer = RecurrentResult (*)(Value, const RecurrentWeights&, const RecurrentState&,
                                  const RecurrentOptions&);

/// The values of `activation_alpha` or `activation_beta`. Each goes to the next activation that
/// needs one.
class Parameters {
 public:
  Parameters(Call& call, std::string_view name)
      : left_(std::from_range, call.find<std::vector<float>>(name).value_or(std::vector<float>())) {
  }

  double take(double fallback) {
    if (left_.empty()) return fallback;
    const double next = left_.front();
    left_.pop_front();
    return next;
  }

 private:
  std::deque<float> left_;
};

Activation activation(std::string name, Parameters& alphas, Parameters& betas) {
  for (char& letter : name)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::map<std::string_view, Value (*)(Value)> plain{{"relu", relu},
                                                           {"sigmoid", sigmoid},
                                                           {"softplus", softplus},
                                                           {"softsign", softsign},
                                                           {"tanh", tanh}};
  if (plain.contains(name)) return plain.at(name);
  if (name == "elu") return [alpha = alphas.take(1)](Value x) { return elu(x, alpha); };
  if (name == "leakyrelu") {
    return [alpha = alphas.take(0.01)](Value x) { return leaky_relu(x, alpha); };
  }
  if (name == "thresholdedrelu") {
    return [alpha = alphas.take(1)](Value x) { return where(x > alpha, x, 0); };
  }
  if (name == "affine") {
    return [alpha = alphas.take(1), beta = betas.take(0)](Value x) { return x * alpha + beta; };
  }
  if (name == "scaledtanh") {
    return
        [alpha = alphas.take(1), beta = betas.take(1)](Value x) { return tanh(x * beta) * alpha; };
  }
  expect(name == "hardsigmoid", "there is no activation '{}'", name);
  return [alpha = alphas.take(0.2), beta = betas.take(0.5)](Value x) {
    return hard_sigmoid(x, alpha, beta);
  };
}

/// The options of each direction, which takes `activation_count` activations.
std::vector<RecurrentOptions> directions(Call& call, RecurrentOptions options,
                                         std::size_t activation_count) {
  const std::string direction = call.choice("direction", {"forward", "reverse", "bidirectional"});
  options.lengths = call.optional_input(4);
  if (call.node().attributes.contains("clip")) options.clip = call.real("clip", 0);
  std::vector all(direction == "bidirectional" ? 2 : 1, options);
  all.back().reverse = direction != "forward";

  Parameters alphas(call, "activation_alpha");
  Parameters betas(call, "activation_beta");
  const auto names = call.find<std::vector<std::string>>("activations");
  if (!names) return all;
  // Some exporters name those of both directions, whether they use both or not.
  expect(names->size() == all.size() * activation_count || names->size() == 2 * activation_count,
         "it needs {} activations, but has {}", all.size() * activation_count, names->size());
  for (std::size_t k = 0; k < all.size() * activation_count; ++k) {
    all[k / activation_count].activations.push_back(activation((*names)[k], alphas, betas));
  }
  return all;
}

Results import_layer(Call& call, Layer layer, const std::vector<RecurrentOptions>& passes) {
  call.ignore({"output_sequence"});
  const bool has_cell = layer == lstm;
  const bool batch_first = call.flag("layout");
  const auto relaid = [&](Value x) { return x && batch_first ? swap_axes(x, 0, 1) : x; };
  const Value recurrent = call.input(2);
  if (const auto size = call.find<std::int64_t>("hidden_size")) {
    call.graph().require(
        {size_along(recurrent, -1), Requirement::Relation::equal, *size,
         fmt::format("node '{}': its weights must suit its hidden_size", call.node().name)});
  }

  std::vector<Value> outputs;
  std::vector<Value> hidden;
  std::vector<Value> cells;
  for (const auto& [number, options] : std::views::enumerate(passes)) {
    const auto own = [&](Value all) {
      return all ? squeeze(split(all, 0, Shape(passes.size(), 1)) [number], { 0 }) : all;
    };
    RecurrentWeights weights{own(call.input(1)), own(recurrent)};
    if (const Value biases = own(call.optional_input(3))) {
      const std::vector<Value> halves = split(biases, 0, Shape(2, size_along(biases, 0) / 2));
      weights.input_bias = halves[0];
      weights.recurrent_bias = halves[1];
    }
    RecurrentState initial{own(relaid(call.optional_input(5)))};
    if (has_cell) {
      initial.cell = own(relaid(call.optional_input(6)));
      weights.peepholes = own(call.optional_input(7));
    }
    const RecurrentResult result = layer(relaid(call.input(0)), weights, initial, options);
    outputs.push_back(unsqueeze(result.outputs, {1}));
    hidden.push_back(unsqueeze(result.last.hidden, {0}));
    if (has_cell) cells.push_back(unsqueeze(result.last.cell, {0}));
  }
  const Value all = concat(outputs, 1);
  Results results{batch_first ? move_axis(all, 2, 0) : all, relaid(concat(hidden, 0))};
  if (has_cell) results.push_back(relaid(concat(cells, 0)));
  return results;
}

Results import_rnn(Call& call) {
  return import_layer(call, rnn, directions(call, {}, 1));
}

Results import_gru(Call& call) {
  return import_layer(call, gru,
                      directions(call, {.resets_product = call.flag("linear_before_reset")}, 2));
}

Results import_lstm(Call& call) {
  return import_layer(call, lstm,
                      directions(call, {.couples_gates = call.flag("input_forget")}, 3));
}

}  // namespace

OperatorTable recurrent_operators() {
  return {{"GRU", import_gru}, {"LSTM", import_lstm}, {"RNN", import_rnn}};
}

}  // namespace tenon::importer
