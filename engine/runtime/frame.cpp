#include "frame.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tenon::runtime {
namespace {

/// All ones is NaN in either float type.
constexpr std::byte poison_byte{0xff};

}  // namespace

bool same_type(const TensorView& left, const TensorView& right) {
  return left.type() == right.type() && std::ranges::equal(left.extents(), right.extents());
}

std::byte* Frame::Pool::reserve(std::int64_t bytes, Workspace& workspace) {
  if (bytes > capacity) {
    *this = {};  // Released first, so that the old and the new never add up.
    *this = {workspace.take(bytes), bytes};
  }
  return memory.get();
}

void Frame::Pool::poison() const {
  std::fill_n(memory.get(), capacity, poison_byte);
}

Frame::Frame(Environment& environment, const Block& block)
    : environment_(&environment),
      program_(environment.program),
      block_(&block),
      layout_(&program_->layouts.at(&block)),
      placed_outputs_(block.outputs.size()),
      addresses_(block.buffers.size()),
      footprints_(block.buffers.size()),
      uses_(block.buffers.size()),
      kept_outputs_(block.outputs.size()),
      is_borrowed_(block.outputs.size()),
      segments_(layout_->segments.size()),
      kernels_(block.steps.size()) {
  for (const auto& [number, tenants] : std::views::enumerate(layout_->output_tenants)) {
    for (const int buffer : tenants) footprints_[buffer] = {-1 - static_cast<int>(number), 0, 1};
  }
  for (const Step& step : block.steps) {
    ReadyStep& ready = steps_.emplace_back();
    ready.step = &step;
    ready.arguments.resize(step.reads.size() + step.writes.size());
    std::byte** argument = ready.arguments.data();
    for (const int buffer : step.reads) uses_[buffer].push_back(argument++);
    for (const int buffer : step.writes) uses_[buffer].push_back(argument++);
    if (const auto* kernel = std::get_if<KernelCall>(&step.action)) {
      kernels_[steps_.size() - 1] = {program_->linkage.functions[kernel->function], kernel,
                                     ready.arguments.data()};
    }
    add_regions(ready);
  }
  for (int buffer = 0; buffer < std::ssize(block.buffers); ++buffer) {
    const std::byte* constant = block.buffers[buffer].constant.data();
    aim(buffer, constant ? const_cast<std::byte*>(constant) : nowhere());
  }
}

bool Frame::has_sizes_of(const ShapeBinder& outer, std::span<const TensorView> inputs) const {
  return inputs_ && std::ranges::equal(*inputs_, inputs, same_type) &&
         outer_sizes_ == outer.values();
}

void Frame::bind(const ShapeBinder& outer, std::span<const TensorView> inputs,
                 std::span<const std::optional<TensorView>> outputs) {
  if (!has_sizes_of(outer, inputs)) {
    inputs_.reset();
    sizes_ = outer;
    sizes_.bind_inputs(block_->inputs, inputs);
    sizes_.check(block_->requirements);
    prepare(0);
    if (program_->executable.is_realtime) bind_regions_early();
    sizes_at_entry_ = sizes_;
    outer_sizes_ = outer.values();
    inputs_.emplace(std::from_range, inputs);

    // A branch enters the arena by itself if it must. A loop should not do so on every iteration.
    const auto is_serial = [](const ReadyStep& ready) {
      return ready.team_size == 1 && !ready.routine && !ready.repetition;
    };
    const bool serial = segments_.size() == 1 && std::ranges::all_of(steps_, is_serial);
    uses_threads_ = program_->executable.threads > 1 && !serial;
    const bool is_plain =
        serial && steps_.size() == 1 && kernels_[0].call && !program_->executable.poison;
    only_kernel_ = is_plain ? kernels_.data() : nullptr;
  }
  for (int number = 0; number < std::ssize(inputs); ++number) {
    aim_input(number, inputs[number].data());
  }
  std::ranges::fill(std::ranges::copy(outputs, placed_outputs_.begin()).out, placed_outputs_.end(),
                    std::nullopt);
  point(0);
}

/// Evaluates all that depends on sizes alone.
void Frame::prepare(int segment_number) {
  const Segment& segment = layout_->segments[segment_number];
  SegmentState& state = segments_[segment_number];
  const Bindings& sizes = sizes_.values();
  if (state.prepared_for == sizes) return;
  state.prepared_for.reset();

  place_in_arena(segment_number);
  state.output_extents.clear();
  for (const int output : segment.outputs) {
    state.output_extents.push_back(evaluate(block_->outputs[output].type.shape, sizes));
  }

  int first_kernel = segment.first_step;
  for (int position = segment.first_step; position < segment.end_step; ++position) {
    if (kernels_[position].call) continue;
    form_team(std::exchange(first_kernel, position + 1), position);
    ReadyStep& ready = steps_[position];
    for (Frame& region : ready.regions) region.inputs_.reset();
    if (ready.repetition) ready.repetition->forget_sizes();
    if (const auto* call = std::get_if<LibraryCall>(&ready.step->action)) {
      ready.routine =
          program_->linkage.prepare_library_call(*call, sizes, program_->executable.threads);
    }
  }
  form_team(first_kernel, segment.end_step);
  reserve_scratch(segment);
  state.prepared_for = sizes;
}

void Frame::place_in_arena(int segment_number) {
  const Segment& segment = layout_->segments[segment_number];
  const std::vector<alloc::Request> needs = requests(*layout_, segment, sizes_.values());
  const alloc::Plan plan = plan_arena(segment, needs);
  std::byte* arena = segments_[segment_number].arena.reserve(plan.bytes, environment_->workspace);
  for (const auto& [slot, need, offset] : std::views::zip(segment.slots, needs, plan.offsets)) {
    for (const int buffer : layout_->slots[slot].buffers) {
      aim(buffer, arena + offset);
      footprints_[buffer] = {segment_number, offset, offset + need.bytes};
    }
  }
}

