#include "loops/estimate.hpp"

#include <utility>

namespace tenon::jit {
namespace {

thread_local std::set<std::string> batch_sizes;

}  // namespace

double estimate(const Dim& dim) {
  constexpr std::int64_t typical_size = 64;
  Bindings guesses;
  for (const std::string& symbol : dim.symbols())
    guesses[symbol] = batch_sizes.contains(symbol) ? 1 : typical_size;
  return static_cast<double>(dim.evaluate(guesses));
}

Guesses::Guesses(const Graph& graph) : previous_(std::exchange(batch_sizes, {})) {
  constexpr std::int64_t large_item = 16'384;
  for (const Value input : graph.inputs()) {
    if (input.rank() < 2 || !input.shape()[0].as_symbol()) continue;
    const Dim item = product(std::span(input.shape()).subspan(1));
    // A float matrix of two symbols is more likely a table than a batch of sequences.
    const bool is_sequence =
        !item.is_static() && (input.rank() > 2 || !is_float(input.element_type()));
    if (is_sequence || provably_at_most(large_item, item))
      batch_sizes.insert(*input.shape()[0].as_symbol());
  }
}

Guesses::~Guesses() {
  batch_sizes = std::move(previous_);
}

}  // namespace tenon::jit
