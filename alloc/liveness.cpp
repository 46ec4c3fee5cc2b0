#include <tenon/alloc/liveness.hpp>

#include <algorithm>

namespace tenon::alloc {
namespace {

constexpr int none = -1;

struct Span {
  int begin = none;
  int end = none;
  bool kept = false;
};

std::vector<Span> find_spans(int buffer_count, std::span<const StepUse> steps,
                             std::span<const int> kept) {
  std::vector<Span> spans(buffer_count);
  const int step_count = static_cast<int>(steps.size());
  for (int step = 0; step < step_count; ++step) {
    for (const int buffer : steps[step].reads) {
      Span& span = spans.at(buffer);
      if (span.begin == none) span.begin = 0;
      span.end = step + 1;
    }
    for (const int buffer : steps[step].writes) {
      Span& span = spans.at(buffer);
      if (span.begin == none) span.begin = step;
      span.end = step + 1;
    }
  }
  for (const int buffer : kept) {
    spans.at(buffer).kept = true;
    spans[buffer].end = step_count;
  }
  return spans;
}

}  // namespace

Liveness analyse_liveness(int buffer_count, std::span<const StepUse> steps,
                          std::span<const int> kept) {
  const std::vector<Span> spans = find_spans(buffer_count, steps, kept);
  Liveness liveness{.slot_of = std::vector<int>(buffer_count, none)};
  auto& [slot_of, lifetimes] = liveness;
  const auto ensure_slot = [&](int buffer) {
    if (slot_of[buffer] != none) return;
    slot_of[buffer] = static_cast<int>(lifetimes.size());
    lifetimes.push_back({spans[buffer].begin, spans[buffer].end});
  };

  // The latest step that puts something in each buffer's space, which is then not free to take.
  std::vector<int> claimed_at(buffer_count, none);
  for (int step = 0; step < static_cast<int>(steps.size()); ++step) {
    const StepUse& use = steps[step];
    std::ranges::for_each(use.reads, ensure_slot);
    for (const int buffer : use.writes) claimed_at[buffer] = step;
    for (const auto [result, operand] : use.overwrites) {
      const bool is_born = claimed_at.at(result) == step && slot_of[result] == none;
      const bool dies = spans.at(operand).end == step + 1 && !spans[operand].kept;
      if (!is_born || !dies || claimed_at[operand] == step) continue;
      claimed_at[operand] = step;
      slot_of[result] = slot_of[operand];
      lifetimes[slot_of[result]].end = spans[result].end;
    }
    std::ranges::for_each(use.writes, ensure_slot);
  }
  return liveness;
}

}  // namespace tenon::alloc
