#include "shape_rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <tenon/internal/expect.hpp>

namespace tenon {
namespace {

using namespace primitive;
using Relation = Requirement::Relation;

/// One overload for each primitive.
class ShapeRules {
 public:
  explicit ShapeRules(std::span<const Value> operands) : operands_(operands) {}

  Inference inference;

  void operator()(const Input& input) {
    takes(0);
    gives(input.type.element, input.type.shape);
    if (!input.default_value) return;
    const TensorType given = type_of(*input.default_value);
    const auto fits = [](const Dim& size, const Dim& dim) {
      return !dim.is_static() || dim == size;
    };
    if (given.element != input.type.element ||
        !std::ranges::equal(given.shape, input.type.shape, fits)) {
      throw GraphError(
          fmt::format("'{}' is {}, but its default is {}", input.name, input.type, given));
    }
  }

  void operator()(const Constant& constant) {
    takes(0);
    inference.results = {type_of(constant.tensor)};
  }

  void operator()(const Iota& iota) {
    takes(0);
    gives(i64, {iota.length});
  }

  void operator()(const Dimensions& dimensions) {
    takes(0);
    expect(std::ssize(dimensions.values) == element_count(dimensions.extents),
           "the values do not fill the shape");
    gives(i64, to_shape(dimensions.extents));
  }

  void operator()(const Elementwise& map) {
    takes(arity(map.operation));
    const bool selects = map.operation == ScalarOperation::select;
    expect(!selects || element(0) == boolean, "the condition must be boolean");
    const ElementType type = common_element(operands_.subspan(selects ? 1 : 0));
    if (!accepts(map.operation, type)) {
      throw GraphError(fmt::format("it is not defined on {}; cast the operands first", type));
    }
    Shape result;
    for (const Value operand : operands_) result = broadcast(result, operand.shape());
    if (map.operation == ScalarOperation::cast) return gives(map.target, result);
    gives(is_comparison(map.operation) ? boolean : type, result);
  }

  void operator()(const Reshape& reshape) {
    takes(1);
    gives(element(0), reshape.shape);
    require(product(shape(0)), Relation::equal, product(reshape.shape),
            fmt::format("the shape {} must have as many elements", describe(reshape.shape)));
  }

  void operator()(const Transpose& transpose) {
    takes(1);
    expect(std::ranges::is_permutation(transpose.permutation, std::views::iota(0, rank(0))),
           "the permutation must name each axis once");
    Shape result;
    for (const int axis : transpose.permutation) result.push_back(shape(0)[axis]);
    gives(element(0), result);
  }

  void operator()(const Broadcast& broadcast) {
    takes(1);
    expect(shape(0).size() <= broadcast.shape.size(), "the target shape has fewer axes");
    for (const auto& [from, to] :
         std::views::zip(shape(0) | std::views::reverse, broadcast.shape | std::views::reverse)) {
      if (from != 1) require(from, Relation::equal, to, "only an axis of size 1 can stretch");
    }
    gives(element(0), broadcast.shape);
  }

  void operator()(const Slice& slice) {
    takes(1);
    has_entries(rank(0), slice.starts, slice.steps, slice.sizes);
    for (const auto& [start, step, size, extent] :
         std::views::zip(slice.starts, slice.steps, slice.sizes, shape(0))) {
      if (start == 0 && step == 1 && size == extent) continue;
      const Dim any = min(size, 1);  // An empty slice may start anywhere.
      for (const Dim& end : {start, start + (size - 1) * step}) {
        require(0, Relation::at_most, end * any, "a slice must lie within its axis");
        require((end + 1) * any, Relation::at_most, extent, "a slice must lie within its axis");
      }
    }
    gives(element(0), slice.sizes);
  }

  void operator()(const Pad& pad) {
    takes(2);
    has_entries(rank(0), pad.before, pad.after);
    expect(rank(1) == 0, "the padding value must be a scalar");
    Shape result;
    for (int axis = 0; axis < rank(0); ++axis) {
      result.push_back(padded(shape(0)[axis], pad.before[axis], pad.after[axis]));
    }
    gives(common_element(operands_), result);
  }

