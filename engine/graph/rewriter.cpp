#include <tenon/rewriter.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tenon {

Rewriter::Rewriter(const Graph& source)
    : target_(source.successor()), mapped_(source.value_count()) {}

Graph Rewriter::rewrite(const Graph& source, const Rule& rule) {
  Rewriter rewriter(source);
  Graph& target = rewriter.target_;
  for (const Requirement& requirement : source.requirements()) target.require(requirement);
  for (const Node& node : source.nodes()) {
    const Graph::Scope scope(target, node.origins);
    rule(rewriter, node);
  }
  for (const auto& [name, value] : source.outputs()) target.output(name, rewriter[value]);

  const auto survives = [&](Value& value) {
    value = rewriter.mapped_[value.id()];
    return static_cast<bool>(value);
  };
  for (OperatorRecord record : source.records()) {
    if (survives(record.result) && std::ranges::all_of(record.operands, survives)) {
      target.record(std::move(record));
    }
  }
  return std::move(target);
}

Value Rewriter::operator[](Value old) const {
  const Value value = mapped_[old.id()];
  if (!value) throw InternalError(fmt::format("{} was dropped, but is used", describe(old.node())));
  return value;
}

std::vector<Value> Rewriter::operands(const Node& old) const {
  std::vector<Value> values;
  values.reserve(old.operands.size());
  for (const Value operand : old.operands) values.push_back((*this)[operand]);
  return values;
}

const Node& Rewriter::copy(const Node& old) {
  return copy(old, old.primitive);
}

const Node& Rewriter::copy(const Node& old, Primitive primitive) {
  const Node& node = target_.add(std::move(primitive), operands(old));
  for (const auto& [from, to] : std::views::zip(old.values(), node.values())) replace(from, to);
  return node;
}

void Rewriter::replace(Value old, Value replacement) {
  if (old.type() != replacement.type()) {
    throw InternalError(fmt::format("{} gives {}, but was replaced by a value of {}",
                                    describe(old.node()), old.type(), replacement.type()));
  }
  mapped_[old.id()] = replacement;
}

Graph clone(const Graph& graph) {
  return Rewriter::rewrite(graph,
                           [](Rewriter& rewriter, const Node& node) { rewriter.copy(node); });
}

}  // namespace tenon
