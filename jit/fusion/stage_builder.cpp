#include "fusion/stage_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

using namespace primitive;
using Kind = Expression::Kind;

Guards both(Guards guards, const Guards& more) {
  for (const Dim& guard : more) require(guards, guard);
  return guards;
}

bool never_hold(const Guards& guards) {
  return std::ranges::any_of(guards, [](const Dim& guard) { return provably_at_most(guard, -1); });
}

Index stretched(const Index& index, Value operand) {
  return {index.end() - operand.rank(), index.end()};
}

/// The index into a tensor of shape `from` that a reshape to `to` reads at `index`.
Index unreshaped(const Index& index, std::span<const Dim> to, std::span<const Dim> from) {
  // Groups of axes that hold the same elements map to each other alone, which keeps divisions few.
  Index source(from.size());
  std::size_t from_begin = 0;
  Dim position;
  const auto spread = [&](std::size_t from_end) {
    for (std::size_t axis = from_end; axis-- > from_begin;) {
      const bool is_outermost = product(from.subspan(from_begin, axis - from_begin)) == 1;
      source[axis] = is_outermost ? position : position % from[axis];
      position = is_outermost ? 0 : position / from[axis];
    }
    from_begin = from_end;
  };
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    position = (position * to[axis] + index[axis]).recombined();
    const Dim covered = product(to.first(axis + 1));
    for (std::size_t end = from_begin + 1; end <= from.size(); ++end) {
      if (product(from.first(end)) == covered) spread(end);
    }
  }
  spread(from.size());
  return source;
}

Index viewed(const Node& node, Index index) {
  const Value operand = node.operands[0];
  if (const auto* reshape = node.as<Reshape>()) {
    return unreshaped(index, reshape->shape, operand.shape());
  }
  if (const auto* transpose = node.as<Transpose>()) {
    Index source(index.size());
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      source[transpose->permutation[axis]] = index[axis];
    }
    return source;
  }
  if (const auto* slice = node.as<Slice>()) {
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      index[axis] = slice->starts[axis] + index[axis] * slice->steps[axis];
    }
  } else if (const auto* window = node.as<Window>()) {
    index[window->axis] = index[window->axis] * window->stride + index.back() * window->dilation;
    index.pop_back();
  }
  return stretched(index, operand);
}

}  // namespace

bool StageBuilder::KeyLess::operator()(const Key& left, const Key& right) const {
  if (left.first != right.first) return left.first < right.first;
  return std::ranges::lexicographical_compare(left.second, right.second, FormLess());
}

Index StageBuilder::add_axes(std::vector<Axis>& axes, const Shape& shape) {
  Index index;
  for (const Dim& extent : shape) {
    index.push_back(extent == 1 ? Dim(0) : axes.emplace_back(Axis::over(extent)).variable);
  }
  return index;
}

StageBuilder::KeyLess::Key StageBuilder::normalise(Value value, Index& index,
                                                   const Guards& guards) {
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (value.shape()[axis] == 1) index[axis] = 0;
  }
  KeyLess::Key key{value.id(), index};
  key.second.append_range(guards);
  return key;
}

void StageBuilder::assume(Value value, Index index, const Guards& guards, int expression) {
  known_.emplace(normalise(value, index, guards), expression);
}

int StageBuilder::read(Value value, Index index, const Guards& guards) {
  if (product(value.shape()) == 0 || never_hold(guards)) {
    return literal(Tensor::zeros(value.element_type(), {}));
  }
  const Tensor* constant = value.constant();
  if (constant && constant->size() == 1) return literal(*constant);
  KeyLess::Key key = normalise(value, index, guards);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;

  ArrayId& array = placement_->array_of[value.id()];
  if (constant && array < 0) {
    array = placement_->arrays.add(value.type(), Home::constant);
    placement_->arrays[array].constant = *constant;
  }
  const int result = array >= 0 ? load(array, index, guards) : compute(value.node(), index, guards);
  known_.emplace(std::move(key), result);
  return result;
}

int StageBuilder::read_stretched(Value value, const Index& index, const Guards& guards) {
  return read(value, stretched(index, value), guards);
}

int StageBuilder::read_padded(Value value, Index index, const Shape& before, int padding,
                              const Guards& guards) {
  Guards inside;
  for (int axis = 0; axis < value.rank(); ++axis) {
    index[axis] = index[axis] - before[axis];
    require(inside, index[axis]);
    require(inside, value.shape()[axis] - 1 - index[axis]);
  }
  return choose(inside, read(value, index, both(guards, inside)), padding);
}

