#include "writable.hpp"

#include <limits>

#include <tenon/operators.hpp>
#include <tenon/rewriter.hpp>

namespace tenon::exporter {
namespace {

using namespace primitive;
using Operation = ScalarOperation;
using Values = std::vector<Value>;

constexpr double infinity = std::numeric_limits<double>::infinity();

// In these two, the rounding of `u` cancels between the two places where it is used.
Value log1p_by_log(Value x) {
  const Value u = x + 1;
  return where(equal(u, 1) | equal(u, infinity), x, log(u) * (x / (u - 1)));
}

Value expm1_by_exp(Value x) {
  const Value u = exp(x);
  return where(equal(u, 1), x, where(abs(x) > 1, u - 1, (u - 1) * (x / log(u))));
}

/// ONNX shifts only unsigned integers, and by less than their width.
Value shifted(Operation operation, Value x, Value count) {
  const ElementType type = x.element_type();
  const std::int64_t bits = 8 * size_of(type);
  const ElementType plain = bits == 8 ? u8 : bits == 16 ? u16 : bits == 32 ? u32 : u64;
  const auto shift = [&](Value operand) {
    const Value by = cast(count, plain);
    const Node& node = x.graph().add(Elementwise{operation}, {cast(operand, plain), by});
    return where(cast(by, f64) < bits, cast(node.result(), type), 0);
  };
  if (operation == Operation::shift_left || type == plain) return shift(x);
  return where(x < 0, ~shift(~x), shift(x));
}

/// One overload for each primitive that needs another spelling. They give an empty Value if not.
class Respelling {
 public:
  explicit Respelling(Values operands) : x_(std::move(operands)) {}

  Value operator()(const Elementwise& map) const {
    const bool on_booleans = x_.back().element_type() == boolean;
    switch (map.operation) {
      case Operation::expm1: return expm1_by_exp(x_[0]);
      case Operation::log1p: return log1p_by_log(x_[0]);
      case Operation::shift_left:
      case Operation::shift_right: return shifted(map.operation, x_[0], x_[1]);
      case Operation::negate:
        return is_unsigned_integer(x_[0].element_type()) ? 0 - x_[0] : Value();
      case Operation::minimum: return on_booleans ? x_[0] & x_[1] : Value();
      case Operation::maximum: return on_booleans ? x_[0] | x_[1] : Value();
      case Operation::less: return on_booleans ? ~x_[0] & x_[1] : Value();
      case Operation::less_equal: return on_booleans ? ~x_[0] | x_[1] : Value();
      default: return {};
    }
  }

  /// ONNX's Slice has ends, not sizes, and so cannot stand still or step back to the start.
  Value operator()(Slice part) const {
    Value x = x_[0];
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (provably_at_most(1, part.steps[axis])) continue;
      const Value places = spaced(part.sizes[axis], std::exchange(part.steps[axis], 1));
      x = pick(x, places + dimension(x.graph(), std::exchange(part.starts[axis], 0)), axis);
    }
    return x.graph().add(part, {x}).result();
  }

  Value operator()(const Window& window) const {
    const Dim span = window_span(window.size, window.dilation);
    const Dim count = (x_[0].shape()[window.axis] - span) / window.stride + 1;
    const Value places =
        unsqueeze(spaced(count, window.stride), {1}) + spaced(window.size, window.dilation);
    return move_axis(pick(x_[0], places, window.axis), window.axis + 1, -1);
  }

  /// ScatterND addresses the first axis.
  Value operator()(const Scatter& how) const {
    Axes order = axes_from(x_[2]);
    const auto first = order.begin() + how.axis;
    std::rotate(order.begin(), first, first + x_[1].rank());
    const Value result = scatter(move_axis(x_[0], how.axis, 0), cast(x_[1], i64),
                                 transpose(x_[2], order), 0, how.reduction);
    return move_axis(result, 0, how.axis);
  }

  Value operator()(const Gather& how) const { return pick(x_[0], cast(x_[1], i64), how.axis); }

