// The steps of a Frame that leave generated code: host calls, branches and loops.
#include <fmt/format.h>

#include <algorithm>

#include "frame.hpp"

namespace tenon::runtime {
namespace {

std::string name_of(const Step& step) {
  const StepDescription& description = step.description;
  return description.origins.empty() ? description.summary
                                     : fmt::format("node '{}'", description.origins.front());
}

template <class T>
T scalar(const TensorView& tensor) {
  return *reinterpret_cast<const T*>(tensor.data());
}

bool is_true(const TensorView& tensor) {
  return scalar<std::uint8_t>(tensor) != 0;
}

}  // namespace

std::vector<TensorView> Frame::operands(const Step& step) const {
  std::vector<TensorView> views;
  for (const auto& [buffer, type] : std::views::zip(step.reads, step.operand_types)) {
    views.emplace_back(type.element, evaluate(type.shape, sizes_.values()), addresses_[buffer],
                       false);
  }
  return views;
}

void Frame::hold(const Step& step, std::vector<Tensor> results) {
  if (results.size() != step.writes.size()) {
    throw InputError(fmt::format("{} gave {} results, but must give {}", name_of(step),
                                 results.size(), step.writes.size()));
  }
  const std::string source = "the result of " + name_of(step);
  std::vector<std::string> unbound = step.binds;
  for (auto&& [buffer, result] : std::views::zip(step.writes, results)) {
    const TensorType& type = block_->buffers[buffer].type;
    sizes_.bind_result(source, type, view(result), unbound);
    // Later results must agree with this one.
    std::erase_if(unbound, [&](const std::string& name) { return sizes_.values().contains(name); });
    addresses_[buffer] = result.data();
    held_[buffer] = std::move(result);
  }
}

void Frame::call_host(const Step& step, const primitive::HostCall& call) {
  const auto arguments =
      operands(step) | std::views::transform(&Tensor::borrow) | std::ranges::to<std::vector>();
  std::vector<Tensor> results = (*call.function)(arguments);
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
  const std::vector<TensorView> arguments = operands(*ready.step);
  Frame& chosen = ready.regions[is_true(arguments.front()) ? 0 : 1];
  chosen.bind(sizes_, std::span(arguments).subspan(1));
  chosen.run();
  hold(*ready.step, chosen.kept_outputs_);
}

void Frame::repeat(ReadyStep& ready, const Repeat& loop) {
  const Step& step = *ready.step;
  Frame& body = ready.regions.front();
  std::vector<TensorView> arguments = operands(step);
  const auto limit = scalar<std::int64_t>(arguments[0]);
  bool proceed = is_true(arguments[1]);
  std::int64_t iteration = 0;
  arguments.erase(arguments.begin());
  arguments[0] = view(&iteration, {});

  std::vector<Tensor> results;
  results.reserve(step.writes.size());
  for (int k = 0; k < loop.carried_count; ++k) {
    results.push_back(Tensor::borrow(arguments[k + 1]).clone());
  }
  std::vector<std::vector<std::byte>> collected(step.writes.size() - loop.carried_count);
  for (; proceed && iteration < limit; ++iteration) {
    for (int k = 0; k < loop.carried_count; ++k) arguments[k + 1] = view(results[k]);
    body.bind(sizes_, arguments);
    body.run();
    proceed = is_true(view(body.kept_output(0)));
    // Each carried value alternates between two buffers.
    for (int k = 0; k < loop.carried_count; ++k) std::swap(results[k], body.kept_output(k + 1));
    for (const auto& [k, bytes] : std::views::enumerate(collected)) {
      const Tensor& item = body.kept_output(static_cast<int>(k) + 1 + loop.carried_count);
      bytes.insert(bytes.end(), item.data(), item.data() + item.byte_size());
    }
  }

  sizes_.bind(loop.iterations, iteration, name_of(step));
  for (const std::vector<std::byte>& bytes : collected) {
    const TensorType& type = block_->buffers[step.writes[results.size()]].type;
    results.emplace_back(type.element, evaluate(type.shape, sizes_.values()));
    std::ranges::copy(bytes, results.back().data());
  }
  hold(step, std::move(results));
}

}  // namespace tenon::runtime