  void operator()(const Concat& concat) {
    expect(!operands_.empty(), "it needs at least one operand");
    has_axis(concat.axis);
    Shape result = shape(0);
    for (const Value operand : operands_.subspan(1)) {
      expect(operand.rank() == rank(0), "the ranks must agree");
      for (int axis = 0; axis < rank(0); ++axis) {
        const Dim& size = operand.shape()[axis];
        result[axis] = axis == concat.axis ? result[axis] + size
                                           : unify(result[axis], size, "the other axes must agree");
      }
    }
    gives(common_element(operands_), result);
  }

  void operator()(const Window& window) {
    takes(1);
    has_axis(window.axis);
    Shape result = shape(0);
    result[window.axis] =
        positions(result[window.axis], window.size, window.stride, window.dilation);
    result.push_back(window.size);
    gives(element(0), result);
  }

  void operator()(const Gather& gather) {
    takes(2);
    gives(element(0), gathered(gather.axis));
  }

  void operator()(const Scatter& scatter) {
    takes(3);
    expect(element(0) == element(2), "the updates must have the data's type");
    if (scatter.reduction) reduces(*scatter.reduction);
    agree(gathered(scatter.axis), shape(2), "the updates must have the shape that a gather gives");
    gives(element(0), shape(0));
  }

  void operator()(const Reduce& reduce) {
    takes(1);
    reduces(reduce.reduction);
    expect(std::ranges::adjacent_find(reduce.axes, std::greater_equal()) == reduce.axes.end(),
           "the axes must be distinct and in rising order");
    Shape result = shape(0);
    for (const int axis : reduce.axes) {
      has_axis(axis);
      result[axis] = 1;
    }
    gives(element(0), result);
  }

  void operator()(const Scan& scan) {
    takes(1);
    reduces(scan.reduction);
    has_axis(scan.axis);
    gives(element(0), shape(0));
  }

  void operator()(const MatMul&) {
    takes(2);
    reduces(Reduction::sum);
    expect(rank(0) >= 2 && rank(1) >= 2, "both operands need two axes or more");
    const std::span<const Dim> left = shape(0);
    const std::span<const Dim> right = shape(1);
    unify(left.back(), right[right.size() - 2], "the inner sizes must agree");
    Shape result = broadcast(left.first(left.size() - 2), right.first(right.size() - 2));
    result.append_range(std::array{left[left.size() - 2], right.back()});
    gives(product_element(), result);
  }

  void operator()(const Conv& conv) {
    takes(2);
    reduces(Reduction::sum);
    expect(rank(0) >= 3 && rank(0) == rank(1), "input and weights need one rank, of 3 or more");
    has_entries(rank(0) - 2, conv.strides, conv.dilations, conv.pads_before, conv.pads_after);
    expect(conv.groups > 0, "the number of groups must be positive");
    unify(shape(0)[1], shape(1)[1] * conv.groups, "the weights must cover the input's channels");
    unify(shape(1)[0] % conv.groups, 0, "the features must divide among the groups");
    Shape result{shape(0)[0], shape(1)[0]};
    for (int axis = 0; axis < rank(0) - 2; ++axis) {
      const Dim extent = padded(shape(0)[axis + 2], conv.pads_before[axis], conv.pads_after[axis]);
      result.push_back(
          positions(extent, shape(1)[axis + 2], conv.strides[axis], conv.dilations[axis]));
    }
    gives(product_element(), result);
  }

