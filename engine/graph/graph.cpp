#include <tenon/graph.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "shape_rules.hpp"

namespace tenon {

using namespace primitive;

struct Graph::State {
  Graph* owner = nullptr;
  std::deque<Node> nodes;
  std::vector<Value> inputs;
  std::vector<Output> outputs;
  std::vector<Label> labels;
  std::vector<Requirement> requirements;
  std::vector<OperatorRecord> records;
  std::vector<std::string> origins;
  int value_count = 0;

  std::set<std::string> input_names;
  std::set<std::string> output_names;
  std::set<std::string> required;  ///< The requirements as text, to keep each once.
  std::set<std::string> outer_symbols;
  std::set<std::string> own_symbols;
  std::shared_ptr<std::atomic<int>> symbols_made = std::make_shared<std::atomic<int>>(0);
};

namespace {

std::string describe(std::span<const std::string> origins, const Primitive& primitive,
                     std::span<const Value> operands) {
  std::string text(label(primitive));
  if (!operands.empty()) {
    text +=
        fmt::format(" of {}", fmt::join(operands | std::views::transform(&Value::type), " and "));
  }
  return origins.empty() ? text : fmt::format("node '{}' ({})", origins.front(), text);
}

/// Gives an If the shapes that its branches share, and new symbols for the rest.
void complete(If& choice, Graph& graph) {
  const auto is_outer = [&](const std::string& symbol) { return graph.is_bound(symbol); };
  for (const auto& [first, second] :
       std::views::zip(choice.then_branch->outputs(), choice.else_branch->outputs())) {
    TensorType& result = choice.results.emplace_back(first.value.type());
    for (auto&& [size, other] : std::views::zip(result.shape, second.value.shape())) {
      if (size != other || !std::ranges::all_of(size.symbols(), is_outer)) {
        size = graph.new_symbol("if");
      }
    }
  }
}

/// Gives a Loop the shapes of its results, with new symbols for the carried sizes that may change.
void complete(Loop& loop, Graph& graph) {
  const auto inputs = loop.body->inputs() | std::views::drop(1);
  for (const Value input : inputs | std::views::take(std::max(loop.carried_count, 0))) {
    for (Dim& size : loop.results.emplace_back(input.type()).shape) {
      if (may_change(input, size)) size = graph.new_symbol("carried");
    }
  }
  const auto collected = loop.first_output() + std::ssize(loop.results);
  for (const Graph::Output& item : loop.body->outputs() | std::views::drop(collected)) {
    Shape& shape = loop.results.emplace_back(item.value.type()).shape;
    shape.insert(shape.begin(), loop.iterations);
  }
}

/// The symbols that a node would bind, had they no value yet.
std::vector<Dim> bindable(const Node& node) {
  if (const auto* measure = node.as<Measure>()) return measure->symbols;
  std::vector<Dim> symbols;
  std::span<const Node::Result> results;
  if (node.is<Input>() || node.is<If>() || node.is<HostCall>()) results = node.results;
  if (const auto* loop = node.as<Loop>()) {
    results = std::span(node.results).first(loop->carried_count);
    if (!loop->is_counted) symbols.push_back(loop->iterations);
  }
  for (const Node::Result& result : results) {
    symbols.append_range(result.type.shape | std::views::filter(&Dim::as_symbol));
  }
  return symbols;
}

}  // namespace

const Node& Value::node() const {
  if (!node_) throw GraphError("an empty Value was used as an operand");
  return *node_;
}
int Value::id() const {
  return node().first_value_id + index_;
}
Graph& Value::graph() const {
  return **node().owner;
}
const TensorType& Value::type() const {
  return node().results[index_].type;
}
const Tensor* Value::constant() const {
  const auto* constant = node().as<Constant>();
  return constant ? &constant->tensor : nullptr;
}
const std::optional<std::vector<Dim>>& Value::contents() const {
  return node().results[index_].contents;
}

std::vector<Value> Node::values() const {
  std::vector<Value> all;
  all.reserve(results.size());
  for (int index = 0; index < std::ssize(results); ++index) all.push_back(result(index));
  return all;
}

bool Node::has_effects() const {
  if (const auto* call = as<HostCall>()) return call->has_effects;
  return std::ranges::any_of(regions(primitive), [](const Graph* region) {
    return std::ranges::any_of(region->nodes(), &Node::has_effects);
  });
}

std::string describe(const Node& node) {
  return node.origins.empty() ? std::string(label(node.primitive))
                              : fmt::format("node '{}'", node.origins.front());
}

Dim contraction_depth(const Node& node) {
  return node.is<Conv>() ? product(std::span(node.operands[1].shape()).subspan(1))
                         : node.operands[0].shape().back();
}

std::set<std::string> symbols_used(const Node& node) {
  std::set<std::string> symbols;
  const auto add = [&](std::span<const Dim> dims) {
    for (const Dim& dim : dims) symbols.insert_range(dim.symbols());
  };
  add(attribute_dims(node.primitive));
  for (const Value operand : node.operands) add(operand.shape());
  for (const Node::Result& result : node.results) add(result.type.shape);
  for (const Graph* region : regions(node.primitive)) {
    std::set<std::string> own;
    for (const Node& inner : region->nodes()) {
      symbols.merge(symbols_used(inner));
      own.insert_range(inner.binds);
    }
    for (const Requirement& requirement : region->requirements()) {
      add(std::array{requirement.left, requirement.right});
    }
    for (const std::string& symbol : own) symbols.erase(symbol);
  }
  return symbols;
}

Graph::Scope::Scope(Graph& graph, std::vector<std::string> origins)
    : owner_(&graph.state_->owner),
      previous_(std::exchange(graph.state_->origins, std::move(origins))) {}

Graph::Scope::~Scope() {
  (*owner_)->state_->origins = std::move(previous_);
}

Graph::Graph() : state_(std::make_unique<State>()) {
  state_->owner = this;
}

Graph::Graph(Graph&& other) noexcept {
  *this = std::move(other);
}

Graph& Graph::operator=(Graph&& other) noexcept {
  state_ = std::move(other.state_);
  if (state_) state_->owner = this;
  return *this;
}

Graph::~Graph() = default;

Value Graph::input(std::string name, ElementType type, Shape shape,
                   std::optional<Tensor> default_value) {
  return add(Input{std::move(name), {type, std::move(shape)}, std::move(default_value)}, {})
      .result();
}

Value Graph::constant(Tensor tensor) {
  return add(Constant{std::move(tensor)}, {}).result();
}

Value Graph::scalar(ElementType type, double number) {
  return constant(dispatch(type, [&]<class T>(T) {
    if constexpr (std::integral<T>) {
      using Limits = std::numeric_limits<T>;
      const bool in_range = number >= static_cast<double>(Limits::min()) &&
                            number < static_cast<double>(Limits::max()) + 1;
      if (!in_range || static_cast<double>(static_cast<T>(number)) != number) {
        throw GraphError(fmt::format("{} is not a value of {}; cast the tensor", number, type));
      }
    }
    return Tensor::scalar(static_cast<T>(number));
  }));
}

void Graph::output(std::string name, Value value) {
  if (&value.graph() != this) {
    throw GraphError(fmt::format("the output '{}' is a value of another graph", name));
  }
  if (!state_->output_names.insert(name).second) {
    throw GraphError(fmt::format("two outputs are named '{}'", name));
  }
  state_->outputs.push_back({std::move(name), value});
}

void Graph::label(Label label) {
  if (&label.value.graph() != this) {
    throw GraphError(fmt::format("'{}' would name a value of another graph", label.name));
  }
  state_->labels.push_back(std::move(label));
}

Value Graph::find(std::string_view name) const {
  for (const Output& output : state_->outputs) {
    if (output.name == name) return output.value;
  }
  for (const Value input : state_->inputs) {
    if (input.node().as<Input>()->name == name) return input;
  }
  const auto found = std::ranges::find(state_->labels, name, &Label::name);
  if (found != state_->labels.end()) return found->value;
  throw InputError(fmt::format("the graph has no value named '{}'", name));
}

void Graph::keep(const std::string& name) {
  if (!state_->output_names.contains(name)) output(name, find(name));
}

const Node& Graph::add(Primitive primitive, std::vector<Value> operands) {
  Node node{.primitive = std::move(primitive),
            .operands = std::move(operands),
            .origins = state_->origins,
            .position = static_cast<int>(state_->nodes.size()),
            .first_value_id = state_->value_count,
            .owner = &state_->owner};
  const auto context = [&] { return describe(node.origins, node.primitive, node.operands); };
  Inference inference;
  try {
    constexpr int most_nodes = 4'000'000;
    if (node.position == most_nodes) {
      throw GraphError(fmt::format("the graph has more than {} primitives", most_nodes));
    }
    if (std::ranges::any_of(node.operands, [&](Value value) { return &value.graph() != this; })) {
      throw GraphError("an operand belongs to another graph");
    }
    if (std::ranges::contains(regions(std::as_const(node.primitive)), nullptr)) {
      throw GraphError("a region is missing");
    }
    if (auto* choice = std::get_if<If>(&node.primitive); choice && choice->results.empty()) {
      complete(*choice, *this);
    }
    if (auto* loop = std::get_if<Loop>(&node.primitive); loop && loop->results.empty()) {
      complete(*loop, *this);
    }
    inference = infer(node.primitive, node.operands);
  } catch (const Error& error) {
    throw GraphError(fmt::format("{}: {}", context(), error.what()));
  }

  const auto* input = node.as<Input>();
  if (input && !state_->input_names.insert(input->name).second) {
    throw GraphError(fmt::format("two inputs are named '{}'", input->name));
  }
  for (TensorType& type : inference.results) node.results.push_back({std::move(type), {}});
  if (node.results.size() == 1) {
    node.results[0].contents = infer_contents(node.primitive, node.operands, node.results[0].type);
  }
  for (const Dim& symbol : bindable(node)) {
    if (is_bound(*symbol.as_symbol())) continue;
    node.binds.push_back(*symbol.as_symbol());
    state_->own_symbols.insert(node.binds.back());
  }
  for (Requirement& requirement : inference.requirements) {
    requirement.context = fmt::format("{}: {}", context(), requirement.context);
    require(std::move(requirement));
  }
  state_->value_count += static_cast<int>(node.results.size());
  const Node& added = state_->nodes.emplace_back(std::move(node));
  if (input) state_->inputs.push_back(added.result());
  return added;
}

void Graph::require(Requirement requirement) {
  const std::optional<bool> verdict = decide(requirement);
  if (verdict == true) return;
  std::string text = format_as(requirement);
  if (verdict == false) {
    throw GraphError(fmt::format("{}, but {} never holds", requirement.context, text));
  }
  if (state_->required.insert(std::move(text)).second) {
    state_->requirements.push_back(std::move(requirement));
  }
}

void Graph::record(OperatorRecord record) {
  state_->records.push_back(std::move(record));
}

void Graph::add_origins(const Node& node, std::span<const std::string> origins) {
  state_->nodes.at(node.position).origins.append_range(origins);
}

Graph Graph::successor() const {
  Graph graph;
  graph.state_->outer_symbols = state_->outer_symbols;
  graph.state_->symbols_made = state_->symbols_made;
  return graph;
}

Graph Graph::region() const {
  Graph graph = successor();
  graph.state_->outer_symbols.insert_range(state_->own_symbols);
  graph.state_->origins = state_->origins;
  return graph;
}

Dim Graph::new_symbol(std::string_view hint, std::int64_t low, std::int64_t high) {
  std::string name;
  do {
    name = fmt::format("{}#{}", hint, ++*state_->symbols_made);
  } while (is_bound(name));
  return Dim::symbol(std::move(name), low, high);
}

const std::deque<Node>& Graph::nodes() const {
  return state_->nodes;
}
const std::vector<Value>& Graph::inputs() const {
  return state_->inputs;
}
const std::vector<Graph::Output>& Graph::outputs() const {
  return state_->outputs;
}
const std::vector<Graph::Label>& Graph::labels() const {
  return state_->labels;
}
const std::vector<Requirement>& Graph::requirements() const {
  return state_->requirements;
}
const std::vector<OperatorRecord>& Graph::records() const {
  return state_->records;
}
const std::vector<std::string>& Graph::current_origins() const {
  return state_->origins;
}
int Graph::value_count() const {
  return state_->value_count;
}
bool Graph::is_bound(const std::string& symbol) const {
  return state_->own_symbols.contains(symbol) || state_->outer_symbols.contains(symbol);
}

}  // namespace tenon
