#include <tenon/rewriter.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace tenon {

Rewriter::Rewriter(const Graph& source, const Substitution& sizes)
    : sizes_(&sizes), target_(source.successor()), mapped_(source.value_count()) {}

Graph Rewriter::rewrite(const Graph& source, const Rule& rule, const Changes& changes) {
  Rewriter rewriter(source, changes.sizes);
  Graph& target = rewriter.target_;
  for (const auto& [left, relation, right, context] : source.requirements()) {
    target.require(
        {left.substitute(changes.sizes), relation, right.substitute(changes.sizes), context});
  }
  for (const Node& node : source.nodes()) {
    const Graph::Scope scope(target, node.origins);
    rule(rewriter, node);
  }
  for (const auto& [name, value] : changes.outputs ? *changes.outputs : source.outputs()) {
    target.output(name, rewriter[value]);
  }

  const auto survives = [&](Value& value) {
    value = rewriter.mapped_[value.id()];
    return static_cast<bool>(value);
  };
  for (Graph::Label label : source.labels()) {
    if (survives(label.value)) target.label(std::move(label));
  }
  for (OperatorRecord record : source.records()) {
    if (rewriter.unrecorded_.contains(record.result.id())) continue;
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
  if (!sizes_->empty()) {
    for (Dim* dim : attribute_dims(primitive)) *dim = dim->substitute(*sizes_);
    primitive = with_regions(std::move(primitive), [&](const Graph& region) {
      return clone(region, {.sizes = *sizes_});
    });
  }
  const Node& node = target_.add(std::move(primitive), operands(old));
  for (const auto& [from, to] : std::views::zip(old.values(), node.values())) replace(from, to);
  return node;
}

void Rewriter::replace(Value old, Value replacement) {
  if (sizes_->empty() && old.type() != replacement.type()) {
    throw InternalError(fmt::format("{} gives {}, but was replaced by a value of {}",
                                    describe(old.node()), old.type(), replacement.type()));
  }
  mapped_[old.id()] = replacement;
}

Graph clone(const Graph& graph, const Rewriter::Changes& changes) {
  return Rewriter::rewrite(
      graph, [](Rewriter& rewriter, const Node& node) { rewriter.copy(node); }, changes);
}

Primitive with_regions(Primitive primitive, const std::function<Graph(const Graph&)>& transform) {
  for (std::shared_ptr<const Graph>* region : regions(primitive)) {
    *region = std::make_shared<const Graph>(transform(**region));
  }
  return primitive;
}

std::vector<Value> inline_region(const Graph& region, Graph& graph,
                                 std::span<const Value> arguments) {
  std::vector<Value> copies;  // By the originals' ids.
  const auto copy_of = std::views::transform([&](Value value) { return copies[value.id()]; });
  for (const Requirement& requirement : region.requirements()) graph.require(requirement);
  auto argument = arguments.begin();
  for (const Node& node : region.nodes()) {
    if (node.is<primitive::Input>()) {
      copies.push_back(*argument++);
      continue;
    }
    const Graph::Scope scope(graph, node.origins);
    const auto operands = node.operands | copy_of | std::ranges::to<std::vector>();
    copies.append_range(graph.add(node.primitive, operands).values());
  }
  return region.outputs() | std::views::transform(&Graph::Output::value) | copy_of |
         std::ranges::to<std::vector>();
}

}  // namespace tenon