  void operator()(const If& choice) {
    expect(!operands_.empty() && operands_[0].type() == TensorType{boolean, {}},
           "the condition must be a boolean scalar");
    for (const Graph* branch : {choice.then_branch.get(), choice.else_branch.get()}) {
      expect(std::ranges::equal(branch->inputs(), operands_.subspan(1), {}, &Value::type,
                                &Value::type),
             "a region's inputs must have the types of its arguments");
      expect(std::ranges::equal(branch->outputs(), choice.results,
                                [](const Graph::Output& output, const TensorType& result) {
                                  return output.value.element_type() == result.element &&
                                         output.value.shape().size() == result.shape.size();
                                }),
             "the branches must give the same number of results, of the same types and ranks");
    }
    inference.results = choice.results;
  }

  void operator()(const Loop& loop) {
    const Graph& body = *loop.body;
    expect(
        loop.carried_count >= 0 && loop.scanned_count >= 0 &&
            std::ssize(operands_) >= loop.first_operand() + loop.carried_count + loop.scanned_count,
        "some of its operands are missing");
    const std::span<const Value> given = operands_.subspan(loop.first_operand());
    expect(
        body.inputs().size() == given.size() + 1 && body.inputs()[0].type() == TensorType{i64, {}},
        "the body must take an i64 scalar iteration, and then the operands");
    expect(std::ssize(loop.results) >= loop.carried_count &&
               body.outputs().size() == loop.first_output() + loop.results.size(),
           "the body must give the carried values, and then those to collect");
    if (!loop.is_counted) {
      const TensorType flag{boolean, {}};
      expect(operands_[0].type() == TensorType{i64, {}} && operands_[1].type() == flag &&
                 body.outputs()[0].value.type() == flag,
             "it needs an i64 scalar limit and boolean scalar conditions");
      expect(loop.iterations.as_symbol() && loop.scanned_count == 0,
             "its count must be a new symbol, and it cannot scan");
    }
    for (int index = 0; index < std::ssize(given); ++index) {
      const Value input = body.inputs()[index + 1];
      if (index < loop.carried_count) {
        carries(input, given[index].type());
        carries(input, body.outputs()[loop.first_output() + index].value.type());
        continue;
      }
      TensorType type = input.type();
      if (index < loop.carried_count + loop.scanned_count) {
        type.shape.insert(type.shape.begin(), loop.iterations);
      }
      expect(type == given[index].type(), "the body's inputs must suit the operands");
    }
    for (const TensorType& result : loop.results) gives(result.element, result.shape);
  }

  void operator()(const HostCall& call) {
    expect(call.function && *call.function, "it has no function to call");
    for (const TensorType& result : call.results) gives(result.element, result.shape);
  }

  void operator()(const Measure& measure) {
    takes(1);
    expect(element(0) == i64 && product(shape(0)) == measure.symbols.size() &&
               std::ranges::all_of(measure.symbols, &Dim::as_symbol),
           "it needs an i64 operand with one element for each new symbol");
  }

 private:
  ElementType element(int operand) const { return operands_[operand].element_type(); }
  const Shape& shape(int operand) const { return operands_[operand].shape(); }
  int rank(int operand) const { return operands_[operand].rank(); }

  void takes(int count) const {
    if (std::ssize(operands_) != count)
      throw GraphError(fmt::format("it takes {} operands", count));
  }
  void has_axis(int axis) const {
    if (axis < 0 || axis >= rank(0)) throw GraphError(fmt::format("there is no axis {}", axis));
  }
  static void has_entries(int count, const auto&... lists) {
    expect(((std::ssize(lists) == count) && ...), "its attributes need one entry for each axis");
  }
  void reduces(Reduction reduction) const {
    expect(!is_half(element(0)), "f16 and bf16 have no arithmetic; cast the operands to f32");
    expect(accepts(combiner(reduction), element(0)), "booleans cannot be added or multiplied");
  }
  ElementType product_element() const {
    return element(0) == u8 && element(1) == i8 ? i32 : common_element(operands_);
  }

  static ElementType common_element(std::span<const Value> values) {
    for (const Value value : values) {
      expect(value.element_type() == values[0].element_type(),
             "the element types must agree; cast one operand");
    }
    return values[0].element_type();
  }

