#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <tenon/shape_binder.hpp>

#include "loaded_program.hpp"

namespace tenon::runtime {

/// The state of one block for one Context: its sizes, its arena and its steps' arguments.
class Frame {
 public:
  using Times = std::vector<std::chrono::duration<double>>;

  Frame(const LoadedProgram& program, const Block& block);

  /// Says where the next runs read and write. The frame keeps those outputs that `outputs` does
  /// not place. If no size has changed, this only updates pointers, and allocates nothing.
  void bind(const ShapeBinder& outer, std::span<const TensorView> inputs,
            std::span<const std::optional<TensorView>> outputs = {});

  /// Runs the steps, adding each one's time to `times` if that is given.
  void run(Times* times = nullptr) {
    if (only_kernel_ && !times) {
      run_serially(*only_kernel_);
    } else {
      run_in_arena(times);
    }
  }

  /// An output that the frame keeps. It may be taken or swapped before the next `bind`.
  Tensor& kept_output(int number) { return kept_outputs_[number]; }

 private:
  /// A step with its sizes evaluated.
  struct ReadyStep {
    KernelFunction function = nullptr;
    std::vector<std::byte*> arguments;
    std::vector<std::int64_t> parameters;
    std::int64_t tasks = 0;
    std::int64_t shares = 1;  ///< Among how many threads the tasks are split.
    /// If not 0, a thread claims this many tasks at a time, and goes on to the others' shares when
    /// its own is done. Cores rarely run at quite the same speed.
    std::int64_t helping = 0;
    std::int64_t scratch_stride = 0;
    const Step* step = nullptr;
    std::unique_ptr<LibraryRoutine> routine;
    std::vector<Frame> regions;
  };

  /// Memory that only grows.
  struct Pool {
    std::shared_ptr<std::byte> memory;
    std::int64_t capacity = -1;

    std::byte* reserve(std::int64_t bytes);
    void poison() const;
  };

  /// The next unclaimed task of a share, on a cache line of its own.
  struct alignas(64) Progress {
    std::atomic<std::int64_t> next;
  };

  struct SegmentState {
    std::optional<Bindings> prepared_for;
    std::vector<Extents> output_extents;
    Pool arena;
  };

  bool has_sizes_of(const ShapeBinder& outer, std::span<const TensorView> inputs) const;
  void prepare(int segment_number);
  void point(int segment_number);

  void run_in_arena(Times* times);
  void run_segments(Times* times);
  void poison_before(int position);
  void run_step(ReadyStep& ready);
  void run_serially(const ReadyStep& ready) {
    const std::int32_t fault = ready.function(ready.arguments.data(), ready.parameters.data(), 0,
                                              ready.tasks, scratch_.memory.get());
    if (fault != 0) report(ready, fault);
  }
  void run_in_parallel(const ReadyStep& ready);
  [[noreturn]] static void report(const ReadyStep& ready, std::int32_t fault);

  // The steps that leave generated code, in control_flow.cpp.
  std::vector<TensorView> operands(const Step& step) const;
  void call_host(const Step& step, const primitive::HostCall& call);
  void measure(const Step& step, const primitive::Measure& measure);
  void branch(ReadyStep& ready);
  void repeat(ReadyStep& ready, const Repeat& loop);
  void hold(const Step& step, std::vector<Tensor> results);

  const ReadyStep* only_kernel_ = nullptr;  ///< Set when a run is one serial call.
  Pool scratch_;
  const LoadedProgram* program_;
  const Block* block_;
  const Layout* layout_;
  bool uses_threads_ = false;

  Bindings outer_sizes_;
  std::optional<std::vector<TensorView>> inputs_;
  std::vector<std::optional<TensorView>> placed_outputs_;
  ShapeBinder sizes_at_entry_;
  ShapeBinder sizes_;

  std::vector<std::byte*> addresses_;  ///< By buffer.
  std::vector<Tensor> kept_outputs_;
  std::map<int, Tensor> held_;
  std::vector<SegmentState> segments_;
  std::vector<Progress> progress_;
  std::vector<ReadyStep> steps_;
};

}  // namespace tenon::runtime
