#include "builder.hpp"

#include <fmt/format.h>

namespace tenon::exporter {

void describe_tensor(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(static_cast<int>(type_code(tensor.type())));
  proto.mutable_dims()->Assign(tensor.extents().begin(), tensor.extents().end());
}

Builder Builder::nested(onnx::GraphProto& proto) const {
  Builder inner = *this;
  inner.proto_ = &proto;
  proto.set_name(new_name());
  return inner;
}

Name Builder::new_name() const {
  return parts_->prefix + std::to_string(parts_->name_count++);
}

onnx::NodeProto& Builder::add(const std::string& type, const Names& inputs, const Names& outputs,
                              const Attributes& attributes) {
  onnx::NodeProto& node = *proto_->add_node();
  Name name = origin_;
  while (name.empty() || !parts_->node_names.insert(name).second)
    name =
        fmt::format("{}{}{}_{}", origin_, origin_.empty() ? "" : "/", type, parts_->name_count++);
  node.set_name(name);
  node.set_op_type(type);
  node.mutable_input()->Assign(inputs.begin(), inputs.end());
  node.mutable_output()->Assign(outputs.begin(), outputs.end());
  node.mutable_attribute()->Assign(attributes.begin(), attributes.end());
  parts_->operators.insert(type);
  return node;
}

Names Builder::call(const std::string& type, const Names& inputs, std::size_t output_count,
                    const Attributes& attributes) {
  Names outputs(output_count);
  for (Name& output : outputs) output = new_name();
  add(type, inputs, outputs, attributes);
  return outputs;
}

Name Builder::operator()(const std::string& type, const Names& inputs,
                         const Attributes& attributes) {
  return call(type, inputs, 1, attributes)[0];
}

Names Builder::call_host(const std::string& name, const Names& inputs, std::size_t output_count) {
  const Names outputs = call(name, inputs, output_count);
  proto_->mutable_node()->rbegin()->set_domain(host_domain);
  parts_->has_host_calls = true;
  return outputs;
}

Name Builder::constant(const Tensor& tensor) {
  return parts_->constants.emplace_back(new_name(), tensor).first;
}

Name Builder::integers(const Extents& numbers) {
  return constant(Tensor::list(numbers));
}

Name Builder::cast(const Name& x, ElementType type) {
  return (*this)("Cast", {x}, {MakeAttribute("to", type_code(type))});
}

void Builder::find_size(const std::string& symbol, const Name& tensor, std::int64_t axis) {
  axes_.try_emplace(symbol, tensor, axis);
}

Name Builder::sizes(std::span<const Dim> dims) {
  if (is_static(dims)) return integers(evaluate(dims));
  Names parts;
  for (const Dim& dim : dims) parts.push_back(vector_of(dim));
  return parts.size() == 1 ? parts[0]
                           : (*this)("Concat", parts, {MakeAttribute("axis", std::int64_t{0})});
}

Name Builder::size(const Dim& dim) {
  if (dim.is_static()) return constant(Tensor::scalar(dim.value()));
  return (*this)("Squeeze", {vector_of(dim), integers({0})});
}

Name Builder::vector_of(const Dim& dim) {
  if (const auto found = computed_.find(dim); found != computed_.end()) return found->second;
  if (const Dim::Atom* atom = dim.as_atom()) return computed_[dim] = vector_of(*atom);
  Name total = dim.constant_term() != 0 || dim.is_static() ? integers({dim.constant_term()}) : "";
  for (const Dim::Term& term : dim.terms()) {
    Name product = term.coefficient != 1 ? integers({term.coefficient}) : "";
    for (const auto& factor : term.factors) {
      const Name next = vector_of(Dim(Dim::Term{1, {factor}}));
      product = product.empty() ? next : (*this)("Mul", {product, next});
    }
    total = total.empty() ? product : (*this)("Add", {total, product});
  }
  return computed_[dim] = total;
}

Name Builder::vector_of(const Dim::Atom& atom) {
  using enum Dim::Atom::Kind;
  Builder& emit = *this;
  if (atom.kind == symbol) {
    if (known_.contains(atom.name)) return known_.at(atom.name);
    const auto& [tensor, axis] = axes_.at(atom.name);
    return emit("Shape", {tensor}, {MakeAttribute("start", axis), MakeAttribute("end", axis + 1)});
  }
  const Name left = vector_of(atom.left);
  if (atom.kind == minimum || atom.kind == maximum)
    return emit(atom.kind == minimum ? "Min" : "Max", {left, vector_of(atom.right)});

  // A size's quotient rounds down, and is 0 for a divisor of 0. Div does neither.
  const Name divisor = vector_of(max(atom.right, 1));
  const bool may_be_zero = !provably_at_most(1, atom.right);
  const bool may_be_negative = !provably_at_most(0, atom.left);
  if (atom.kind == remainder && !may_be_zero) return emit("Mod", {left, divisor});
  const Name whole = may_be_negative ? emit("Sub", {left, emit("Mod", {left, divisor})}) : left;
  Name result = emit("Div", {whole, divisor});
  if (may_be_zero) result = emit("Mul", {result, vector_of(min(atom.right, 1))});
  return atom.kind == quotient ? result : emit("Sub", {left, emit("Mul", {result, divisor})});
}

}  // namespace tenon::exporter
