#include "pattern_instances.hpp"

#include <algorithm>
#include <limits>

#include <tenon/operators.hpp>

namespace tenon::test {
namespace {

using namespace primitive;

constexpr std::array all_types{boolean, i8, i32, i64, u8, u32, u64, f32, f64};

/// A pattern's conditions are opaque, so it draws nodes until one meets them.
class Generator {
 public:
  Generator(Graph& graph, Random& random)
      : graph_(&graph),
        random_(&random),
        type_(random.pick(std::array{f32, f32, f32, f64, i32, i64, u8})),
        rank_(static_cast<int>(random.integer(1, 4))) {}

  /// Empty once the budget is spent.
  Value instance(const Pattern& pattern) {
    while (--budget_ > 0) {
      const Value value = draw(pattern);
      const auto holds = [&](const Pattern::Condition& condition) { return condition(value); };
      if (value && std::ranges::all_of(pattern.conditions, holds)) return value;
    }
    return {};
  }

 private:
  Value draw(const Pattern& pattern) try {
    if (pattern.library_operator == "Softmax") return softmax(input(type_), axis(rank_));
    if (pattern.operation == "constant") return constant();
    const bool is_open = pattern.operation.empty();
    if (is_open && pattern.operands.empty() && (!pattern.joins || random_->chance(0.5))) {
      return leaf();
    }
    std::vector<Value> operands;
    for (const Pattern& operand : pattern.operands) {
      if (operands.emplace_back(instance(operand)) == Value()) return {};
    }
    constexpr std::array common{"add", "matmul", "conv", "reshape", "transpose", "slice"};
    return apply(is_open ? random_->pick(common) : pattern.operation, std::move(operands));
  } catch (const GraphError&) {
    return {};
  }

  Value apply(const std::string& name, std::vector<Value> operands) {
    const bool is_open = operands.empty();
    if (is_open) operands.push_back(leaf());
    const Primitive primitive = primitive_for(name, operands.front());
    const auto* map = std::get_if<Elementwise>(&primitive);
    const bool takes_two =
        name == "matmul" || name == "conv" || (map && arity(map->operation) == 2);
    if (is_open && takes_two) operands.push_back(leaf());
    if (is_open && name == "pad") operands.push_back(graph_->scalar(type_, 0));
    if (map && operands.size() == 2 && random_->chance(0.1)) std::swap(operands[0], operands[1]);
    return graph_->add(primitive, std::move(operands)).result();
  }

  Primitive primitive_for(const std::string& name, Value x) {
    const Reduction reduction = random_->pick(
        std::array{Reduction::sum, Reduction::product, Reduction::minimum, Reduction::maximum});
    Shape shape = x.shape();
    Axes axes = axes_from(x);
    if (name == "reshape") return Reshape{shuffled(shape)};
    if (name == "transpose") return Transpose{shuffled(axes)};
    if (name == "slice") return slice_of(x);
    if (name == "pad") return Pad{amounts(x.rank()), amounts(x.rank())};
    if (name == "concat") return Concat{axis(x.rank())};
    if (name == "scan") return Scan{reduction, axis(x.rank())};
    if (name == "matmul") return MatMul{};
    if (name == "broadcast") {
      for (Dim& size : shape) size = size == 1 && random_->chance(0.5) ? Dim(3) : size;
      return Broadcast{shape};
    }
    if (name == "reduce") {
      std::erase_if(axes, [&](int) { return random_->chance(0.5); });
      return Reduce{reduction, axes};
    }
    if (name == "conv") {
      const int spatial = std::max(x.rank() - 2, 0);
      return Conv{Extents(spatial, random_->integer(1, 2)), Extents(spatial, 1), amounts(spatial),
                  amounts(spatial), random_->chance(0.3) ? 3 : 1};
    }
    auto operation = ScalarOperation::cast;
    for (int number = 1; format_as(operation) != name; ++number) {
      operation = static_cast<ScalarOperation>(number);
    }
    return Elementwise{operation, name == "cast" ? random_->pick(all_types) : f32};
  }

