#include <tenon/runtime/executable.hpp>

#include <fmt/format.h>

namespace tenon::runtime {

void for_each_block(const Block& block, const std::function<void(const Block&)>& visitor) {
  visitor(block);
  for (const Step& step : block.steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
      for_each_block(*repeat->body, visitor);
    } else if (const auto* branch = std::get_if<Branch>(&step.action)) {
      for_each_block(*branch->then_block, visitor);
      for_each_block(*branch->else_block, visitor);
    }
  }
}

std::string name_of(const Step& step) {
  const StepDescription& description = step.description;
  return description.origins.empty() ? description.summary
                                     : fmt::format("node '{}'", description.origins.front());
}

}  // namespace tenon::runtime
