#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include <tenon/context.hpp>

#include "frame.hpp"

namespace tenon {
namespace {

template <class Declaration>
std::optional<std::size_t> find(const std::vector<Declaration>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Declaration::name);
  return found == all.end() ? std::nullopt : std::optional<std::size_t>(found - all.begin());
}

template <class Declaration>
auto names(const std::vector<Declaration>& all) {
  return all | std::views::transform(&Declaration::name);
}

bool overlap(const TensorView& left, const TensorView& right) {
  const auto end = [](const TensorView& tensor) { return tensor.data() + tensor.byte_size(); };
  return std::max(left.data(), right.data(), std::less()) <
         std::min(end(left), end(right), std::less());
}

}  // namespace

struct Context::State {
  explicit State(std::shared_ptr<const runtime::LoadedProgram> loaded)
      : program(std::move(loaded)),
        block(program->executable.main),
        frame(*program, block),
        outputs(block.outputs.size()) {
    for (const primitive::Input& input : block.inputs) {
      inputs.push_back(input.default_value ? std::optional(view(*input.default_value))
                                           : std::nullopt);
    }
  }

  std::size_t output_number(std::string_view name) const {
    if (const auto number = find(block.outputs, name)) return *number;
    throw InputError(
        fmt::format("there is no input or output '{}' to use here; the inputs are {} "
                    "and the outputs are {}",
                    name, names(block.inputs), names(block.outputs)));
  }

  void check_overlaps() const {
    for (const auto& [number, output] : std::views::enumerate(outputs)) {
      const auto check = [&](const auto& declarations, const auto& views) {
        for (const auto& [declaration, other] : std::views::zip(declarations, views)) {
          if (!output || !other || !overlap(*output, *other)) continue;
          throw InputError(fmt::format("output '{}' overlaps '{}'; give it memory of its own",
                                       block.outputs[number].name, declaration.name));
        }
      };
      check(block.inputs, inputs);
      check(block.outputs, std::span(outputs).first(number));
    }
  }

  /// Hands what was bound to the frame.
  void apply_bindings() {
    has_results = false;
    arranged.clear();
    for (const auto& [declaration, input] : std::views::zip(block.inputs, inputs)) {
      if (!input) {
        throw InputError(
            fmt::format("input '{}' ({}) is not bound", declaration.name, declaration.type));
      }
      arranged.push_back(*input);
    }
    check_overlaps();
    frame.bind(no_sizes, arranged, outputs);
    is_applied = true;
  }

  void run(const runtime::Frame::Watcher* watcher) {
    if (!is_applied) apply_bindings();
    has_results = false;
    frame.run(watcher);
    has_results = true;
  }

  bool is_applied = false;
  bool has_results = false;
  std::shared_ptr<const runtime::LoadedProgram> program;
  const runtime::Block& block;
  runtime::Frame frame;
  std::vector<std::optional<TensorView>> inputs;
  std::vector<std::optional<TensorView>> outputs;
  std::vector<TensorView> arranged;
  const ShapeBinder no_sizes;
};

Context::Context(const Program& program) : state_(std::make_unique<State>(program.loaded_)) {}
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

Tensors Context::run(const Tensors& inputs) {
  State& state = *state_;
  state.is_applied = state.has_results = false;
  const std::vector<Tensor> tensors = arrange_inputs(state.block.inputs, inputs);
  state.arranged.clear();
  for (const Tensor& tensor : tensors) state.arranged.push_back(view(tensor));
  state.frame.bind(state.no_sizes, state.arranged);
  state.frame.run();
  Tensors outputs;
  for (const auto& [number, output] : std::views::enumerate(state.block.outputs)) {
    outputs[output.name] = std::exchange(state.frame.kept_output(static_cast<int>(number)), {});
  }
  return outputs;
}

void Context::bind(std::string_view name, const TensorView& tensor) {
  const std::optional<std::size_t> number = find(state_->block.inputs, name);
  if (!number) return bind_output(name, tensor);
  state_->inputs[*number] = tensor;
  state_->is_applied = false;
}

void Context::bind_output(std::string_view name, const TensorView& tensor) {
  const std::size_t number = state_->output_number(name);
  if (!tensor.writable()) {
    throw InputError(fmt::format("output '{}' cannot be bound to const memory", name));
  }
  state_->outputs[number] = tensor;
  state_->is_applied = state_->has_results = false;
}

void Context::run() {
  state_->run(nullptr);
}

TensorView Context::output(std::string_view name) const {
  const std::size_t number = state_->output_number(name);
  if (!state_->has_results) {
    throw InputError(fmt::format("output '{}' has no value: call run() first", name));
  }
  if (state_->outputs[number]) return *state_->outputs[number];
  return view(state_->frame.kept_output(static_cast<int>(number)));
}

std::vector<std::chrono::duration<double>> Context::profile() {
  std::vector<std::chrono::duration<double>> times(state_->block.steps.size());
  const runtime::Frame::Watcher watcher = [&](int step, auto time) { times[step] = time; };
  state_->run(&watcher);
  return times;
}

}  // namespace tenon
