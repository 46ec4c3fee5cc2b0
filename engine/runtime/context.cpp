#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include <tenon/context.hpp>
#include <tenon/internal/float_mode.hpp>

#include "frame.hpp"
#include "ties.hpp"

namespace tenon {
namespace {

template <class Declaration>
std::optional<int> find(const std::vector<Declaration>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Declaration::name);
  return found == all.end() ? std::nullopt : std::optional<int>(found - all.begin());
}

template <class Declaration>
auto names(const std::vector<Declaration>& all) {
  return all | std::views::transform(&Declaration::name);
}

using Bytes = std::span<const std::byte>;

Bytes memory_of(const auto& tensor) {
  return {tensor.data(), static_cast<std::size_t>(tensor.byte_size())};
}

bool overlap(Bytes left, Bytes right) {
  return std::max(left.data(), right.data(), std::less()) <
         std::min(left.data() + left.size(), right.data() + right.size(), std::less());
}

/// Gives the frames a stop token for as long as it lives.
class Stoppable {
 public:
  Stoppable(runtime::Environment& environment, const std::stop_token& stop)
      : environment_(&environment) {
    environment.stop = stop;
  }
  Stoppable(const Stoppable&) = delete;
  Stoppable& operator=(const Stoppable&) = delete;
  ~Stoppable() { environment_->stop = {}; }

 private:
  runtime::Environment* environment_;
};

}  // namespace

struct Context::State {
  using Place = std::optional<TensorView>;

  State(std::shared_ptr<const runtime::LoadedProgram> loaded, runtime::Workspace workspace)
      : flushes_subnormals(loaded->executable.flushes_subnormals),
        program(std::move(loaded)),
        block(program->executable.main),
        ties(block),
        environment(*program, workspace),
        frame(environment, block),
        outputs(block.outputs.size()) {
    for (const primitive::Input& input : block.inputs) {
      inputs.push_back(input.default_value ? Place(view(*input.default_value)) : std::nullopt);
    }
    prepare_early();
  }

  [[noreturn]] void refuse_name(std::string_view name) const {
    throw InputError(
        fmt::format("there is no input or output '{}' to use here; the inputs are {} "
                    "and the outputs are {}",
                    name, names(block.inputs), names(block.outputs)));
  }

  int number_in(const auto& declarations, std::string_view name) const {
    const std::optional<int> number = find(declarations, name);
    if (!number) refuse_name(name);
    return *number;
  }

  static void check_untied(const runtime::Ties::Tie* tie, std::string_view name) {
    if (tie) throw InputError(fmt::format("'{}' is tied, so the Context holds its value", name));
  }

  void check_overlaps() const {
    for (const auto& [number, output] : std::views::enumerate(outputs)) {
      const auto check = [&](const auto& declarations, const auto& views) {
        for (const auto& [declaration, other] : std::views::zip(declarations, views)) {
          if (!output || !other || !overlap(memory_of(*output), memory_of(*other))) continue;
          throw InputError(fmt::format("output '{}' overlaps '{}'; give it memory of its own",
                                       block.outputs[number].name, declaration.name));
        }
      };
      check(block.inputs, inputs);
      check(block.outputs, std::span(outputs).first(number));
    }
  }

  /// A run would overwrite, or even free, the memory that the Context works in.
  void check_not_own(const std::string& name, Bytes memory, std::span<const Place> places) {
    if (overlap(memory, environment.workspace.arena()))
      throw InputError(fmt::format("'{}' overlaps the arena; give it memory of its own", name));
    for (int number = 0; number < std::ssize(block.outputs); ++number) {
      if (!places.empty() && places[number]) continue;
      const runtime::Ties::Tie* tie = ties.of_output(number);
      if (overlap(memory, memory_of(frame.kept_output(number))) ||
          (tie && overlap(memory, memory_of(tie->latest)))) {
        throw InputError(fmt::format(
            "'{}' lies in the Context's own memory for output '{}'; copy that, or use `tie`", name,
            block.outputs[number].name));
      }
    }
  }

  void bind_frame(std::span<const Place> places) {
    for (int number = 0; number < std::ssize(arranged); ++number) {
      if (!ties.of_input(number))
        check_not_own(block.inputs[number].name, memory_of(arranged[number]), places);
    }
    for (const auto& [declaration, place] : std::views::zip(block.outputs, places)) {
      if (place) check_not_own(declaration.name, memory_of(*place), places);
    }
    // Pieces of the caller's arena cannot grow, so new sizes take all of them anew.
    if (environment.workspace.used() > 0 && !frame.has_sizes_of(no_sizes, arranged)) {
      frame = runtime::Frame(environment, block);
      environment.workspace.restart();
    }
    frame.bind(no_sizes, arranged, places);
    if (program->executable.is_realtime) ties.check_sizes_stay(frame);
  }

  /// Hands what was bound to the frame.
  void apply_bindings() {
    has_results = false;
    for (const runtime::Ties::Tie& tie : ties.all()) inputs[tie.input] = view(tie.latest);
    arranged.clear();
    for (const auto& [declaration, input] : std::views::zip(block.inputs, inputs)) {
      if (!input) {
        throw InputError(
            fmt::format("input '{}' ({}) is not bound", declaration.name, declaration.type));
      }
      arranged.push_back(*input);
    }
    bind_frame(outputs);
    check_overlaps();
    is_applied = true;
  }

