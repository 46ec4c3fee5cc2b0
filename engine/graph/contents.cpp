// Symbolic contents of small integer tensors: what makes Shape, Gather, Concat, Reshape vanish.
#include <algorithm>
#include <utility>

#include "shape_rules.hpp"

namespace tenon {
namespace {

using namespace primitive;
using Contents = std::vector<Dim>;

bool fits(const Dim& dim, ElementType type) {
  const Dim::Range range = dim.range();
  return dispatch(type, [&]<class T>(T) {
    if constexpr (std::same_as<T, bool>) {
      return range.low >= 0 && range.high <= 1;
    } else if constexpr (std::integral<T>) {
      return std::in_range<T>(range.low) && std::in_range<T>(range.high);
    } else {
      return false;
    }
  });
}

std::optional<Dim> truth(const Dim& left, Requirement::Relation relation, const Dim& right) {
  return decide({left, relation, right, {}}).transform([](bool holds) { return Dim(holds); });
}

std::optional<Dim> compute(const Elementwise& map, std::span<const Dim> x, ElementType type) {
  using enum ScalarOperation;
  using Relation = Requirement::Relation;
  // Dim rounds down and tensors truncate, which agree only without signs.
  const auto unsigned_from = [&](int least_divisor) {
    return provably_at_most(0, x[0]) && provably_at_most(least_divisor, x[1]);
  };
  switch (map.operation) {
    case cast: return x[0];
    case select: return x[0].is_static() ? std::optional(x[x[0] == 0 ? 2 : 1]) : std::nullopt;
    case negate: return -x[0];
    case absolute: return max(x[0], -x[0]);
    case add: return x[0] + x[1];
    case subtract: return x[0] - x[1];
    case multiply: return x[0] * x[1];
    case divide: return unsigned_from(0) ? std::optional(x[0] / x[1]) : std::nullopt;
    case remainder: return unsigned_from(1) ? std::optional(x[0] % x[1]) : std::nullopt;
    case minimum: return min(x[0], x[1]);
    case maximum: return max(x[0], x[1]);
    case equal: return truth(x[0], Relation::equal, x[1]);
    case less: return truth(x[0] + 1, Relation::at_most, x[1]);
    case less_equal: return truth(x[0], Relation::at_most, x[1]);
    default: break;
  }
  if (type != boolean) return std::nullopt;
  if (map.operation == bit_not) return 1 - x[0];
  if (map.operation == bit_xor) return (x[0] + x[1]) % 2;
  return map.operation == bit_and ? min(x[0], x[1]) : max(x[0], x[1]);
}

/// Computes one element of a result from operands whose contents are all known.
class ElementRules {
 public:
  ElementRules(std::span<const Value> operands, Extents index, ElementType type)
      : operands_(operands), index_(std::move(index)), type_(type) {}

  std::optional<Dim> operator()(const Iota&) const { return index_[0]; }
  std::optional<Dim> operator()(const Broadcast&) const { return read(0, index_); }

  std::optional<Dim> operator()(const Elementwise& map) const {
    Contents arguments;
    for (int operand = 0; operand < std::ssize(operands_); ++operand) {
      arguments.push_back(read(operand, index_));
    }
    return compute(map, arguments, type_);
  }

  std::optional<Dim> operator()(const Transpose& transpose) const {
    Extents source(index_.size());
    for (const auto [axis, position] : std::views::zip(transpose.permutation, index_)) {
      source[axis] = position;
    }
    return read(0, source);
  }

  std::optional<Dim> operator()(const Slice& slice) const {
    if (!is_static(slice.starts) || !is_static(slice.steps)) return std::nullopt;
    Extents source;
    for (const auto& [start, step, position] : std::views::zip(slice.starts, slice.steps, index_)) {
      source.push_back((start + step * position).value());
    }
    return read(0, source);
  }

