#include "frame.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>

namespace tenon::runtime {
namespace {

/// The least work that repays handing a share to another thread: a few forks and joins.
constexpr std::int64_t cycles_per_share = 10'000;
constexpr std::int64_t cycles_to_stay_parallel = 2'000;
/// The least work that repays claiming it from a counter that threads share.
constexpr std::int64_t cycles_per_helping = 30'000;

/// All ones is NaN in either float type.
constexpr std::byte poison_byte{0xff};

bool same_type(const TensorView& left, const TensorView& right) {
  return left.type() == right.type() && std::ranges::equal(left.extents(), right.extents());
}

}  // namespace

std::byte* Frame::Pool::reserve(std::int64_t bytes) {
  if (bytes > capacity) {
    *this = {};  // Released first, so that the old and the new never add up.
    *this = {allocate(bytes), bytes};
  }
  return memory.get();
}

void Frame::Pool::poison() const {
  std::fill_n(memory.get(), capacity, poison_byte);
}

Frame::Frame(const LoadedProgram& program, const Block& block)
    : program_(&program),
      block_(&block),
      layout_(&program.layouts.at(&block)),
      placed_outputs_(block.outputs.size()),
      kept_outputs_(block.outputs.size()),
      segments_(layout_->segments.size()),
      progress_(program.executable.threads) {
  for (const Buffer& buffer : block.buffers) {
    addresses_.push_back(const_cast<std::byte*>(buffer.constant.data()));
  }
  for (const Step& step : block.steps) {
    ReadyStep& ready = steps_.emplace_back();
    ready.step = &step;
    ready.arguments.resize(step.reads.size() + step.writes.size());
    if (const auto* kernel = std::get_if<KernelCall>(&step.action)) {
      ready.function = program.linkage.functions[kernel->function];
    } else if (const auto* choice = std::get_if<Branch>(&step.action)) {
      ready.regions.emplace_back(program, *choice->then_block);
      ready.regions.emplace_back(program, *choice->else_block);
    } else if (const auto* loop = std::get_if<Repeat>(&step.action)) {
      ready.regions.emplace_back(program, *loop->body);
    }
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
    sizes_at_entry_ = sizes_;
    outer_sizes_ = outer.values();
    inputs_.emplace(std::from_range, inputs);

    const bool serial = std::ranges::all_of(
        steps_, [](const ReadyStep& ready) { return ready.function && ready.shares == 1; });
    uses_threads_ = program_->executable.threads > 1 && !serial;
    const bool is_plain = serial && steps_.size() == 1 && !program_->executable.poison;
    only_kernel_ = is_plain ? steps_.data() : nullptr;
  }
  for (const auto& [number, input] : std::views::enumerate(inputs)) {
    addresses_[number] = const_cast<std::byte*>(input.data());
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

  const alloc::Plan plan = plan_arena(segment, requests(*layout_, segment, sizes));
  std::byte* arena = state.arena.reserve(plan.bytes);
  for (const auto& [slot, offset] : std::views::zip(segment.slots, plan.offsets)) {
    for (const int buffer : layout_->slots[slot].buffers) addresses_[buffer] = arena + offset;
  }
  state.output_extents.clear();
  for (const int output : segment.outputs) {
    state.output_extents.push_back(evaluate(block_->outputs[output].type.shape, sizes));
  }

  const int threads = program_->executable.threads;
  std::int64_t scratch_bytes = 0;
  for (int position = segment.first_step; position < segment.end_step; ++position) {
    ReadyStep& ready = steps_[position];
    if (const auto* kernel = std::get_if<KernelCall>(&ready.step->action)) {
      ready.parameters = evaluate(kernel->parameters, sizes);
      ready.tasks = kernel->tasks.evaluate(sizes);
      const std::int64_t cycles = kernel->cycles.evaluate(sizes);
      // After a parallel step the data lies in several caches, and gathering it into one is dear.
      const std::int64_t awake =
          position > 0 && cycles >= cycles_to_stay_parallel ? steps_[position - 1].shares : 1;
      const std::int64_t worthwhile = std::max(cycles / cycles_per_share, awake);
      ready.shares = std::clamp<std::int64_t>(std::min(ready.tasks, worthwhile), 1, threads);
      const std::int64_t helpings = std::min(cycles / cycles_per_helping, 64 * ready.shares);
      const bool helps = helpings >= 8 * ready.shares && !kernel->has_prologue;
      ready.helping = helps ? std::max<std::int64_t>(ready.tasks / helpings, 1) : 0;
      ready.scratch_stride = scratch_stride(*kernel, sizes);
      scratch_bytes = std::max(scratch_bytes, ready.scratch_stride * ready.shares);
    } else if (const auto* call = std::get_if<LibraryCall>(&ready.step->action)) {
      ready.routine = program_->linkage.prepare_library_call(*call, sizes, threads);
      scratch_bytes = std::max(scratch_bytes, ready.routine->scratch_bytes());
    }
  }
  try {
    scratch_.reserve(scratch_bytes);
  } catch (const Error&) {
    // All segments share the space that has just been lost.
    for (SegmentState& other : segments_) other.prepared_for.reset();
    inputs_.reset();
    throw;
  }
  state.prepared_for = sizes;
}

/// Places a prepared segment's outputs, and fills in its steps' arguments.
void Frame::point(int segment_number) {
  const Segment& segment = layout_->segments[segment_number];
  for (const auto& [number, extents] :
       std::views::zip(segment.outputs, segments_[segment_number].output_extents)) {
    const auto& [name, type] = block_->outputs[number];
    std::byte* address = nullptr;
    if (const std::optional<TensorView>& placed = placed_outputs_[number]) {
      if (placed->type() != type.element || !std::ranges::equal(placed->extents(), extents)) {
        sizes_.check(fmt::format("output '{}'", name), type, *placed);
      }
      address = const_cast<std::byte*>(placed->data());
    } else {
      Tensor& kept = kept_outputs_[number];
      if (!kept.data() || kept.extents() != extents) kept = Tensor(type.element, extents);
      address = kept.data();
    }
    for (const int buffer : layout_->output_tenants[number]) addresses_[buffer] = address;
  }
  for (int position = segment.first_step; position < segment.end_step; ++position) {
    ReadyStep& ready = steps_[position];
    auto argument = ready.arguments.begin();
    for (const int buffer : ready.step->reads) *argument++ = addresses_[buffer];
    for (const int buffer : ready.step->writes) *argument++ = addresses_[buffer];
  }
}

void Frame::run_in_arena(Times* times) {
  if (uses_threads_) {
    program_->threads.execute([&] { run_segments(times); });
  } else {
    run_segments(times);
  }
}

void Frame::run_segments(Times* times) {
  using Clock = std::chrono::steady_clock;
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
      if (poisons) poison_before(position);
      const Clock::time_point start = times ? Clock::now() : Clock::time_point();
      run_step(steps_[position]);
      if (times) (*times)[position] += Clock::now() - start;
    }
  }
}