/// Prepares a run of steps that are all kernels.
void Frame::form_team(int first_step, int end_step) {
  if (first_step == end_step) return;
  const Bindings& sizes = sizes_.values();
  const auto kernels = std::span(kernels_).first(end_step).subspan(first_step);
  const auto steps = std::span(steps_).first(end_step).subspan(first_step);
  Hazards hazards(footprints_);
  for (auto [kernel, ready] : std::views::zip(kernels, steps)) {
    kernel.parameters = evaluate(kernel.call->parameters, sizes);
    kernel.tasks = kernel.call->tasks.evaluate(sizes);
    kernel.cycles = kernel.call->cycles.evaluate(sizes);
    kernel.waits = hazards.must_wait(*ready.step);
  }
  const int size = team_size(kernels, program_->executable.threads);
  for (ReadyStep& ready : steps) ready.team_size = size;
  steps.front().team.emplace(kernels, size);
}

void Frame::reserve_scratch(const Segment& segment) try {
  std::int64_t bytes = 0;
  for (int position = segment.first_step; position < segment.end_step; ++position) {
    if (const KernelCall* call = kernels_[position].call) {
      scratch_stride_ = std::max(scratch_stride_, scratch_stride(*call, sizes_.values()));
    } else if (const auto& routine = steps_[position].routine) {
      bytes = std::max(bytes, routine->scratch_bytes());
    }
    largest_team_ = std::max(largest_team_, steps_[position].team_size);
  }
  scratch_.reserve(std::max(bytes, scratch_stride_ * largest_team_), environment_->workspace);
} catch (const Error&) {
  // All segments share the space that has just been lost.
  for (SegmentState& other : segments_) other.prepared_for.reset();
  inputs_.reset();
  scratch_stride_ = 0;
  throw;
}

/// Places a prepared segment's outputs.
void Frame::point(int segment_number) {
  const Segment& segment = layout_->segments[segment_number];
  for (const auto& [number, extents] :
       std::views::zip(segment.outputs, segments_[segment_number].output_extents)) {
    if (is_borrowed_[number]) continue;
    const auto& [name, type] = block_->outputs[number];
    std::byte* address = nullptr;
    if (const std::optional<TensorView>& placed = placed_outputs_[number]) {
      if (placed->type() != type.element || !std::ranges::equal(placed->extents(), extents)) {
        sizes_.check(fmt::format("output '{}'", name), type, *placed);
      }
      address = const_cast<std::byte*>(placed->data());
    } else {
      Tensor& kept = kept_outputs_[number];
      if (!kept.data() || kept.extents() != extents) {
        kept = Tensor(type.element, extents);
        // Its pages must be there before a run needs them.
        if (program_->executable.is_realtime)
          std::fill_n(kept.data(), kept.byte_size(), std::byte{});
      }
      address = kept.data();
    }
    aim_output(number, address);
  }
}

void Frame::run_in_arena(const Watcher* watcher) {
  if (uses_threads_) {
    environment_->threads.enter([&] { run_segments(watcher); });
  } else {
    run_segments(watcher);
  }
}

void Frame::run_segments(const Watcher* watcher) {
  if (segments_.size() > 1) sizes_ = sizes_at_entry_;
  for (const auto& [number, segment] : std::views::enumerate(layout_->segments)) {
    if (number > 0) {
      sizes_.check(block_->requirements);
      prepare(static_cast<int>(number));
      point(static_cast<int>(number));
    }
    const bool poisons = program_->executable.poison;
    if (poisons) segments_[number].arena.poison();
    for (int position = segment.first_step; position < segment.end_step; ++position) {
      if (poisons || watcher) {
        run_watched(position, watcher);
      } else {
        run_step(steps_[position]);
      }
    }
  }
}

/// Runs one step by itself, so that it can be timed, or have dead memory poisoned before it.
void Frame::run_watched(int position, const Watcher* watcher) {
  if (program_->executable.poison) {
    scratch_.poison();
    for (const Layout::Slot& slot : layout_->slots) {
      if (slot.lifetime.end != position || slot.buffers.empty()) continue;
      std::fill_n(addresses_[slot.buffers.front()], slot.bytes.evaluate(sizes_.values()),
                  poison_byte);
    }
  }
  std::optional<Team> team;
  if (kernels_[position].call) {
    team.emplace(std::span(kernels_).subspan(position, 1), steps_[position].team_size);
  }
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  team ? run_team(*team) : run_step(steps_[position]);
  if (watcher) (*watcher)(position, Clock::now() - start);
}

void Frame::run_team(Team& team) {
  team.run(scratch_.memory.get(), scratch_stride_, environment_->stop);
}

void Frame::run_step(ReadyStep& ready) {
  environment_->check_stop();
  const Step& step = *ready.step;
  std::visit(Overloaded{
                 [&](const KernelCall&) {
                   if (ready.team) run_team(*ready.team);
                 },
                 [&](const LibraryCall&) {
                   ready.routine->run(ready.arguments.data(), scratch_.memory.get());
                 },
                 [&](const primitive::HostCall& call) { call_host(step, call); },
                 [&](const primitive::Measure& symbols) { measure(step, symbols); },
                 [&](const Branch&) { branch(ready); },
                 [&](const Repeat& loop) { repeat(ready, loop.loop); },
             },
             step.action);
}

}  // namespace tenon::runtime