int StageBuilder::compute(const Node& node, const Index& index, const Guards& guards) {
  credit(node);
  if (is_view(node)) return read(node.operands[0], viewed(node, index), guards);
  if (node.is<Elementwise>()) return elementwise(node, index, guards);
  if (node.is<Concat>()) return concatenated(node, index, guards);
  if (node.is<Dimensions>()) return dimensions(node, index);
  if (node.is<Iota>()) return stage_.add({.kind = Kind::index, .type = i64, .dim = index[0]});
  if (is_short_reduction(node)) return short_reduction(node, index, guards);
  if (const auto* pad = node.as<Pad>()) {
    return read_padded(node.operands[0], index, pad->before, read(node.operands[1], {}), guards);
  }
  if (const auto* gather = node.as<Gather>()) {
    Guards valid = guards;
    const Index source = gathered(node, gather->axis, index, valid);
    return read(node.operands[0], source, valid);
  }
  throw InternalError(fmt::format("{} is read before it is stored", describe(node)));
}

std::vector<int> StageBuilder::factors(Value product, const Index& index, const Guards& guards) {
  const Node& node = product.node();
  credit(node);
  return {read_stretched(node.operands[0], index, guards),
          read_stretched(node.operands[1], index, guards)};
}

int StageBuilder::elementwise(const Node& node, const Index& index, const Guards& guards) {
  const ScalarOperation operation = node.as<Elementwise>()->operation;
  const ElementType type = node.result().element_type();
  // Fusing is decided here, by the graph alone, so that a value that two stages both compute
  // comes out the same in each.
  const bool subtracts = operation == ScalarOperation::subtract;
  for (const int side : {0, 1}) {
    if (operation != ScalarOperation::add && !subtracts) break;
    if (!placement_->plan.is_fusable_product(node.operands[side])) continue;
    std::vector<int> operands = factors(node.operands[side], index, guards);
    operands.push_back(read_stretched(node.operands[1 - side], index, guards));
    if (subtracts) {
      int& negated = operands[side == 0 ? 2 : 0];
      negated = apply(ScalarOperation::negate, {negated}, type);
    }
    return stage_.add({.kind = Kind::multiply_add, .type = type, .operands = operands});
  }
  std::vector<int> operands;
  operands.reserve(node.operands.size());
  for (const Value operand : node.operands)
    operands.push_back(read_stretched(operand, index, guards));
  return apply(operation, std::move(operands), type);
}

int StageBuilder::concatenated(const Node& node, const Index& index, const Guards& guards) {
  const int axis = node.as<Concat>()->axis;
  std::optional<int> result;
  Dim end = node.result().shape()[axis];
  for (const Value operand : node.operands | std::views::reverse) {
    const Dim start = end - operand.shape()[axis];
    Index source = index;
    source[axis] = index[axis] - start;
    Guards before_end;
    require(before_end, end - 1 - index[axis]);
    const int part = read(operand, source, both(both(guards, before_end), {source[axis]}));
    result = result ? choose(before_end, part, *result) : part;
    end = start;
  }
  return *result;
}

int StageBuilder::short_reduction(const Node& node, Index index, const Guards& guards) {
  const auto& [reduction, axes] = *node.as<Reduce>();
  const Value operand = node.operands[0];
  const ElementType type = operand.element_type();
  std::int64_t count = 1;
  for (const int axis : axes) count *= operand.shape()[axis].range().high;
  int total = literal(identity(reduction, type));
  for (std::int64_t element = 0; element < count; ++element) {
    std::int64_t rest = element;
    for (const int axis : axes | std::views::reverse) {
      index[axis] = rest % operand.shape()[axis].value();
      rest /= operand.shape()[axis].value();
    }
    if (element > 0 && reduction == Reduction::sum &&
        placement_->plan.is_fusable_product(operand)) {
      std::vector<int> operands = factors(operand, index, guards);
      operands.push_back(total);
      total = stage_.add({.kind = Kind::multiply_add, .type = type, .operands = operands});
    } else {
      const int next = read(operand, index, guards);
      total = element == 0 ? next : apply(combiner(reduction), {total, next}, type);
    }
  }
  return total;
}

