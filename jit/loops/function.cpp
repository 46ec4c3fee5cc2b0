#include "loops/function.hpp"

#include <fmt/format.h>

namespace tenon::jit {

const GridAxis* find_cut(std::span<const GridAxis> grid, const Axis& axis) {
  for (const GridAxis& cut : grid) {
    if (cut.axis.variable == axis.variable) return &cut;
  }
  return nullptr;
}

std::string format_as(const Function& function) {
  std::string text;
  const auto out = std::back_inserter(text);
  // The code may rely on their ranges.
  for (const Dim& parameter : function.parameters) {
    fmt::format_to(out, "{}: from {} to {}\n", parameter, parameter.range().low,
                   parameter.range().high);
  }
  for (const auto& [number, memory] : std::views::enumerate(function.memories)) {
    if (memory.argument < 0) {
      fmt::format_to(out, "a{}: scratch at {}\n", number, memory.scratch_offset);
    } else {
      fmt::format_to(out, "a{}: buffer {}", number, memory.argument);
      if (memory.constant_elements > 0)
        fmt::format_to(out, ", {} constants", memory.constant_elements);
      text += '\n';
    }
  }
  for (const auto& [axis, tile_number] : function.grid) {
    fmt::format_to(out, "task {} covers {} of {} < {}\n", tile_number, axis.tile, axis.variable,
                   axis.extent);
  }
  for (const Stage& stage : function.stages) text += format_as(stage);
  return text;
}

}  // namespace tenon::jit
