#include "primitives.hpp"

#include <array>
#include <utility>

namespace tenon::exporter {
namespace {

using namespace primitive;

std::string operator_for(ScalarOperation operation, ElementType type) {
  static const std::map<std::string_view, std::string> names{
      {"select", "Where"}, {"negate", "Neg"},
      {"absolute", "Abs"}, {"subtract", "Sub"},
      {"multiply", "Mul"}, {"divide", "Div"},
      {"power", "Pow"},    {"minimum", "Min"},
      {"maximum", "Max"},  {"less_equal", "LessOrEqual"}};
  std::string_view own = format_as(operation);
  if (names.contains(own)) return names.at(own);
  // The rest differ only in their capital.
  const bool is_logic = own.starts_with("bit_");
  if (is_logic) own.remove_prefix(4);
  const std::string name = static_cast<char>(own[0] - 'a' + 'A') + std::string(own.substr(1));
  return is_logic && type != boolean ? "Bitwise" + name : name;
}

Extents joined(Extents first, const Extents& second) {
  first.append_range(second);
  return first;
}

/// One overload for each primitive.
class NodeWriter {
 public:
  NodeWriter(Builder& builder, const Node& node, Names operands)
      : emit_(builder), node_(node), x_(std::move(operands)) {}

  Names operator()(const Constant& constant) const { return {emit_.constant(constant.tensor)}; }
  Names operator()(const Iota& iota) const {
    return {emit_("Range", {emit_.size(0), emit_.size(iota.length), emit_.size(1)})};
  }
  Names operator()(const Dimensions& dimensions) const {
    return {reshaped(emit_.sizes(dimensions.values), shape())};
  }

  Names operator()(const Elementwise& map) const {
    using enum ScalarOperation;
    if (map.operation == cast) return {emit_.cast(x_[0], map.target)};
    if (map.operation == remainder) return {emit_("Mod", x_, {MakeAttribute("fmod", one)})};
    if (map.operation == shift_left || map.operation == shift_right) {
      const std::string direction = map.operation == shift_left ? "LEFT" : "RIGHT";
      return {emit_("BitShift", x_, {MakeAttribute("direction", direction)})};
    }
    const ElementType type = node_.result().element_type();
    // Of the integers, ONNX takes only these two as a base. Wrapping at the end gives the same.
    if (map.operation == power && is_integer(type) && type != i32 && type != i64)
      return {emit_.cast(emit_("Pow", {emit_.cast(x_[0], i64), x_[1]}), type)};
    return {emit_(operator_for(map.operation, type), x_)};
  }

  Names operator()(const Reshape&) const { return {reshaped(x_[0], shape())}; }
  Names operator()(const Transpose& how) const {
    if (how.permutation.empty()) return x_;
    return {
        emit_("Transpose", x_, {MakeAttribute("perm", Extents(std::from_range, how.permutation))})};
  }
  Names operator()(const Broadcast&) const {
    return {emit_("Expand", {x_[0], emit_.sizes(shape())})};
  }

  Names operator()(const Slice& how) const {
    Shape starts, ends, axes, steps;
    for (int axis = 0; axis < std::ssize(how.sizes); ++axis) {
      if (how.sizes[axis] == node_.operands[0].shape()[axis] && how.steps[axis] == 1) continue;
      axes.emplace_back(axis);
      starts.push_back(how.starts[axis]);
      steps.push_back(how.steps[axis]);
      ends.push_back(starts.back() + how.sizes[axis] * steps.back());
    }
    if (axes.empty()) return x_;
    return {emit_("Slice", {x_[0], emit_.sizes(starts), emit_.sizes(ends), emit_.sizes(axes),
                            emit_.sizes(steps)})};
  }

  Names operator()(const Pad& how) const {
    Shape amounts = how.before;
    amounts.append_range(how.after);
    return {amounts.empty() ? x_[0] : emit_("Pad", {x_[0], emit_.sizes(amounts), x_[1]})};
  }
  Names operator()(const Concat& how) const { return {emit_("Concat", x_, along(how.axis))}; }
  Names operator()(const Gather& how) const { return {emit_("Gather", x_, along(how.axis))}; }

  Names operator()(const Scatter& how) const {
    constexpr std::array names{"add", "mul", "min", "max"};
    const std::string mode = how.reduction ? names.at(std::to_underlying(*how.reduction)) : "none";
    const Name coordinates = emit_("Unsqueeze", {x_[1], emit_.integers({-1})});
    return {emit_("ScatterND", {x_[0], coordinates, x_[2]}, {MakeAttribute("reduction", mode)})};
  }

  Names operator()(const Reduce& how) const {
    constexpr std::array names{"ReduceSum", "ReduceProd", "ReduceMin", "ReduceMax"};
    if (how.axes.empty()) return x_;
    return {emit_(names.at(std::to_underlying(how.reduction)),
                  {x_[0], emit_.integers({std::from_range, how.axes})})};
  }
  Names operator()(const Scan& how) const {
    return {emit_("CumSum", {x_[0], emit_.size(how.axis)})};
  }

  Names operator()(const MatMul&) const {
    return {emit_(is_of_bytes() ? "MatMulInteger" : "MatMul", x_)};
  }
  Names operator()(const Conv& how) const {
    return {
        emit_(is_of_bytes() ? "ConvInteger" : "Conv", x_,
              {MakeAttribute("strides", how.strides), MakeAttribute("dilations", how.dilations),
               MakeAttribute("pads", joined(evaluate(how.pads_before), evaluate(how.pads_after))),
               MakeAttribute("group", how.groups)})};
  }