void Frame::poison_before(int position) {
  scratch_.poison();
  for (const Layout::Slot& slot : layout_->slots) {
    if (slot.lifetime.end != position || slot.buffers.empty()) continue;
    std::fill_n(addresses_[slot.buffers.front()], slot.bytes.evaluate(sizes_.values()),
                poison_byte);
  }
}

void Frame::run_step(ReadyStep& ready) {
  const Step& step = *ready.step;
  std::visit(Overloaded{
                 [&](const KernelCall&) {
                   ready.shares == 1 ? run_serially(ready) : run_in_parallel(ready);
                 },
                 [&](const LibraryCall&) {
                   ready.routine->run(ready.arguments.data(), scratch_.memory.get());
                 },
                 [&](const primitive::HostCall& call) { call_host(step, call); },
                 [&](const primitive::Measure& symbols) { measure(step, symbols); },
                 [&](const Branch&) { branch(ready); },
                 [&](const Repeat& loop) { repeat(ready, loop); },
             },
             step.action);
}

void Frame::run_in_parallel(const ReadyStep& ready) {
  const auto boundary = [&](std::int64_t share) { return ready.tasks * share / ready.shares; };
  std::atomic<std::int32_t> fault = 0;
  const auto run_share = [&](std::int64_t share) {
    const auto run_tasks = [&](std::int64_t begin, std::int64_t end) {
      // Scratch space goes by share, not by thread, so it does not matter who runs what.
      const std::int32_t result =
          ready.function(ready.arguments.data(), ready.parameters.data(), begin, end,
                         scratch_.memory.get() + share * ready.scratch_stride);
      if (result != 0) fault = result;
    };
    if (ready.helping == 0) return run_tasks(boundary(share), boundary(share + 1));
    for (std::int64_t turn = 0; turn < ready.shares; ++turn) {
      const std::int64_t owner = (share + turn) % ready.shares;
      const std::int64_t end = boundary(owner + 1);
      for (std::int64_t begin = 0;
           (begin = progress_[owner].next.fetch_add(ready.helping)) < end;) {
        run_tasks(begin, std::min(begin + ready.helping, end));
      }
    }
  };
  for (std::int64_t share = 0; share < ready.shares && ready.helping > 0; ++share) {
    progress_[share].next = boundary(share);
  }
  // Isolated, or a cancellation in the host's own TBB work would cut the kernel short. The static
  // partitioner gives a thread the same share from step to step, which keeps its cache warm.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::parallel_for(std::int64_t{0}, ready.shares, run_share, tbb::static_partitioner(), context);
  if (fault != 0) report(ready, fault);
}

void Frame::report(const ReadyStep& ready, std::int32_t fault) {
  throw InputError(std::get<KernelCall>(ready.step->action).faults[fault - 1]);
}

}  // namespace tenon::runtime
