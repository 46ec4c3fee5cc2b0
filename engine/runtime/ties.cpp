#include "ties.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tenon::runtime {
namespace {

Tensor starting_value(const primitive::Input& input) {
  if (input.default_value) return *input.default_value;
  if (is_static(input.type.shape))
    return Tensor::zeros(input.type.element, evaluate(input.type.shape));
  throw InputError(fmt::format("input '{}' ({}) has no fixed shape; tie it with an initial value",
                               input.name, input.type));
}

}  // namespace

void Ties::add(int output, int input, std::optional<Tensor> initial) {
  const auto& [name, type] = block_->outputs[output];
  const primitive::Input& target = block_->inputs[input];
  const auto refuse = [&](std::string_view reason) {
    throw InputError(
        fmt::format("output '{}' cannot be tied to input '{}': {}", name, target.name, reason));
  };
  if (!may_agree(type, target.type)) refuse(fmt::format("{} is not {}", type, target.type));
  if (of_input(input) != of_output(output)) refuse("one of them is tied to another");
  const Tensor start = initial ? initial->clone() : starting_value(target);
  if (!may_agree(type_of(start), target.type))
    refuse(fmt::format("the initial {} is not {}", type_of(start), target.type));
  Tie tie{output, input, start, start.clone()};
  std::erase_if(ties_, [&](const Tie& old) { return old.input == input; });
  ties_.push_back(std::move(tie));
}

const Ties::Tie* Ties::of_input(int input) const {
  const auto found = std::ranges::find(ties_, input, &Tie::input);
  return found == ties_.end() ? nullptr : &*found;
}

const Ties::Tie* Ties::of_output(int output) const {
  const auto found = std::ranges::find(ties_, output, &Tie::output);
  return found == ties_.end() ? nullptr : &*found;
}

void Ties::check_sizes_stay(Frame& frame) const {
  for (const Tie& tie : ties_) {
    const Tensor& next = frame.kept_output(tie.output);
    if (next.extents() == tie.latest.extents()) continue;
    throw InputError(
        fmt::format("in real time, state must keep its size, but '{}' goes from {} to {}",
                    block_->inputs[tie.input].name, type_of(tie.latest), type_of(next)));
  }
}

bool Ties::advance(Frame& frame) {
  bool keeps_sizes = true;
  for (Tie& tie : ties_) {
    Tensor& written = frame.kept_output(tie.output);
    keeps_sizes = keeps_sizes && written.extents() == tie.latest.extents();
    std::swap(tie.latest, written);
    frame.aim_input(tie.input, tie.latest.data());
    frame.aim_output(tie.output, written.data());
  }
  return keeps_sizes;
}

bool Ties::reset() {
  bool keeps_sizes = true;
  for (Tie& tie : ties_) {
    if (tie.latest.extents() == tie.initial.extents()) {
      std::copy_n(tie.initial.data(), tie.initial.byte_size(), tie.latest.data());
    } else {
      tie.latest = tie.initial.clone();
      keeps_sizes = false;
    }
  }
  return keeps_sizes;
}

}  // namespace tenon::runtime
