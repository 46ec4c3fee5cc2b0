#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <tenon/primitives.hpp>

namespace tenon {

struct Node;

/// The most elements of an integer tensor whose contents a graph tracks symbolically.
inline constexpr std::int64_t max_tracked_elements = 64;

/// A handle to one result of a node. It is valid while its graph lives, even if that is moved.
class Value {
 public:
  Value() = default;
  Value(const Node& node, int index) : node_(&node), index_(index) {}

  /// False for a default-constructed handle, which stands for an operand left out.
  explicit operator bool() const { return node_ != nullptr; }
  /// Whether these are the same value. `equal` compares elements.
  bool operator==(const Value&) const = default;

  const Node& node() const;
  /// Which of the node's results this is.
  int index() const { return index_; }
  /// Unique in the graph, and below its `value_count`.
  int id() const;
  Graph& graph() const;

  const TensorType& type() const;
  ElementType element_type() const { return type().element; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return static_cast<int>(shape().size()); }

  /// The tensor, if this is a constant.
  const Tensor* constant() const;
  /// The elements of a small integer or boolean tensor, if they follow from shapes and constants.
  const std::optional<std::vector<Dim>>& contents() const;

 private:
  const Node* node_ = nullptr;
  int index_ = 0;
};

struct Node {
  struct Result {
    TensorType type;
    std::optional<std::vector<Dim>> contents;
  };

  Primitive primitive;
  std::vector<Value> operands;
  std::vector<Result> results;
  /// The names of the user's nodes that this one came from.
  std::vector<std::string> origins;
  /// The symbols that get their values when this node runs.
  std::vector<std::string> binds;
  int position = 0;  ///< In the graph's order, which is also the order of effects.
  int first_value_id = 0;
  Graph* const* owner = nullptr;

  Value result(int index = 0) const { return {*this, index}; }
  std::vector<Value> values() const;

  template <class P>
  const P* as() const {
    return std::get_if<P>(&primitive);
  }
  template <class P>
  bool is() const {
    return std::holds_alternative<P>(primitive);
  }
  /// Whether this node, or one in its regions, has effects.
  bool has_effects() const;
};

/// How errors speak of a node: "node 'encoder/Add_3'", or "add" if it has no origin.
std::string describe(const Node& node);

/// Something that a shape rule had to assume. It is checked when its symbols get their values.
struct Requirement {
  enum class Relation : std::uint8_t { equal, at_most };

  Dim left;
  Relation relation;
  Dim right;
  std::string context;  ///< Who needs it, and why.
};

/// As in "n <= 512".
std::string format_as(const Requirement& requirement);

/// Says that some primitives stand for a library operator, such as Softmax.
struct OperatorRecord {
  std::string name;
  std::map<std::string, Tensor> attributes;
  std::vector<Value> operands;
  Value result;
};

/// Primitives in SSA form. Nodes are only ever appended, so their order is a topological one, and
/// each has passed its shape rule. A pass builds a new graph: see Rewriter.
class Graph {
 public:
  struct Output {
    std::string name;
    Value value;
  };

  /// A name for a value inside the graph, such as that of a tensor in its model.
  struct Label {
    std::string name;
    Value value;
    /// For a constant that came from a file: reads it from there again.
    std::function<Tensor()> reload{};
  };

  /// While it lives, new nodes have these origins, and their errors name them.
  class Scope {
   public:
    Scope(Graph& graph, std::vector<std::string> origins);
    Scope(Graph& graph, const char* origin) : Scope(graph, std::vector<std::string>{origin}) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Graph* const* owner_;
    std::vector<std::string> previous_;
  };

  Graph();
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  Value input(std::string name, ElementType type, Shape shape,
              std::optional<Tensor> default_value = {});
  /// The graph shares the tensor's elements, which must not change afterwards.
  Value constant(Tensor tensor);
  /// A scalar of `type`.
  Value scalar(ElementType type, double number);
  void output(std::string name, Value value);

  /// Names a value, so that it can be found. This does not keep it alive.
  void label(Label label);
  /// The input, output or labelled value of this name. Throws InputError if there is none.
  Value find(std::string_view name) const;
  /// Makes the value of this name one more output, so that it survives every pass and can be read
  /// after a run.
  void keep(const std::string& name);

  /// Appends a node. Throws GraphError if the operands do not suit the primitive.
  const Node& add(Primitive primitive, std::vector<Value> operands);

  /// Notes an assumption, unless it is provable. Throws GraphError if it is provably false.
  void require(Requirement requirement);
  void record(OperatorRecord record);
  /// Says that a node also stands for these nodes of the user's.
  void add_origins(const Node& node, std::span<const std::string> origins);

  /// An empty graph for use as a branch or a loop's body. It sees this graph's symbols.
  Graph region() const;
  /// An empty graph that can take this one's place.
  Graph successor() const;
  /// A symbol that is new to this graph, its regions and those around it, for a node to bind.
  Dim new_symbol(std::string_view hint, std::int64_t low = 0,
                 std::int64_t high = max_symbolic_extent);

  const std::deque<Node>& nodes() const;
  const std::vector<Value>& inputs() const;
  const std::vector<Output>& outputs() const;
  const std::vector<Label>& labels() const;
  const std::vector<Requirement>& requirements() const;
  const std::vector<OperatorRecord>& records() const;
  /// The origins that new nodes get.
  const std::vector<std::string>& current_origins() const;
  int value_count() const;
  /// Whether an input or a node so far, here or in a graph around this one, binds the symbol.
  bool is_bound(const std::string& symbol) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// How many products a MatMul or a Conv sums for each element of its result.
Dim contraction_depth(const Node& node);

/// The symbols that `node` reads: in its attributes, its operands' and results' shapes, and its
/// regions.
std::set<std::string> symbols_used(const Node& node);

/// Checks the graph's invariants again from scratch. Throws GraphError for the first one broken.
void verify(const Graph& graph);

/// The graph as text, a node to a line.
std::string format_as(const Graph& graph);

}  // namespace tenon
