#include "fusion/lowering.hpp"

#include <algorithm>

#include "loops/axes.hpp"

namespace tenon::jit {

using namespace primitive;

namespace {

bool is_call(const Node& node) {
  return node.is<HostCall>() || node.is<Measure>() || node.is<If>() || node.is<Loop>();
}

/// Whether any size depends on how often a loop with a condition has run.
bool is_count_used(const Node& node) {
  const Loop& loop = *node.as<Loop>();
  if (std::ssize(node.results) > loop.carried_count) return true;
  const Graph& graph = node.operands[0].graph();
  const auto in_node = [&](const Node& later) {
    return symbols_used(later).contains(*loop.iterations.as_symbol());
  };
  const auto in_requirement = [&](const Requirement& each) {
    return each.left.depends_on(loop.iterations) || each.right.depends_on(loop.iterations);
  };
  return std::ranges::any_of(graph.nodes() | std::views::drop(node.position + 1), in_node) ||
         std::ranges::any_of(graph.requirements(), in_requirement);
}

struct PlainLoad {
  Index index;
  ArrayId array;
  Dim offset;
};

/// Where `value`'s element at a general index lies, if reading it takes one load and no more.
std::optional<PlainLoad> as_plain_load(Value value, Placement& placement) {
  StageBuilder probe(placement);
  Index index = probe.parallel(value.shape());
  probe.read(value, index);
  const std::vector<Expression>& steps = probe.stage().expressions;
  if (steps.size() != 1 || steps[0].kind != Expression::Kind::load) return std::nullopt;
  return PlainLoad{std::move(index), steps[0].array, steps[0].dim};
}

}  // namespace

Lowering::Lowering(const Graph& graph)
    : graph_(&graph),
      placement_{plan_storage(graph), {}, std::vector<ArrayId>(graph.value_count(), -1)},
      destinations_(graph.value_count(), -1) {}

LoweredGraph Lowering::lower(const Graph& graph, const MethodChoice& choose) {
  Lowering lowering(graph);
  auto& [plan, arrays, array_of] = lowering.placement_;
  for (const Value input : graph.inputs()) {
    array_of[input.id()] = arrays.add(input.type(), Home::input);
  }
  for (const auto& [name, value] : graph.outputs()) {
    lowering.destinations_[value.id()] = lowering.add_array(value, Home::output);
  }
  lowering.place_parts();
  for (const Node& node : graph.nodes()) lowering.lower(node, choose);

  ArrayId output = static_cast<ArrayId>(graph.inputs().size());
  for (const auto& [name, value] : graph.outputs()) {
    if (array_of[value.id()] != output) lowering.copy(value, output);
    ++output;
  }
  return {std::move(arrays), std::move(lowering.work_)};
}

/// Lets the operands of each stored concatenation be written straight into it.
void Lowering::place_parts() {
  // The sizes of a concatenation must be known by the time that its first part is written.
  int last_binding = -1;
  for (const Node& node : graph_->nodes()) {
    if (is_call(node) && !node.binds.empty()) last_binding = node.position;
  }
  for (const Node& node : graph_->nodes() | std::views::reverse) {
    const auto* concat = node.as<Concat>();
    if (!concat || !placement_.plan.stored[node.result().id()]) continue;
    const ArrayId whole = destination(node.result());
    const bool sizes_known = is_static(placement_.arrays[placement_.arrays.root(whole)].type.shape);
    Dim start;
    for (const auto& [number, operand] : std::views::enumerate(node.operands)) {
      const ArrayId part = add_array(operand);
      placement_.arrays[part].part_of = {whole, concat->axis, start};
      parts_[{node.position, number}] = part;
      start = start + operand.shape()[concat->axis];
      if (destinations_[operand.id()] < 0 &&
          (sizes_known || last_binding < operand.node().position)) {
        destinations_[operand.id()] = part;
      }
    }
  }
}

void Lowering::lower(const Node& node, const MethodChoice& choose) {
  if (is_call(node)) return lower_call(node);
  const Value value = node.result();
  if (node.is<Gather>()) join_rows(node);
  if (node.is<Input>() || node.is<Constant>() || !placement_.plan.stored[value.id()]) return;

  if (product(value.shape()) == 0) {
    // There is nothing to compute, and nothing will read it.
  } else if (const auto conv = waiting_.find(value.id()); conv != waiting_.end()) {
    lower_by_winograd(*conv->second.first, conv->second.second, value);
  } else if (node.is<MatMul>() || node.is<Conv>()) {
    const Method method = choose(node);
    if (method.by_library) return lower_to_library(node);
    if (const std::optional<WinogradForm> form = method.winograd) {
      // Its last stage stores a whole tile at each point, so no other stage could merge into it.
      const Value end = placement_.plan.epilogue_ends[value.id()];
      if (end && waiting_.try_emplace(end.id(), &node, *form).second) return;
      lower_by_winograd(node, *form, value);
    } else if (can_multiply_words(node)) {
      lower_byte_product(node);
    } else {
      node.is<MatMul>() ? lower_matmul(node) : lower_conv(node, method);
    }
  } else if (node.is<Concat>()) {
    lower_concat(node);
  } else if (node.is<Reduce>() && !is_short_reduction(node)) {
    lower_reduce(node);
  } else if (node.is<Scan>()) {
    lower_scan(node);
  } else if (node.is<Scatter>()) {
    lower_scatter(node);
  } else {
    copy(value, destination(value));
  }
  placement_.array_of[value.id()] = destination(value);
}

/// Copies a table whose rows are gathered many times over, if their elements lie apart.
void Lowering::join_rows(const Node& gather) {
  const Value table = gather.operands[0];
  const int last = table.rank() - 1;
  if (gather.as<Gather>()->axis < last && !placement_.plan.stored[table.id()] &&
      is_view(table.node()) && estimate(table.shape()[last]) >= 8 && stride(table, last) > 4 &&
      estimate(product(gather.result().shape())) >= 2 * estimate(product(table.shape()))) {
    placement_.array_of[table.id()] = densely(table, row_major(table.rank()));
  }
}

void Lowering::lower_concat(const Node& node) {
  for (const auto& [number, operand] : std::views::enumerate(node.operands)) {
    const ArrayId part = parts_.at({node.position, number});
    if (placement_.array_of[operand.id()] == part) continue;
    fill(part, [&](StageBuilder& builder, const Index& index) {
      builder.credit(node);
      return builder.read(operand, index);
    });
  }
}

void Lowering::lower_reduce(const Node& node) {
  const auto& [reduction, axes] = *node.as<Reduce>();
  const Value operand = node.operands[0];
  fill(destination(node.result()), [&](StageBuilder& builder, Index index) {
    builder.credit(node);
    for (const int axis : axes) index[axis] = builder.reduced({operand.shape()[axis]})[0];
    return builder.reduce(reduction, operand, index);
  });
}

void Lowering::lower_scan(const Node& node) {
  const auto [reduction, axis] = *node.as<Scan>();
  const Value operand = node.operands[0];
  StageBuilder builder(placement_);
  builder.credit(node);
  builder.stage().ordered = true;
  Shape across = operand.shape();
  across[axis] = 1;
  Index index = builder.parallel(across);
  index[axis] = builder.reduced({operand.shape()[axis]})[0];
  // A running sum cannot be regrouped to limit its error, so it is kept wide.
  const ElementType type = operand.element_type();
  const ElementType wide = type == f32 && reduction == Reduction::sum ? f64 : type;
  const int element = builder.apply(ScalarOperation::cast, {builder.read(operand, index)}, wide);
  const int running = builder.reduce(reduction, {element});
  builder.store(destination(node.result()), index,
                builder.apply(ScalarOperation::cast, {running}, type));
  add(std::move(builder));
}

void Lowering::lower_scatter(const Node& node) {
  const auto [axis, reduction] = *node.as<Scatter>();
  const Value updates = node.operands[2];
  const ArrayId result = destination(node.result());
  copy(node.operands[0], result);

  StageBuilder builder(placement_);
  builder.credit(node);
  builder.stage().ordered = true;
  Index index;
  for (int position = 0; position < updates.rank(); ++position) {
    // Two updates can meet only if they differ along the indices' axes alone.
    const bool may_collide = position >= axis && position < axis + node.operands[1].rank();
    const Shape extent{updates.shape()[position]};
    index.append_range(may_collide ? builder.reduced(extent) : builder.parallel(extent));
  }
  Guards guards;
  const Index target = builder.gathered(node, axis, index, guards);
  int value = builder.read(updates, index);
  if (reduction) {
    value = builder.apply(combiner(*reduction), {builder.load(result, target, guards), value},
                          updates.element_type());
  }
  builder.store(result, target, value, guards);
  add(std::move(builder));
}

void Lowering::lower_call(const Node& node) {
  Call call{.regions = regions(node.primitive)};
  runtime::Step& step = call.step;
  std::visit(Overloaded{
                 [&](const HostCall& host) { step.action = host; },
                 [&](const Measure& measure) { step.action = measure; },
                 [&](Loop loop) {
                   loop.body = nullptr;
                   step.action = runtime::Repeat{nullptr, std::move(loop)};
                 },
                 [&](const auto&) { step.action = runtime::Branch{}; },
             },
             node.primitive);
  for (const Value operand : node.operands) {
    step.reads.push_back(densely(operand, row_major(operand.rank())));
    step.operand_types.push_back(operand.type());
  }
  for (const Value result : node.values()) {
    const auto is_new = [&](const Dim& size) {
      return size.as_symbol() && std::ranges::contains(node.binds, *size.as_symbol());
    };
    const bool is_planned = !call.regions.empty() && std::ranges::none_of(result.shape(), is_new);
    step.writes.push_back(is_planned ? dense_destination(result, row_major(result.rank()))
                                     : add_array(result, Home::held));
    placement_.array_of[result.id()] = step.writes.back();
  }
  step.binds = node.binds;
  // Binding a size makes the run plan its memory again.
  if (const auto* loop = node.as<Loop>(); loop && !loop->is_counted && !is_count_used(node))
    std::erase(step.binds, *loop->iterations.as_symbol());
  const auto* host = node.as<HostCall>();
  step.description = {.backend = call.regions.empty() ? "host" : "control",
                      .summary = host ? host->name : std::string(label(node.primitive)),
                      .result = node.results.empty() ? TensorType{f32, {0}} : node.result().type(),
                      .origins = node.origins};
  work_.emplace_back(std::move(call));
}

ArrayId Lowering::add_array(Value value, Home home, std::optional<AxisOrder> order) {
  const ArrayId array = placement_.arrays.add(value.type(), home, std::move(order));
  placement_.arrays[array].value = value.id();
  return array;
}

ArrayId Lowering::destination(Value value) {
  ArrayId& array = destinations_[value.id()];
  if (array < 0) array = add_array(value);
  return array;
}

ArrayId Lowering::dense_destination(Value value, const AxisOrder& order) {
  Arrays& arrays = placement_.arrays;
  ArrayId array = destination(value);
  if (arrays[array].part_of || arrays[array].order.value_or(order) != order) {
    array = add_array(value);
  }
  arrays[array].order = order;
  return array;
}

void Lowering::fill(ArrayId array, const Fill& element) {
  StageBuilder builder(placement_);
  const Index index = builder.parallel(placement_.arrays[array].type.shape);
  builder.store(array, index, element(builder, index));
  add(std::move(builder));
}

void Lowering::copy(Value value, ArrayId array) {
  fill(array,
       [&](StageBuilder& builder, const Index& index) { return builder.read(value, index); });
}

ArrayId Lowering::densely(Value value, const AxisOrder& order) {
  const auto load = as_plain_load(value, placement_);
  if (load && !placement_.arrays[load->array].part_of &&
      load->offset == dense_offset(value.shape(), order, load->index)) {
    return load->array;
  }
  // No stage writes an empty array, so it must not wait for one in the arena.
  const Home home = product(value.shape()) == 0 ? Home::constant : Home::arena;
  const ArrayId array = add_array(value, home, order);
  copy(value, array);
  return array;
}

double Lowering::stride(Value value, int axis) {
  const auto load = as_plain_load(value, placement_);
  return load && load->index[axis] != 0 ? first_stride(load->offset, load->index[axis]) : 0;
}

void Lowering::add(StageBuilder&& builder) {
  Stage stage = std::move(builder).finish();
  split_axes(stage);
  if (points(stage.parallel) != 0) work_.emplace_back(Kernel::of(std::move(stage)));
}

}  // namespace tenon::jit
