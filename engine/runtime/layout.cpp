#include "layout.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include <tenon/alloc/validate.hpp>

namespace tenon::runtime {
namespace {

std::vector<alloc::StepUse> arena_uses(const Block& block) {
  const auto in_arena = [&](int buffer) {
    const Buffer::Home home = block.buffers[buffer].home;
    return home == Buffer::Home::arena || home == Buffer::Home::output;
  };
  std::vector<alloc::StepUse> uses;
  for (const Step& step : block.steps) {
    alloc::StepUse& use = uses.emplace_back();
    std::ranges::copy_if(step.reads, std::back_inserter(use.reads), in_arena);
    std::ranges::copy_if(step.writes, std::back_inserter(use.writes), in_arena);
    for (const auto& [result, operand] : step.overwrites) {
      if (in_arena(result) && in_arena(operand)) use.overwrites.push_back({result, operand});
    }
  }
  return uses;
}

bool ends_segment(const Step& step) {
  return !step.binds.empty();
}

}  // namespace

Layout lay_out(const Block& block) {
  Layout layout{.segments = {{}}};
  std::map<std::string, int> known_from;  // The first segment in which a late symbol has a value.
  for (const auto& [position, step] : std::views::enumerate(block.steps)) {
    const int end = layout.segments.back().end_step = static_cast<int>(position) + 1;
    if (!ends_segment(step)) continue;
    for (const std::string& symbol : step.binds) {
      known_from[symbol] = static_cast<int>(layout.segments.size());
    }
    layout.segments.push_back({.first_step = end, .end_step = end});
  }
  const auto segment_for = [&](std::span<const Dim> dims) -> Segment& {
    int latest = 0;
    for (const Dim& dim : dims) {
      for (const std::string& symbol : dim.symbols()) latest = std::max(latest, known_from[symbol]);
    }
    return layout.segments[latest];
  };

  const std::vector<alloc::StepUse> uses = arena_uses(block);
  std::vector<int> outputs(block.outputs.size());
  std::ranges::iota(outputs, static_cast<int>(block.inputs.size()));
  const alloc::Liveness liveness =
      alloc::analyse_liveness(static_cast<int>(block.buffers.size()), uses, outputs);
  if (const auto fault = alloc::find_fault(uses, outputs, liveness)) {
    throw InternalError("liveness analysis is at fault: " + *fault);
  }
  for (const alloc::Lifetime lifetime : liveness.lifetimes) layout.slots.push_back({lifetime});
  for (const auto& [buffer, slot] : std::views::enumerate(liveness.slot_of)) {
    if (slot < 0) continue;
    layout.slots[slot].buffers.push_back(static_cast<int>(buffer));
    layout.slots[slot].bytes = block.buffers[buffer].bytes();
  }
  for (const int output : outputs) {
    const int slot = liveness.slot_of[output];
    layout.output_tenants.push_back(slot < 0 ? std::vector{output}
                                             : std::exchange(layout.slots[slot].buffers, {}));
  }
  for (const auto& [number, slot] : std::views::enumerate(layout.slots)) {
    if (slot.buffers.empty()) continue;
    Segment& segment = segment_for({&slot.bytes, 1});
    segment.slots.push_back(static_cast<int>(number));
    segment.is_static = segment.is_static && slot.bytes.is_static();
  }
  for (const auto& [number, output] : std::views::enumerate(block.outputs)) {
    segment_for(output.type.shape).outputs.push_back(static_cast<int>(number));
  }
  return layout;
}

std::vector<alloc::Request> requests(const Layout& layout, const Segment& segment,
                                     const Bindings& sizes) {
  std::vector<alloc::Request> all;
  all.reserve(segment.slots.size());
  for (const int slot : segment.slots) {
    all.push_back({layout.slots[slot].lifetime, layout.slots[slot].bytes.evaluate(sizes)});
  }
  return all;
}

alloc::Plan plan_arena(const Segment& segment, std::span<const alloc::Request> requests) try {
  const alloc::Budget budget{.effort =
                                 segment.is_static ? alloc::thorough_effort : alloc::quick_effort};
  alloc::Plan plan = alloc::plan(requests, cache_line, budget);
  if (const auto fault = alloc::find_fault(requests, plan)) {
    throw InternalError("the memory plan is at fault: " + *fault);
  }
  return plan;
} catch (const std::overflow_error&) {
  throw InputError("the intermediate tensors for these sizes are too large to address");
}

std::int64_t scratch_stride(const KernelCall& kernel, const Bindings& sizes) {
  // Whole pages, so that one thread's prefetcher never pulls in another's lines.
  constexpr std::int64_t page = 4096;
  return round_up(kernel.scratch_bytes.evaluate(sizes), page).value();
}

}  // namespace tenon::runtime
