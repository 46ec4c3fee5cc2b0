#include "repetition.hpp"

#include <algorithm>
#include <cstring>

#include "frame.hpp"

namespace tenon::runtime {

Repetition::Repetition(const Block& block, const Step& step, Frame& body, Environment& environment)
    : loop_(&std::get<Repeat>(step.action).loop), environment_(&environment) {
  if (!loop_->is_counted) body.borrow_output(0);
  for (int k = 0; k < std::ssize(step.writes); ++k) {
    const Buffer& result = block.buffers[step.writes[k]];
    if (k < loop_->carried_count) {
      if (carried_.emplace_back(result.home == Buffer::Home::held).changes_size) continue;
    } else {
      collected_.push_back({&result.type});
    }
    body.borrow_output(loop_->first_output() + k);
  }
}

void Repetition::Collected::extend(std::int64_t count) {
  if ((count + 1) * item_bytes <= items.size()) return;
  Tensor longer(u8, {2 * count + 1, item_bytes});
  std::copy_n(items.data(), count * item_bytes, longer.data());
  items = std::move(longer);
}

bool Repetition::changes_sizes() const {
  return std::ranges::any_of(carried_, &Carried::changes_size);
}

void Repetition::resize(std::span<const TensorView> operands, const Bindings& sizes) {
  if (loop_->is_counted) count_ = loop_->iterations.evaluate(sizes);
  operands = operands.subspan(loop_->first_operand());
  inputs_ = {view(&iteration_, {})};
  inputs_.append_range(operands);
  // `run` aims these at their items, so any address will do.
  for (TensorView& item : std::span(inputs_).subspan(1 + carried_.size(), loop_->scanned_count)) {
    item = {item.type(), item.extents().subspan(1), &iteration_, false};
  }
  for (auto&& [value, operand] : std::views::zip(carried_, operands)) {
    value.spare = value.changes_size ? Tensor::borrow(operand).clone()
                                     : Tensor(operand.type(), {std::from_range, operand.extents()},
                                              environment_->workspace.take(operand.byte_size()));
  }
  for (Collected& stack : collected_) {
    const Extents item = evaluate(std::span(stack.type->shape).subspan(1), sizes);
    stack.item_bytes = element_count(item) * size_of(stack.type->element);
  }
  has_sizes_ = true;
}

std::int64_t Repetition::run(Frame& body, const ShapeBinder& sizes,
                             std::span<std::byte* const> arguments) {
  const std::span given = arguments.subspan(loop_->first_operand(), inputs_.size() - 1);
  const std::span results = arguments.last(carried_.size() + collected_.size());
  std::int64_t limit = count_;
  if (!loop_->is_counted) std::memcpy(&limit, arguments[0], sizeof limit);
  proceeds_ = loop_->is_counted ? std::byte{1} : *arguments[1];
  for (auto&& [value, first] : std::views::zip(carried_, given)) value.latest = first;

  const bool changes = changes_sizes();
  for (iteration_ = 0; iteration_ < limit && proceeds_ != std::byte{}; ++iteration_) {
    environment_->check_stop();
    if (iteration_ == 0 || changes) {
      if (changes || !body.is_bound()) body.bind(sizes, inputs_);
      body.aim_input(0, reinterpret_cast<std::byte*>(&iteration_));
      for (int k = 0; k < std::ssize(given); ++k) body.aim_input(k + 1, given[k]);
      if (!loop_->is_counted) body.aim_output(0, &proceeds_);
    }
    aim_carried(body, results);
    aim_items(body, given, results);
    body.run();
    if (changes) take_changed(body);
  }

  for (auto&& [value, result] : std::views::zip(carried_, results)) {
    if (value.changes_size || value.latest == result) continue;
    std::copy_n(value.latest, value.spare.byte_size(), result);
  }
  return iteration_;
}

void Repetition::aim_carried(Frame& body, std::span<std::byte* const> results) {
  for (int k = 0; k < std::ssize(carried_); ++k) {
    Carried& value = carried_[k];
    body.aim_input(k + 1, value.latest);
    if (value.changes_size) continue;
    std::byte* next = value.latest == results[k] ? value.spare.data() : results[k];
    body.aim_output(loop_->first_output() + k, next);
    value.latest = next;
  }
}

void Repetition::aim_items(Frame& body, std::span<std::byte* const> given,
                           std::span<std::byte* const> results) {
  const int first = loop_->carried_count;
  for (int k = first; k < first + loop_->scanned_count; ++k) {
    body.aim_input(k + 1, given[k] + iteration_ * inputs_[k + 1].byte_size());
  }
  for (int k = first; k < std::ssize(results); ++k) {
    Collected& stack = collected_[k - first];
    if (!loop_->is_counted) stack.extend(iteration_);
    std::byte* items = loop_->is_counted ? results[k] : stack.items.data();
    body.aim_output(loop_->first_output() + k, items + iteration_ * stack.item_bytes);
  }
}

void Repetition::take_changed(Frame& body) {
  for (int k = 0; k < std::ssize(carried_); ++k) {
    Carried& value = carried_[k];
    if (!value.changes_size) continue;
    std::swap(value.spare, body.kept_output(loop_->first_output() + k));
    inputs_[k + 1] = view(value.spare);
    value.latest = value.spare.data();
  }
}

std::vector<Tensor> Repetition::held_results(const Bindings& sizes) const {
  std::vector<Tensor> results;
  for (const Carried& value : carried_) {
    if (value.changes_size) results.push_back(value.spare);
  }
  if (loop_->is_counted) return results;
  for (const auto& [type, item_bytes, items] : collected_) {
    results.push_back(
        Tensor::borrow({type->element, evaluate(type->shape, sizes), items.data(), false}));
  }
  return results;
}

}  // namespace tenon::runtime