  Value operator()(const Scan& how) const {
    if (how.reduction == Reduction::sum) return widened(how);
    const Value items = move_axis(x_[0], how.axis, 0);
    const Value start =
        broadcast(items.graph().constant(identity(how.reduction, items.element_type())),
                  {items.shape().begin() + 1, items.shape().end()});
    const auto step = [&](const LoopState& state) {
      const Elementwise combine{combiner(how.reduction)};
      const Values operands{state.carried[0], state.items[0]};
      Value next = Respelling(operands)(combine);
      if (!next) next = state.graph.add(combine, operands).result();
      return LoopStep{{next}, {next}};
    };
    return move_axis(for_each({items}, {start}, {}, step)[1], 0, how.axis);
  }

  Value operator()(const Reduce& how) const { return widened(how); }
  Value operator()(const MatMul& how) const { return has_one_type() ? widened(how) : Value(); }

  /// ONNX's pads are attributes, and it convolves no integers but bytes into i32.
  Value operator()(const Conv& how) const {
    const bool is_offered = is_float(x_[0].element_type()) || !has_one_type();
    if (is_offered && is_static(how.pads_before) && is_static(how.pads_after)) return {};
    Pad padding{how.pads_before, how.pads_after};
    for (Shape* amounts : {&padding.before, &padding.after})
      amounts->insert(amounts->begin(), 2, 0);
    const Value padded = x_[0].graph().add(padding, {x_[0], Operand(0).like(x_[0])}).result();
    if (!is_offered) return product_of_windows(padded, x_[1], how);
    return conv(padded, x_[1], {}, {how.strides, how.dilations, {}, {}, how.groups});
  }

  Value operator()(const auto&) const { return {}; }

 private:
  bool has_one_type() const { return x_[0].element_type() == x_[1].element_type(); }

  /// ONNX accumulates no integers narrower than 32 bits. Wrapping at the end gives the same.
  Value widened(const Primitive& primitive) const {
    const ElementType type = x_[0].element_type();
    if (!is_integer(type) || size_of(type) >= 4) return {};
    Values wide = x_;
    for (Value& operand : wide) operand = cast(operand, i32);
    return cast(x_[0].graph().add(primitive, wide).result(), type);
  }

  /// An unpadded convolution, with its elements in order but not in shape.
  static Value product_of_windows(Value x, Value weights, const Conv& how) {
    const int rank = x.rank();
    for (int axis = 2; axis < rank; ++axis) {
      x = Respelling({x})(
          Window{axis, weights.shape()[axis], how.strides[axis - 2], how.dilations[axis - 2]});
    }
    Axes order = axes_from(x);
    std::rotate(order.begin() + 2, order.begin() + rank, order.end());
    const Dim depth = product(std::span(weights.shape()).subspan(1));
    const Dim places = product(std::span(x.shape()).subspan(2, rank - 2));
    const Values factors{reshape(weights, {how.groups, weights.shape()[0] / how.groups, depth}),
                         reshape(transpose(x, order), {x.shape()[0], how.groups, depth, places})};
    const Value wide = Respelling(factors)(MatMul{});
    return wide ? wide : matmul(factors[0], factors[1]);
  }

  Value spaced(const Dim& count, const Dim& step) const {
    return iota(x_[0].graph(), count) * dimension(x_[0].graph(), step);
  }

  /// The library's `gather` might turn it into a slice again.
  static Value pick(Value x, Value places, int axis) {
    return x.graph().add(Gather{axis}, {x, places}).result();
  }

  Values x_;
};

}  // namespace

Graph writable(const Graph& graph) {
  return Rewriter::rewrite(graph, [](Rewriter& rewriter, const Node& node) {
    if (const Value other = std::visit(Respelling(rewriter.operands(node)), node.primitive)) {
      return rewriter.replace(node.result(), reshape(other, node.result().shape()));
    }
    rewriter.copy(node, with_regions(node.primitive, writable));
  });
}

}  // namespace tenon::exporter
