#include <fmt/format.h>

#include <algorithm>

#include <tenon/program.hpp>

#include "frame.hpp"

namespace tenon {

using namespace runtime;

LoadedProgram::LoadedProgram(Executable compiled, Linkage linked)
    : executable(std::move(compiled)), linkage(std::move(linked)) {
  for_each_block(executable.main, [&](const Block& block) { layouts[&block] = lay_out(block); });
}

Program::Program(Executable executable, Linkage linkage)
    : loaded_(std::make_shared<LoadedProgram>(std::move(executable), std::move(linkage))) {}

std::span<const primitive::Input> Program::inputs() const {
  return loaded_->executable.main.inputs;
}

std::span<const OutputDeclaration> Program::outputs() const {
  return loaded_->executable.main.outputs;
}

std::span<const Requirement> Program::requirements() const {
  return loaded_->executable.main.requirements;
}

int Program::threads() const {
  return loaded_->executable.threads;
}

std::vector<StepDescription> Program::steps() const {
  std::vector<StepDescription> descriptions;
  for (const Step& step : loaded_->executable.main.steps) {
    descriptions.push_back(step.description);
    if (const auto* kernel = std::get_if<KernelCall>(&step.action)) {
      descriptions.back().listing = loaded_->executable.listings[kernel->function];
    }
  }
  return descriptions;
}

std::int64_t Program::constant_bytes() const {
  std::int64_t bytes = 0;
  for_each_block(loaded_->executable.main, [&](const Block& block) {
    for (const Buffer& buffer : block.buffers) bytes += buffer.constant.byte_size();
  });
  return bytes;
}

std::int64_t Program::required_bytes(const Bindings& sizes) const {
  if (!loaded_->executable.is_realtime) {
    throw InputError(
        "the bytes are known beforehand only if the program is compiled for real time");
  }
  const Block& block = loaded_->executable.main;
  bind_sizes(block.inputs, block.requirements, sizes);
  std::vector<TensorView> inputs;
  inputs.reserve(block.inputs.size());
  for (const primitive::Input& input : block.inputs)
    inputs.emplace_back(input.type.element, evaluate(input.type.shape, sizes), nowhere(), false);
  Environment environment(*loaded_, Workspace::counting());
  Frame frame(environment, block);
  for (int number = 0; number < std::ssize(block.outputs); ++number) frame.borrow_output(number);
  frame.bind({}, inputs);
  return environment.workspace.used();
}

MemoryDescription Program::memory(const Bindings& sizes) const {
  const Block& block = loaded_->executable.main;
  Bindings own = sizes;
  std::erase_if(own, [&](const auto& size) {
    return std::ranges::none_of(block.inputs, [&](const primitive::Input& input) {
      return std::ranges::contains(input.type.shape, size.first,
                                   [](const Dim& dim) { return format_as(dim); });
    });
  });
  bind_sizes(block.inputs, block.requirements, own);
  const Layout& layout = loaded_->layouts.at(&block);
  const Segment& segment = layout.segments.front();
  const std::vector<alloc::Request> needs = requests(layout, segment, sizes);
  const alloc::Plan plan = plan_arena(segment, needs);
  MemoryDescription memory{.arena_bytes = plan.bytes,
                           .lower_bound_bytes = alloc::lower_bound(needs)};
  for (const auto& [slot, need, offset] : std::views::zip(segment.slots, needs, plan.offsets)) {
    memory.slots.push_back({need.lifetime.begin, need.lifetime.end, offset, need.bytes});
    memory.unplanned_bytes +=
        std::ssize(layout.slots[slot].buffers) * alloc::lower_bound({&need, 1});
  }
  for (const Step& step : block.steps | std::views::take(segment.end_step)) {
    if (const auto* kernel = std::get_if<KernelCall>(&step.action)) {
      memory.scratch_bytes =
          std::max(memory.scratch_bytes, scratch_stride(*kernel, sizes) * threads());
    }
  }
  return memory;
}

}  // namespace tenon
