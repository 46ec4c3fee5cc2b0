#include "assembler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <tenon/shape_binder.hpp>

#include "backend_choice.hpp"
#include "codegen/generate.hpp"
#include "fusion/fusion.hpp"
#include "fusion/lowering.hpp"
#include "onednn/onednn.hpp"
#include "schedule/schedule.hpp"

namespace tenon::jit {
namespace {

/// The likely sizes, unless the call is not valid at those.
std::optional<Bindings> typical_sizes(const runtime::LibraryCall& call) {
  Shape dims = call.source;
  dims.append_range(call.destination);
  Bindings sizes;
  for (const Dim& dim : dims) {
    for (const std::string& symbol : dim.symbols()) sizes[symbol] = std::llround(estimate(symbol));
  }
  const auto is_empty = [&](const Dim& dim) { return dim.evaluate(sizes) < 1; };
  return std::ranges::any_of(dims, is_empty) ? std::nullopt : std::optional(sizes);
}

/// Tells each step which values it completes. `last_writers` gives each array's step, or -1.
void note_stored_values(std::span<runtime::Step> steps, std::span<const int> last_writers,
                        const Arrays& arrays) {
  for (ArrayId id = 0; id < std::ssize(last_writers); ++id) {
    const Array& array = arrays[id];
    if (array.value < 0 || last_writers[id] < 0) continue;
    runtime::Step& step = steps[last_writers[id]];
    if (!std::ranges::contains(step.writes, arrays.root(id))) continue;  // It is scratch space.
    Index index(array.type.shape.size(), 0);
    runtime::StoredValue stored{array.value, array.type, arrays.root(id), arrays.offset(id, index)};
    for (Dim& position : index) {
      position = 1;
      stored.strides.push_back(arrays.offset(id, index) - stored.offset);
      position = 0;
    }
    step.stored.push_back(std::move(stored));
  }
}

}  // namespace

LoweredGraph Assembler::fuse(const Graph& graph) const {
  LoweredGraph lowered = Lowering::lower(
      graph, [&](const Node& node) { return choose_method(node, *options_, target_); });
  merge_stages(lowered);
  split_long_reductions(lowered);
  copy_into_panels(lowered, target_);
  group_stages(lowered);
  order_for_memory(lowered);
  chain_small_kernels(lowered);
  return lowered;
}

runtime::Block Assembler::assemble(const Graph& graph) {
  runtime::Block block{.inputs = input_declarations(graph), .requirements = graph.requirements()};
  for (const auto& [name, value] : graph.outputs()) block.outputs.push_back({name, value.type()});
  for (primitive::Input& input : block.inputs) {
    std::optional<Tensor>& value = input.default_value;
    if (value && value->is_borrowed()) value = value->clone();
  }

  LoweredGraph lowered = fuse(graph);
  Arrays& arrays = lowered.arrays;
  Weights weights(arrays);
  const std::vector<int> users = count_users(lowered);
  const auto is_private = [&](ArrayId array) { return users[array] == 1; };
  std::vector<int> last_writers(arrays.size(), -1);
  for (Work& work : lowered.work) {
    for (const ArrayId array : arrays_written(work))
      last_writers[array] = static_cast<int>(block.steps.size());
    if (auto* call = std::get_if<Call>(&work)) {
      block.steps.push_back(assemble(std::move(*call), arrays, weights));
      continue;
    }
    auto [function, step] =
        schedule(std::get<Kernel>(std::move(work)), arrays, weights, target_, is_private);
    std::get<runtime::KernelCall>(step.action).function = request(std::move(function));
    block.steps.push_back(std::move(step));
  }

  note_stored_values(block.steps, last_writers, arrays);

  std::vector<bool> used(arrays.size());
  for (const runtime::Step& step : block.steps) {
    for (const auto* buffers : {&step.reads, &step.writes}) {
      for (const ArrayId array : *buffers) used[array] = true;
    }
  }
  weight_jobs_.append_range(weights.place(used) | std::views::as_rvalue);
  for (ArrayId array = 0; array < arrays.size(); ++array) block.buffers.push_back(arrays[array]);
  return block;
}

runtime::Step Assembler::assemble(Call call, Arrays& arrays, Weights& weights) {
  runtime::Step& step = call.step;
  for (const auto* buffers : {&step.reads, &step.writes}) {
    for (const ArrayId array : *buffers)
      step.description.bytes = step.description.bytes + arrays[array].bytes();
  }
  const auto region = [&](int number) {
    return std::make_shared<const runtime::Block>(assemble(*call.regions[number]));
  };
  if (auto* branch = std::get_if<runtime::Branch>(&step.action)) *branch = {region(0), region(1)};
  if (auto* repeat = std::get_if<runtime::Repeat>(&step.action)) repeat->body = region(0);

  auto* library = std::get_if<runtime::LibraryCall>(&step.action);
  const bool has_weights =
      library && arrays[step.reads[1]].home == Home::constant && is_static(library->weights);
  if (const auto sizes = has_weights ? typical_sizes(*library) : std::nullopt) {
    const ReorderedWeights reordered =
        reorder_weights(*library, arrays[step.reads[1]].constant, *sizes, executable_->threads);
    library->weights_layout = reordered.layout;
    const std::string key = std::to_string(step.reads[1]) + ' ' +
                            std::string(reordered.layout.begin(), reordered.layout.end());
    step.reads[1] = weights.add(key, {u8, {reordered.bytes}}, reordered.write);
  }
  return std::move(step);
}

void Assembler::finish() {
  // A job that has run releases what it holds: the weights as they were before packing.
  for (auto& job : weight_jobs_) jobs_.add(std::move(job));
  jobs_.wait();
  executable_->objects.assign_range(objects_ | std::views::as_rvalue);
}

int Assembler::request(Function function) {
  const auto [entry, is_new] =
      numbers_.try_emplace(format_as(function), static_cast<int>(numbers_.size()));
  const int number = entry->second;
  if (!is_new) return number;
  executable_->function_names.push_back(fmt::format("tenon_kernel_{}", number));
  const std::string name = executable_->function_names.back();
  KernelText& listing = executable_->listings.emplace_back(entry->first);
  if (options_->lists_code)
    std::tie(listing.ir, listing.assembly) = list_code(function, name, target_);
  if (kept_) {
    kept_->push_back(std::move(function));
    return number;
  }
  jobs_.add([this, &object = objects_.emplace_back(), name, function = std::move(function)] {
    object = generate(function, name, target_);
  });
  return number;
}

}  // namespace tenon::jit