  void gives(ElementType type, Shape result) {
    if (result.size() > max_rank) {
      throw GraphError(fmt::format("{} axes pass the limit of {}", result.size(), max_rank));
    }
    for (const Dim& size : result) require(0, Relation::at_most, size, "no size may be negative");
    if (is_static(result)) element_count(evaluate(result));
    inference.results.push_back({type, std::move(result)});
  }

  void require(const Dim& left, Relation relation, const Dim& right, std::string_view why) {
    Requirement requirement{left, relation, right, {}};
    const std::optional<bool> verdict = decide(requirement);
    if (verdict == true) return;
    if (verdict == false) {
      throw GraphError(fmt::format("{}, but {} is {} {}", why, left,
                                   relation == Relation::equal ? "not" : "more than", right));
    }
    requirement.context = why;
    inference.requirements.push_back(std::move(requirement));
  }

  /// Assumes that two sizes are equal, and returns the simpler.
  Dim unify(const Dim& left, const Dim& right, std::string_view why) {
    require(left, Relation::equal, right, why);
    return right.atom_count() < left.atom_count() ? right : left;
  }

  void agree(const Shape& left, const Shape& right, std::string_view why) {
    expect(left.size() == right.size(), "{}", why);
    for (const auto& [a, b] : std::views::zip(left, right)) unify(a, b, why);
  }

  Shape broadcast(std::span<const Dim> left, std::span<const Dim> right) {
    Shape result(std::max(left.size(), right.size()), 1);
    for (const std::span<const Dim> side : {left, right}) {
      for (auto&& [to, from] :
           std::views::zip(result | std::views::reverse, side | std::views::reverse)) {
        if (from != 1)
          to = to == 1 ? from : unify(to, from, "the sizes must agree or be a fixed 1");
      }
    }
    return result;
  }

  Dim padded(const Dim& extent, const Dim& before, const Dim& after) {
    for (const Dim& amount : {before, after}) {
      require(0, Relation::at_most, amount, "padding must not be negative");
    }
    return before + extent + after;
  }

  Dim positions(const Dim& extent, const Dim& size, const Dim& stride, const Dim& dilation) {
    for (const Dim& dim : {size, stride, dilation}) {
      require(1, Relation::at_most, dim, "a window's size, stride and dilation must be positive");
    }
    const Dim span = window_span(size, dilation);
    require(span, Relation::at_most, extent, "the window must fit in its padded axis");
    return (extent - span) / stride + 1;
  }

  Shape gathered(int axis) const {
    has_axis(axis);
    expect(is_integer(element(1)), "the indices must be integers");
    Shape result = shape(0);
    result.insert_range(result.erase(result.begin() + axis), shape(1));
    return result;
  }

  /// Checks that a loop's body can take a value of `type` as its `input`.
  static void carries(Value input, const TensorType& type) {
    const auto fits = [&](const Dim& taken, const Dim& size) {
      return taken == size || may_change(input, taken);
    };
    if (input.element_type() == type.element && std::ranges::equal(input.shape(), type.shape, fits))
      return;
    throw GraphError(fmt::format("a value that is carried as {} cannot be {}", input.type(), type));
  }

  std::span<const Value> operands_;
};

}  // namespace

std::optional<bool> decide(const Requirement& requirement) {
  const auto& [left, relation, right, context] = requirement;
  if (left == right) return true;
  if (relation == Relation::at_most && provably_at_most(left, right)) return true;
  if (left.is_static() && right.is_static()) return false;
  if (provably_at_most(right + 1, left)) return false;
  if (relation == Relation::equal && provably_at_most(left + 1, right)) return false;
  return std::nullopt;
}

bool may_change(Value input, const Dim& size) {
  return size.as_symbol() && std::ranges::contains(input.node().binds, *size.as_symbol());
}

Inference infer(const Primitive& primitive, std::span<const Value> operands) {
  ShapeRules rules(operands);
  std::visit(rules, primitive);
  return std::move(rules.inference);
}

}  // namespace tenon