int StageBuilder::dimensions(const Node& node, const Index& index) {
  const std::vector<Dim>& values = node.as<Dimensions>()->values;
  const Dim position = dense_offset(node.result().shape(), row_major(node.result().rank()), index);
  std::optional<int> result;
  for (std::int64_t element = std::ssize(values) - 1; element >= 0; --element) {
    const int value = stage_.add({.kind = Kind::index, .type = i64, .dim = values[element]});
    result = result ? choose(both({}, {element - position}), value, *result) : value;
  }
  return *result;
}

Index StageBuilder::gathered(const Node& node, int axis, const Index& index, Guards& guards) {
  const Value indices = node.operands[1];
  const Dim& extent = node.operands[0].shape()[axis];
  Index source = index;
  const auto first = source.begin() + axis;
  const auto last = first + indices.rank();
  const Dim chosen = new_variable(extent);
  stage_.add({.kind = Kind::check,
              .type = i64,
              .operands = {read(indices, Index(first, last), guards)},
              .dim = chosen,
              .extent = extent,
              .guards = guards,
              .fault = fmt::format("{}: an index is out of range for axis {} of {}", describe(node),
                                   axis, node.operands[0].type())});
  source.insert(source.erase(first, last), chosen);
  require(guards, extent - 1);  // The 0 that stands in for a bad index must itself be in range.
  return source;
}

int StageBuilder::literal(const Tensor& scalar) {
  return stage_.add(Expression::literal(scalar));
}

int StageBuilder::load(ArrayId array, const Index& index, const Guards& guards) {
  return stage_.add({.kind = Kind::load,
                     .type = placement_->arrays[array].type.element,
                     .array = array,
                     .dim = placement_->arrays.offset(array, index),
                     .guards = guards});
}

int StageBuilder::apply(ScalarOperation operation, std::vector<int> operands, ElementType result) {
  return stage_.add({.kind = Kind::apply,
                     .type = result,
                     .operands = std::move(operands),
                     .operation = operation});
}

int StageBuilder::choose(Guards conditions, int inside, int outside) {
  if (conditions.empty()) return inside;
  if (never_hold(conditions)) return outside;
  return stage_.add({.kind = Kind::choose,
                     .type = stage_.expressions[inside].type,
                     .operands = {inside, outside},
                     .guards = std::move(conditions)});
}

int StageBuilder::reduce(Reduction reduction, std::vector<int> operands) {
  const ElementType type = stage_.expressions[operands[0]].type;
  return stage_.add({.kind = Kind::reduce,
                     .type = type,
                     .operands = std::move(operands),
                     .reduction = reduction});
}

int StageBuilder::reduce(Reduction reduction, Value value, const Index& index) {
  const bool fuses = reduction == Reduction::sum && placement_->plan.is_fusable_product(value);
  return reduce(reduction, fuses ? factors(value, index, {}) : std::vector{read(value, index)});
}

AxisOrder StageBuilder::natural_order(const Index& index) const {
  AxisOrder order = row_major(static_cast<int>(index.size()));
  for (const Expression& expression : stage_.expressions) {
    if (expression.kind != Kind::load) continue;
    if (placement_->arrays[expression.array].home == Home::constant) continue;
    // Axes of size 1 may stand anywhere, so they stay with the axis before them.
    std::vector<double> strides;
    for (const Dim& variable : index) {
      const double previous = strides.empty() ? HUGE_VAL : strides.back();
      strides.push_back(variable.as_symbol() ? first_stride(expression.dim, variable) : previous);
    }
    if (std::ranges::contains(strides, 0.0)) continue;
    std::ranges::stable_sort(order, std::greater(), [&](int axis) { return strides[axis]; });
    break;
  }
  return order;
}

void StageBuilder::store(ArrayId array, const Index& index, int value, const Guards& guards) {
  Arrays& arrays = placement_->arrays;
  std::optional<AxisOrder>& order = arrays[arrays.root(array)].order;
  if (!order) order = natural_order(index);
  stage_.stores.push_back({array, arrays.offset(array, index), value, guards});
}

void StageBuilder::credit(const Node& node) {
  // Arithmetic on sizes is shared by nodes that have nothing else to do with each other.
  const auto is_size = [](Value value) { return value.node().is<Dimensions>(); };
  if (is_size(node.result()) || (node.operands.size() == 1 && is_size(node.operands[0]))) return;
  graph_ = *node.owner;
  credited_.insert(node.position);
}

Stage StageBuilder::finish() && {
  for (const int position : credited_)
    stage_.origins.append_range(graph_->nodes()[position].origins);
  stage_.remove_unused();

  return std::move(stage_);
}

}  // namespace tenon::jit
