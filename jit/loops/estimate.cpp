#include "loops/estimate.hpp"

#include <utility>

namespace tenon::jit {
namespace {

constexpr std::int64_t typical_size = 64;

/// Those that differ from the typical size.
thread_local Bindings guessed;

void guess_batch_sizes(const Graph& graph) {
  constexpr std::int64_t large_item = 16'384;
  for (const Value input : graph.inputs()) {
    if (input.rank() < 2 || !input.shape()[0].as_symbol()) continue;
    const Dim item = product(std::span(input.shape()).subspan(1));
    // A float matrix of two symbols is more likely a table than a batch of sequences.
    const bool is_sequence =
        !item.is_static() && (input.rank() > 2 || !is_float(input.element_type()));
    if (is_sequence || provably_at_most(large_item, item))
      guessed[*input.shape()[0].as_symbol()] = 1;
  }
}

/// Raises the symbols in a convolution's result until it has a useful number of positions.
void lengthen(std::span<const Dim> spatial) {
  constexpr double fewest_positions = 48;
  constexpr int most_doublings = 14;
  const Bindings before = guessed;
  for (int round = 0; round <= most_doublings; ++round) {
    double positions = 1;
    std::set<std::string> symbols;
    for (const Dim& size : spatial) {
      positions *= std::max(estimate(size), 0.0);
      symbols.insert_range(size.symbols());
    }
    if (positions >= fewest_positions) return;
    for (const std::string& symbol : symbols)
      guessed.try_emplace(symbol, typical_size).first->second *= 2;
  }
  guessed = before;
}

void guess_lengths(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (node.is<primitive::Conv>()) lengthen(std::span(node.result().shape()).subspan(2));
    for (const Graph* region : regions(node.primitive)) guess_lengths(*region);
  }
}

}  // namespace

double estimate(const Dim& dim) {
  Bindings sizes;
  for (const std::string& symbol : dim.symbols()) {
    const auto found = guessed.find(symbol);
    sizes[symbol] = found == guessed.end() ? typical_size : found->second;
  }
  return static_cast<double>(dim.evaluate(sizes));
}

Guesses::Guesses(const Graph& graph) : previous_(std::exchange(guessed, {})) {
  guess_batch_sizes(graph);
  guess_lengths(graph);
}

Guesses::~Guesses() {
  guessed = std::move(previous_);
}

}  // namespace tenon::jit
