#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <tenon/shape_binder.hpp>

#include "environment.hpp"
#include "hazards.hpp"
#include "repetition.hpp"
#include "team.hpp"

namespace tenon::runtime {

/// Whether the element types and the extents agree.
bool same_type(const TensorView& left, const TensorView& right);

/// The state of one block for one Context: its sizes, its arena and its steps' arguments.
class Frame {
 public:
  /// Is told of each step that has run, and how long it took.
  using Watcher = std::function<void(int step, std::chrono::duration<double>)>;

  Frame(Environment& environment, const Block& block);

  /// Says where the next runs read and write. The frame keeps those outputs that `outputs` does
  /// not place. If no size has changed, this only updates pointers, and allocates nothing.
  void bind(const ShapeBinder& outer, std::span<const TensorView> inputs,
            std::span<const std::optional<TensorView>> outputs = {});

  /// Runs the steps. Under a watcher, none runs beside another.
  void run(const Watcher* watcher = nullptr) {
    if (only_kernel_ && !watcher) {
      const std::int32_t fault =
          only_kernel_->run(0, only_kernel_->tasks, scratch_.memory.get(), environment_->stop);
      if (fault != 0) only_kernel_->report(fault);
    } else {
      run_in_arena(watcher);
    }
  }

  /// Whether `bind` would find no size changed.
  bool has_sizes_of(const ShapeBinder& outer, std::span<const TensorView> inputs) const;
  const ShapeBinder& sizes() const { return sizes_; }
  const std::byte* address(int buffer) const { return addresses_[buffer]; }

  /// An output that the frame keeps. It may be taken or swapped before the next `bind`.
  Tensor& kept_output(int number) { return kept_outputs_[number]; }

  // A region is bound once for each set of sizes. Between its runs only addresses change.
  bool is_bound() const { return inputs_.has_value(); }
  /// Says that the frame is not to keep this output: `aim_output` will place it before each run.
  void borrow_output(int number) { is_borrowed_[number] = true; }
  void aim_input(int number, const std::byte* address) {
    aim(number, const_cast<std::byte*>(address));
  }
  void aim_output(int number, std::byte* address) {
    for (const int buffer : layout_->output_tenants[number]) aim(buffer, address);
  }

 private:
  /// A step with its sizes evaluated.
  struct ReadyStep {
    std::vector<std::byte*> arguments;
    std::optional<Team> team;  ///< On the first of a run of kernels. It runs them all.
    int team_size = 1;
    const Step* step = nullptr;
    std::unique_ptr<LibraryRoutine> routine;
    std::vector<Frame> regions;
    std::optional<Repetition> repetition;
  };

  /// Memory that only grows.
  struct Pool {
    std::shared_ptr<std::byte> memory;
    std::int64_t capacity = -1;

    std::byte* reserve(std::int64_t bytes, Workspace& workspace);
    void poison() const;
  };

  struct SegmentState {
    std::optional<Bindings> prepared_for;
    std::vector<Extents> output_extents;
    Pool arena;
  };

  void prepare(int segment_number);
  void place_in_arena(int segment_number);
  void form_team(int first_step, int end_step);
  void reserve_scratch(const Segment& segment);
  void point(int segment_number);
  void aim(int buffer, std::byte* address) {
    addresses_[buffer] = address;
    for (std::byte** argument : uses_[buffer]) *argument = address;
  }

  void run_in_arena(const Watcher* watcher);
  void run_segments(const Watcher* watcher);
  void run_watched(int position, const Watcher* watcher);
  void run_team(Team& team);
  void run_step(ReadyStep& ready);
  // The steps that leave generated code, in control_flow.cpp.
  void add_regions(ReadyStep& ready);
  void bind_regions_early();
  void bind_branch(const Step& step, Frame& region);
  bool is_held(int buffer) const;
  std::vector<TensorView> operands(const Step& step) const;
  void call_host(const Step& step, const primitive::HostCall& call);
  void measure(const Step& step, const primitive::Measure& measure);
  void branch(ReadyStep& ready);
  void repeat(ReadyStep& ready, const primitive::Loop& loop);
  /// Takes a tensor for each held buffer that the step writes, and binds symbols to their sizes.
  void hold(const Step& step, std::vector<Tensor> results);

  const ReadyKernel* only_kernel_ = nullptr;  ///< Set when a run is one serial call.
  Environment* environment_;
  Pool scratch_;
  std::int64_t scratch_stride_ = 0;  ///< It only grows, so that a thread keeps its own lines.
  int largest_team_ = 1;
  const LoadedProgram* program_;
  const Block* block_;
  const Layout* layout_;
  bool uses_threads_ = false;

  Bindings outer_sizes_;
  std::optional<std::vector<TensorView>> inputs_;
  std::vector<std::optional<TensorView>> placed_outputs_;
  ShapeBinder sizes_at_entry_;
  ShapeBinder sizes_;

  std::vector<std::byte*> addresses_;           ///< By buffer.
  std::vector<Footprint> footprints_;           ///< By buffer.
  std::vector<std::vector<std::byte**>> uses_;  ///< By buffer: its places among the arguments.
  std::vector<Tensor> kept_outputs_;
  std::vector<bool> is_borrowed_;  ///< By output.
  std::map<int, Tensor> held_;
  std::vector<SegmentState> segments_;

  std::vector<ReadyStep> steps_;
  std::vector<ReadyKernel> kernels_;  ///< By step.
};

}  // namespace tenon::runtime