  /// A real-time run must find its memory ready.
  void prepare_early() {
    if (!program->executable.is_realtime || !std::ranges::all_of(inputs, &Place::has_value)) return;
    try {
      apply_bindings();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The caller may be halfway through new shapes. If not, the run reports it.
    }
  }

  void place(Place& place, const TensorView& tensor) {
    const bool is_new_type = !place || !runtime::same_type(*place, tensor);
    place = tensor;
    is_applied = false;
    if (is_new_type) prepare_early();
  }

  void run_frame(const runtime::Frame::Watcher* watcher) {
    const FloatMode mode(flushes_subnormals);
    frame.run(watcher);
    if (!ties.all().empty() && !ties.advance(frame)) is_applied = false;
  }

  void run(const runtime::Frame::Watcher* watcher) {
    if (!is_applied) apply_bindings();
    has_results = false;
    run_frame(watcher);
    has_results = true;
  }

  Tensors run_on(const Tensors& given) {
    is_applied = has_results = false;
    Tensors with_state;
    for (const runtime::Ties::Tie& tie : ties.all()) {
      const std::string& name = block.inputs[tie.input].name;
      if (given.contains(name)) check_untied(&tie, name);
      with_state[name] = tie.latest;
    }
    if (!with_state.empty()) with_state.insert_range(given);
    const std::vector<Tensor> tensors =
        arrange_inputs(block.inputs, with_state.empty() ? given : with_state);
    arranged.clear();
    for (const Tensor& tensor : tensors) arranged.push_back(view(tensor));
    bind_frame({});
    run_frame(nullptr);
    Tensors results;
    for (int number = 0; number < std::ssize(block.outputs); ++number) {
      const runtime::Ties::Tie* tie = ties.of_output(number);
      results[block.outputs[number].name] =
          tie ? tie->latest.clone() : std::exchange(frame.kept_output(number), {});
    }
    return results;
  }

  bool is_applied = false;
  bool has_results = false;
  bool flushes_subnormals;
  std::shared_ptr<const runtime::LoadedProgram> program;
  const runtime::Block& block;
  runtime::Ties ties;
  runtime::Environment environment;
  runtime::Frame frame;
  std::vector<Place> inputs;
  std::vector<Place> outputs;
  std::vector<TensorView> arranged;
  const ShapeBinder no_sizes;
};

Context::Context(const Program& program)
    : state_(std::make_unique<State>(
          program.loaded_, runtime::Workspace::on_heap(program.loaded_->executable.is_realtime))) {}

Context::Context(const Program& program, std::span<std::byte> arena) {
  if (!program.loaded_->executable.is_realtime) {
    throw InputError("only a program that is compiled for real time can work in a given arena");
  }
  state_ = std::make_unique<State>(program.loaded_, runtime::Workspace::within(arena));
}

Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

Tensors Context::run(const Tensors& inputs, const std::stop_token& stop) {
  // Either way, a real-time Context gets ready for what is bound again.
  try {
    const Stoppable stoppable(state_->environment, stop);
    Tensors outputs = state_->run_on(inputs);
    state_->prepare_early();
    return outputs;
  } catch (const Error&) {
    state_->prepare_early();
    throw;
  }
}

void Context::bind(std::string_view name, const TensorView& tensor) {
  find(state_->block.inputs, name) ? bind_input(name, tensor) : bind_output(name, tensor);
}

void Context::bind_input(std::string_view name, const TensorView& tensor) {
  const int number = state_->number_in(state_->block.inputs, name);
  State::check_untied(state_->ties.of_input(number), name);
  state_->place(state_->inputs[number], tensor);
}

void Context::bind_output(std::string_view name, const TensorView& tensor) {
  const int number = state_->number_in(state_->block.outputs, name);
  State::check_untied(state_->ties.of_output(number), name);
  if (!tensor.writable()) {
    throw InputError(fmt::format("output '{}' cannot be bound to const memory", name));
  }
  state_->has_results = false;
  state_->place(state_->outputs[number], tensor);
}

void Context::prepare() {
  if (!state_->is_applied) state_->apply_bindings();
}

void Context::run() {
  state_->run(nullptr);
}

void Context::run_until(const std::stop_token& stop) {
  const Stoppable stoppable(state_->environment, stop);
  state_->run(nullptr);
}

TensorView Context::output(std::string_view name) const {
  const int number = state_->number_in(state_->block.outputs, name);
  if (!state_->has_results) {
    throw InputError(fmt::format("output '{}' has no value: call run() first", name));
  }
  if (const runtime::Ties::Tie* tie = state_->ties.of_output(number)) return view(tie->latest);
  if (state_->outputs[number]) return *state_->outputs[number];
  return view(state_->frame.kept_output(number));
}

void Context::tie(std::string_view output, std::string_view input, std::optional<Tensor> initial) {
  State& state = *state_;
  const int from = state.number_in(state.block.outputs, output);
  const int to = state.number_in(state.block.inputs, input);
  state.ties.add(from, to, std::move(initial));
  state.inputs[to] = view(state.ties.of_input(to)->latest);
  state.outputs[from].reset();
  state.is_applied = state.has_results = false;
  state.prepare_early();
}

void Context::reset() {
  state_->has_results = false;
  if (!state_->ties.reset()) state_->is_applied = false;
}

std::vector<std::chrono::duration<double>> Context::profile() {
  std::vector<std::chrono::duration<double>> times(state_->block.steps.size());
  const runtime::Frame::Watcher watcher = [&](int step, auto time) { times[step] = time; };
  state_->run(&watcher);
  return times;
}

}  // namespace tenon
