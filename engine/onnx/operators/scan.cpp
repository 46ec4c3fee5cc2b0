// Scan, in its present form and in that of opset 8.
#include "captures.hpp"

namespace tenon::importer {
namespace {

using Values = std::vector<Value>;

/// An attribute with an entry for each of `count` operands, all 0 if it is left out.
Extents each(Call& call, std::string_view name, std::size_t count) {
  const Extents entries = call.find<Extents>(name).value_or(Extents(count));
  expect(entries.size() == count, "'{}' needs {} entries, but has {}", name, count, entries.size());
  return entries;
}

class ScanImport {
 public:
  ScanImport(Call& call, int first_input)
      : initial(call.inputs(first_input)), body_(call.required<Nested>("body")), captures_(call) {
    const auto count = call.required<std::int64_t>("num_scan_inputs");
    expect(count >= 1 && count <= std::ssize(initial),
           "num_scan_inputs must be from 1 to its number of inputs, {}", initial.size());
    sequences.assign(initial.end() - count, initial.end());
    initial.resize(initial.size() - count);
    expect(body_->outputs.size() >= initial.size(), "its body must give {} states", initial.size());
  }

  std::size_t collected_count() const { return body_->outputs.size() - initial.size(); }
  Values arguments() const { return captures_.arguments(); }

  /// Runs the body on the state, and on the first `sequences.size()` items.
  LoopStep step(const LoopState& state) const {
    Values inputs(std::from_range, state.carried);
    inputs.append_range(state.items.first(sequences.size()));
    Values outputs = captures_.import(*body_, state.graph, inputs, state.arguments);
    for (std::size_t k = initial.size(); k < outputs.size(); ++k) {
      outputs[k] = stackable(outputs[k], body_->outputs[k]);
    }
    const auto collected = outputs.begin() + std::ssize(initial);
    return {{outputs.begin(), collected}, {collected, outputs.end()}};
  }

  Values initial;
  Values sequences;

 private:
  Nested body_;
  Captures captures_;
};

/// Opset 8 scans each member of a batch by itself, up to a length of its own.
Values scan_batch(Call& call) {
  const ScanImport scan(call, 1);
  const Value lengths = call.optional_input(0);
  const Extents backward = each(call, "directions", scan.sequences.size());
  Values members = scan.initial;
  members.append_range(scan.sequences);
  if (lengths) members.push_back(lengths);

  const auto masked_step = [&](const LoopState& state) {
    LoopStep step = scan.step(state);
    if (!lengths) return step;
    const Value is_within = state.items.back();
    for (auto&& [next, old] : std::views::zip(step.carried, state.carried)) {
      next = where(is_within, next, old);
    }
    for (Value& item : step.collected) item = where(is_within, item, 0);
    return step;
  };
  return for_each(members, {}, scan.arguments(), [&](const LoopState& member) {
    const Values initial(std::from_range, member.items.first(scan.initial.size()));
    Values sequences(std::from_range, member.items.subspan(initial.size(), backward.size()));
    const Dim& longest = size_along(sequences[0], 0);
    const Value length = lengths ? member.items.back() : dimension(member.graph, longest);
    const Value steps = iota(member.graph, longest);
    for (auto&& [sequence, flips] : std::views::zip(sequences, backward)) {
      if (flips != 0) sequence = gather(sequence, maximum(length - 1 - steps, 0));
    }
    if (lengths) sequences.push_back(steps < length);
    return LoopStep{.collected = for_each(sequences, initial, {std::from_range, member.arguments},
                                          masked_step)};
  });
}

Results import_scan(Call& call) {
  if (call.opset() < 9) return scan_batch(call);
  const ScanImport scan(call, 0);
  Values sequences = scan.sequences;
  for (auto&& [sequence, axis, flips] :
       std::views::zip(sequences, each(call, "scan_input_axes", sequences.size()),
                       each(call, "scan_input_directions", sequences.size()))) {
    sequence = move_axis(sequence, resolve_axis(axis, sequence.rank()), 0);
    if (flips != 0) sequence = flip(sequence, 0);
  }
  Values results = for_each(sequences, scan.initial, scan.arguments(),
                            [&](const LoopState& state) { return scan.step(state); });
  for (auto&& [result, axis, flips] :
       std::views::zip(std::span(results).last(scan.collected_count()),
                       each(call, "scan_output_axes", scan.collected_count()),
                       each(call, "scan_output_directions", scan.collected_count()))) {
    result = move_axis(flips != 0 ? flip(result, 0) : result, 0, resolve_axis(axis, result.rank()));
  }
  return results;
}

}  // namespace

OperatorTable scan_operators() {
  return {{"Scan", import_scan}};
}

}  // namespace tenon::importer
