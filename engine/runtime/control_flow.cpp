// The steps of a Frame that leave generated code: host calls, branches and loops.
#include <fmt/format.h>

#include <algorithm>

#include "frame.hpp"

namespace tenon::runtime {

bool Frame::is_held(int buffer) const {
  return block_->buffers[buffer].home == Buffer::Home::held;
}

void Frame::add_regions(ReadyStep& ready) {
  const Step& step = *ready.step;
  if (const auto* loop = std::get_if<Repeat>(&step.action)) {
    ready.repetition.emplace(*block_, step, ready.regions.emplace_back(*environment_, *loop->body),
                             *environment_);
  } else if (const auto* choice = std::get_if<Branch>(&step.action)) {
    for (const Block* block : {choice->then_block.get(), choice->else_block.get()}) {
      Frame& region = ready.regions.emplace_back(*environment_, *block);
      for (int k = 0; k < std::ssize(step.writes); ++k) {
        if (!is_held(step.writes[k])) region.borrow_output(k);
      }
    }
  }
}

/// Otherwise a region is bound when it first runs, which allocates.
void Frame::bind_regions_early() {
  for (ReadyStep& ready : steps_) {
    if (ready.repetition) ready.repetition->resize(operands(*ready.step), sizes_.values());
    for (Frame& region : ready.regions) {
      // Sizes that it cannot take are an error only if it runs.
      if (!sizes_.satisfies(region.block_->requirements)) continue;
      ready.repetition ? region.bind(sizes_, ready.repetition->inputs())
                       : bind_branch(*ready.step, region);
    }
  }
}

void Frame::bind_branch(const Step& step, Frame& region) {
  const std::vector<TensorView> views = operands(step);
  region.bind(sizes_, std::span(views).subspan(1));
}

std::vector<TensorView> Frame::operands(const Step& step) const {
  std::vector<TensorView> views;
  for (const auto& [buffer, type] : std::views::zip(step.reads, step.operand_types)) {
    views.emplace_back(type.element, evaluate(type.shape, sizes_.values()), addresses_[buffer],
                       false);
  }
  return views;
}

void Frame::hold(const Step& step, std::vector<Tensor> results) {
  const std::string source = "the result of " + name_of(step);
  std::vector<std::string> unbound = step.binds;
  auto buffers = step.writes | std::views::filter([&](int buffer) { return is_held(buffer); });
  for (auto&& [buffer, result] : std::views::zip(buffers, results)) {
    const TensorType& type = block_->buffers[buffer].type;
    sizes_.bind_result(source, type, view(result), unbound);
    // Later results must agree with this one.
    std::erase_if(unbound, [&](const std::string& name) { return sizes_.values().contains(name); });
    aim(buffer, result.data());
    held_[buffer] = std::move(result);
  }
}

void Frame::call_host(const Step& step, const primitive::HostCall& call) {
  const auto arguments =
      operands(step) | std::views::transform(&Tensor::borrow) | std::ranges::to<std::vector>();
  std::vector<Tensor> results = (*call.function)(arguments);
  if (results.size() != step.writes.size()) {
    throw InputError(fmt::format("{} gave {} results, but must give {}", name_of(step),
                                 results.size(), step.writes.size()));
  }
  for (Tensor& result : results) {
    // An operand that is handed back would outlive its place in the arena.
    const auto is_result = [&](const Tensor& operand) { return operand.data() == result.data(); };
    if (std::ranges::any_of(arguments, is_result)) result = result.clone();
  }
  hold(step, std::move(results));
}

void Frame::measure(const Step& step, const primitive::Measure& measure) {
  const Tensor values = Tensor::borrow(operands(step).front());
  for (const auto& [symbol, value] :
       std::views::zip(measure.symbols, values.elements<std::int64_t>())) {
    sizes_.bind(symbol, value, name_of(step));
  }
}

void Frame::branch(ReadyStep& ready) {
  const Step& step = *ready.step;
  Frame& chosen = ready.regions[*ready.arguments[0] != std::byte{} ? 0 : 1];
  if (!chosen.is_bound()) bind_branch(step, chosen);
  for (int k = 1; k < std::ssize(step.reads); ++k) chosen.aim_input(k - 1, ready.arguments[k]);
  for (int k = 0; k < std::ssize(step.writes); ++k) {
    if (chosen.is_borrowed_[k]) chosen.aim_output(k, addresses_[step.writes[k]]);
  }
  chosen.run();
  if (step.binds.empty()) return;
  std::vector<Tensor> results;
  for (int k = 0; k < std::ssize(step.writes); ++k) {
    if (!chosen.is_borrowed_[k]) results.push_back(chosen.kept_output(k));
  }
  hold(step, std::move(results));
}

void Frame::repeat(ReadyStep& ready, const primitive::Loop& loop) {
  const Step& step = *ready.step;
  Frame& body = ready.regions.front();
  Repetition& repetition = *ready.repetition;
  if (repetition.needs_sizes()) repetition.resize(operands(step), sizes_.values());
  const std::int64_t iterations = repetition.run(body, sizes_, ready.arguments);
  if (step.binds.empty()) return;
  if (!loop.is_counted) sizes_.bind(loop.iterations, iterations, name_of(step));
  hold(step, repetition.held_results(sizes_.values()));
}

}  // namespace tenon::runtime