  Slice slice_of(Value x) {
    Slice part{Shape(x.rank(), 0), Shape(x.rank(), 1), x.shape()};
    for (auto&& [start, step, size] : std::views::zip(part.starts, part.steps, part.sizes)) {
      if (random_->chance(0.5)) continue;
      step = random_->pick(std::array{-2, -1, 1, 2});
      start = step.value() < 0 ? size - 1 : Dim(random_->integer(0, 1));
      size = size - random_->integer(0, 1);
    }
    return part;
  }

  Value leaf() {
    switch (random_->integer(0, 7)) {
      case 0: return cast(input(i8), type_);  // Provably finite.
      case 1:
      case 2: return constant();
      case 3: return broadcast(filled({}), to_shape(extents(rank_)));
      default: return input(type_);
    }
  }

  Value input(ElementType type) {
    Shape shape = to_shape(extents(rank_));
    if (shape[0] == 3 && random_->chance(0.3)) shape[0] = "n";
    return graph_->input("x" + std::to_string(graph_->inputs().size()), type, shape);
  }

  Value constant() {
    Extents sizes = extents(random_->chance(0.6) ? rank_ : random_->integer(0, rank_));
    if (random_->chance(0.4)) {
      // As a bias would be, along any axis.
      const int kept = axis(std::ssize(sizes));
      for (int k = 0; k < std::ssize(sizes); ++k) sizes[k] = k == kept ? sizes[k] : 1;
    }
    return filled(sizes);
  }

  Value filled(Extents sizes) {
    using Limits = std::numeric_limits<double>;
    std::vector<double> numbers{1, 2, 4, 8};
    if (is_float(type_)) numbers.append_range(std::array{-2.0, 0.5});
    if (random_->chance(0.2)) numbers.push_back(0);
    if (is_float(type_) && random_->chance(0.15)) {
      numbers.append_range(std::array{Limits::infinity(), Limits::quiet_NaN()});
    }
    if (random_->chance(0.4)) numbers = {static_cast<double>(random_->integer(0, 1))};
    Tensor tensor(type_, std::move(sizes));
    dispatch(type_, [&]<class T>(T) {
      for (T& element : tensor.elements<T>()) element = static_cast<T>(random_->pick(numbers));
    });
    return graph_->constant(tensor);
  }

  Extents extents(std::int64_t rank) {
    Extents sizes(rank);
    for (std::int64_t& size : sizes) size = random_->chance(0.75) ? 3 : 1;
    return sizes;
  }

  Shape amounts(int count) {
    Shape sizes(count);
    for (Dim& size : sizes) size = random_->chance(0.25) ? random_->integer(1, 2) : 0;
    return sizes;
  }

  int axis(std::int64_t rank) {
    return static_cast<int>(random_->integer(0, std::max<std::int64_t>(rank, 1) - 1));
  }

  template <class T>
  std::vector<T> shuffled(std::vector<T> list) {
    for (int k = 1; k < std::ssize(list); ++k) std::swap(list[k], list[axis(k + 1)]);
    return list;
  }

  Graph* graph_;
  Random* random_;
  ElementType type_;
  int rank_;
  int budget_ = 60;
};

}  // namespace

std::optional<Graph> random_instance(const Pattern& pattern, Random& random) {
  Graph graph;
  const Value root = Generator(graph, random).instance(pattern);
  const auto holds = [](const Requirement& requirement) {
    const std::int64_t slack = (requirement.right - requirement.left).evaluate({{"n", 3}});
    return requirement.relation == Requirement::Relation::equal ? slack == 0 : slack >= 0;
  };
  if (!root || !std::ranges::all_of(graph.requirements(), holds)) return std::nullopt;
  graph.output("y", root);
  return graph;
}

}  // namespace tenon::test