  Names operator()(const If& choice) const {
    const auto branch = [&](const char* name, const Graph& graph) {
      onnx::GraphProto proto;
      Builder inner = emit_.nested(proto);
      give(inner, graph, {x_.begin() + 1, x_.end()});
      return MakeAttribute(name, proto);
    };
    return emit_.call(
        "If", {x_[0]}, node_.results.size(),
        {branch("then_branch", *choice.then_branch), branch("else_branch", *choice.else_branch)});
  }

  Names operator()(const Loop& loop) const {
    const auto carried = x_.begin() + loop.first_operand();
    Names operands = loop.is_counted ? Names{emit_.size(loop.iterations), ""} : Names();
    operands.insert(operands.end(), x_.begin(), carried + loop.carried_count);
    Names results = emit_.call("Loop", operands, node_.results.size(),
                               {MakeAttribute("body", body_of(loop, {carried, x_.end()}))});
    for (int k = loop.carried_count; k < std::ssize(results); ++k) {
      if (!loop.is_counted) emit_.find_size(*loop.iterations.as_symbol(), results[k], 0);
      // With no iterations, other runtimes know nothing of the items' symbolic sizes.
      results[k] = reshaped(results[k], node_.result(k).shape());
    }
    return results;
  }

  Names operator()(const HostCall&) const { return write_host_call(emit_, node_, x_); }

  Names operator()(const Measure& measure) const {
    const Name all = reshaped(x_[0], {measure.symbols.size()});
    for (const auto& [k, symbol] : std::views::enumerate(measure.symbols))
      emit_.define_size(*symbol.as_symbol(), emit_("Gather", {all, emit_.integers({k})}));
    return {};
  }

  /// Inputs have their names already, and windows have become gathers.
  Names operator()(const auto&) const {
    throw InternalError(describe(node_) + " cannot be written");
  }

 private:
  static constexpr std::int64_t one = 1;

  static Attributes along(std::int64_t axis) { return {MakeAttribute("axis", axis)}; }
  const Shape& shape() const { return node_.result().shape(); }
  bool is_of_bytes() const {
    return node_.operands[0].element_type() != node_.result().element_type();
  }

  Name reshaped(const Name& x, const Shape& sizes) const {
    return emit_("Reshape", {x, emit_.sizes(sizes)}, {MakeAttribute("allowzero", one)});
  }

  static void give(Builder& inner, const Name& value, const TensorType& type) {
    declare(*inner.proto().add_output(), inner("Identity", {value}), type);
  }

  static void give(Builder& inner, const Graph& graph, const Names& inputs) {
    const Names results = write_nodes(inner, graph, inputs);
    for (const auto& [name, output] : std::views::zip(results, graph.outputs()))
      give(inner, name, output.value.type());
  }

  /// `inputs` are the loop's carried values, sequences and arguments.
  onnx::GraphProto body_of(const Loop& loop, Names inputs) const {
    onnx::GraphProto proto;
    Builder inner = emit_.nested(proto);
    const auto take = [&](const TensorType& type) {
      const Name name = inner.new_name();
      declare(*proto.add_input(), name, type);
      return name;
    };
    inputs.insert(inputs.begin(), take({i64}));
    const Name proceeds = take({boolean});
    for (int k = 1; k <= loop.carried_count + loop.scanned_count; ++k) {
      inputs[k] = k <= loop.carried_count ? take(loop.body->inputs()[k].type())
                                          : inner("Gather", {inputs[k], inputs[0]});
    }
    if (loop.is_counted) give(inner, proceeds, {boolean});
    give(inner, *loop.body, inputs);
    return proto;
  }

  Builder& emit_;
  const Node& node_;
  Names x_;
};

}  // namespace

Names write_nodes(Builder& emit, const Graph& graph, const Names& inputs) {
  Names names(graph.value_count());
  const auto define = [&](Value value, const Name& name) {
    names[value.id()] = name;
    for (const auto& [axis, size] : std::views::enumerate(value.shape())) {
      if (size.as_symbol() && std::ranges::contains(value.node().binds, *size.as_symbol()))
        emit.find_size(*size.as_symbol(), name, axis);
    }
  };
  for (const auto& [input, name] : std::views::zip(graph.inputs(), inputs)) define(input, name);
  for (const Node& node : graph.nodes()) {
    if (node.is<Input>()) continue;
    emit.set_origin(node.origins.empty() ? "" : node.origins.front());
    Names operands;
    for (const Value operand : node.operands) operands.push_back(names[operand.id()]);
    const Names results = std::visit(NodeWriter(emit, node, std::move(operands)), node.primitive);
    for (const auto& [value, name] : std::views::zip(node.values(), results)) define(value, name);
  }
  emit.set_origin("");
  Names outputs;
  for (const Graph::Output& output : graph.outputs()) outputs.push_back(names[output.value.id()]);
  return outputs;
}

void declare(onnx::ValueInfoProto& proto, const Name& name, const TensorType& type,
             bool names_symbols) {
  proto.set_name(name);
  onnx::TypeProto::Tensor& tensor = *proto.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(type_code(type.element)));
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const Dim& size : type.shape) {
    onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
    if (size.is_static()) dim.set_dim_value(size.value());
    if (size.as_symbol() && names_symbols) dim.set_dim_param(*size.as_symbol());
  }
}

}  // namespace tenon::exporter