  std::optional<Dim> operator()(const Concat& concat) const {
    Extents source = index_;
    int operand = 0;
    while (source[concat.axis] >= extent(operand, concat.axis)) {
      source[concat.axis] -= extent(operand++, concat.axis);
    }
    return read(operand, source);
  }

  std::optional<Dim> operator()(const Gather& gather) const {
    Extents source = index_;
    const auto first = source.begin() + gather.axis;
    const auto last = first + operands_[1].rank();
    const Dim chosen = read(1, {first, last});
    const std::int64_t size = extent(0, gather.axis);
    if (!chosen.is_static() || chosen.value() < -size || chosen.value() >= size) return {};
    source.insert(source.erase(first, last), (chosen % size).value());
    return read(0, source);
  }

  std::optional<Dim> operator()(const Reduce& reduce) const {
    const Contents& all = *operands_[0].contents();
    if (std::ssize(reduce.axes) != operands_[0].rank() || all.empty()) return std::nullopt;
    std::optional<Dim> total = all[0];
    for (const Dim& element : all | std::views::drop(1)) {
      total = compute({combiner(reduce.reduction)}, std::array{*total, element}, type_);
    }
    return total;
  }

  std::optional<Dim> operator()(const auto&) const { return std::nullopt; }

 private:
  std::int64_t extent(int operand, int axis) const {
    return operands_[operand].shape()[axis].value();
  }

  /// Reads an operand at the last entries of `index`, stretching axes of size 1.
  Dim read(int operand, std::span<const std::int64_t> index) const {
    const int rank = operands_[operand].rank();
    std::int64_t position = 0;
    for (int axis = 0; axis < rank; ++axis) {
      const std::int64_t size = extent(operand, axis);
      position = position * size + (size == 1 ? 0 : index.last(rank)[axis]);
    }
    return (*operands_[operand].contents())[position];
  }

  std::span<const Value> operands_;
  Extents index_;
  ElementType type_;
};

std::optional<Contents> compute_contents(const Primitive& primitive,
                                         std::span<const Value> operands, ElementType type,
                                         const Extents& extents) {
  if (const auto* dimensions = std::get_if<Dimensions>(&primitive)) return dimensions->values;
  if (std::holds_alternative<Reshape>(primitive)) return operands[0].contents();
  const auto* constant = std::get_if<Constant>(&primitive);
  Contents contents;
  for (std::int64_t position = 0; position < element_count(extents); ++position) {
    if (constant) {
      contents.emplace_back(constant->tensor.at<std::int64_t>(position));
      continue;
    }
    Extents index(extents.size());
    for (std::int64_t rest = position, axis = std::ssize(extents) - 1; axis >= 0; --axis) {
      index[axis] = rest % extents[axis];
      rest /= extents[axis];
    }
    const std::optional<Dim> element = std::visit(ElementRules(operands, index, type), primitive);
    if (!element) return std::nullopt;
    contents.push_back(*element);
  }
  return contents;
}

}  // namespace

std::optional<Contents> infer_contents(const Primitive& primitive, std::span<const Value> operands,
                                       const TensorType& type) {
  if (is_float(type.element) || !is_static(type.shape) ||
      std::holds_alternative<Input>(primitive) ||
      product(type.shape).value() > max_tracked_elements ||
      !std::ranges::all_of(operands,
                           [](Value operand) { return operand.contents().has_value(); })) {
    return std::nullopt;
  }
  // Repeated squaring would otherwise make a polynomial of any length.
  constexpr int most_atoms = 64;
  try {
    auto contents = compute_contents(primitive, operands, type.element, evaluate(type.shape));
    const auto is_exact = [&](const Dim& dim) {
      return fits(dim, type.element) && dim.atom_count() <= most_atoms;
    };
    return contents && std::ranges::all_of(*contents, is_exact) ? contents : std::nullopt;
  } catch (const GraphError&) {
    return std::nullopt;  // The arithmetic overflowed. Tensors wrap, so the run will compute it.
  }
}

}  // namespace tenon
