#include <tenon/runtime/realtime.hpp>

#include <fmt/format.h>

#include "layout.hpp"

namespace tenon::runtime {
namespace {

/// Why the step cannot run in real time, or nothing.
std::string obstacle(const Step& step) {
  if (const auto* call = std::get_if<primitive::HostCall>(&step.action)) {
    return fmt::format("'{}' is C++ code, which allocates its results", call->name);
  }
  if (step.binds.empty()) return {};
  if (std::holds_alternative<Branch>(step.action)) return "its branches give different sizes";
  if (std::holds_alternative<Repeat>(step.action)) {
    return "the size of a result depends on the iterations; give the loop a fixed count, and keep "
           "the sizes that it carries";
  }
  return "it takes a size from the data; make that operand a constant, or freeze its input";
}

}  // namespace

void check_realtime(const Block& block) {
  for_each_block(block, [](const Block& each) {
    for (const Step& step : each.steps) {
      if (const std::string reason = obstacle(step); !reason.empty()) {
        throw GraphError(fmt::format("{} cannot run in real time: {}", name_of(step), reason));
      }
    }
  });
}

FixedLayout fix_layout(const Block& block, const Bindings& sizes) {
  const Layout layout = lay_out(block);
  const Segment& segment = layout.segments.front();
  const alloc::Plan plan = plan_arena(segment, requests(layout, segment, sizes));
  FixedLayout fixed{.arena_bytes = plan.bytes, .output_tenants = layout.output_tenants};
  for (const auto& [slot, offset] : std::views::zip(segment.slots, plan.offsets)) {
    for (const int buffer : layout.slots[slot].buffers) fixed.offsets[buffer] = offset;
  }
  return fixed;
}

}  // namespace tenon::runtime
