#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "fusion/storage_plan.hpp"
#include "loops/stage.hpp"

namespace tenon::jit {

/// Where the values of a graph stand while it is lowered.
struct Placement {
  StoragePlan plan;
  Arrays arrays;
  std::vector<ArrayId> array_of;  ///< By value; -1 until it has been stored.
};

/// Writes one stage. Values that are not stored become its expressions, and movement primitives
/// become index arithmetic. Expressions are named by their positions.
class StageBuilder {
 public:
  explicit StageBuilder(Placement& placement) : placement_(&placement) {}

  Stage& stage() { return stage_; }

  /// Adds a loop for each size other than 1, and gives the index that they run through.
  Index parallel(const Shape& shape) { return add_axes(stage_.parallel, shape); }
  Index reduced(const Shape& shape) { return add_axes(stage_.reduced, shape); }

  /// An element of `value`. The index must be in range wherever the guards hold.
  int read(Value value, Index index, const Guards& guards = {});
  /// The same for a value that is stretched to a shape of the index's rank.
  int read_stretched(Value value, const Index& index, const Guards& guards = {});
  /// The same with the value surrounded by `padding`, an expression.
  int read_padded(Value value, Index index, const Shape& before, int padding,
                  const Guards& guards = {});

  /// Says what `read` is to give for an element.
  void assume(Value value, Index index, const Guards& guards, int expression);

  int literal(const Tensor& scalar);
  int load(ArrayId array, const Index& index, const Guards& guards = {});
  int apply(ScalarOperation operation, std::vector<int> operands, ElementType result);
  int reduce(Reduction reduction, std::vector<int> operands);
  /// Reduces `value`'s elements, fusing a product into the sum where that is allowed.
  int reduce(Reduction reduction, Value value, const Index& index);
  /// The index into the data of a Gather or Scatter node, for an index into what it gathers. Adds
  /// to `guards` what must hold for it to be in range.
  Index gathered(const Node& node, int axis, const Index& index, Guards& guards);

  /// Gives the array a layout like that of what the stage reads, if it has none, and stores to it.
  void store(ArrayId array, const Index& index, int value, const Guards& guards = {});

  /// Notes that the stage computes `node`.
  void credit(const Node& node);
  Stage finish() &&;

 private:
  struct KeyLess {
    using Key = std::pair<int, std::vector<Dim>>;
    bool operator()(const Key& left, const Key& right) const;
  };

  /// Sets the index to 0 along axes of size 1, and gives the element's key.
  static KeyLess::Key normalise(Value value, Index& index, const Guards& guards);
  static Index add_axes(std::vector<Axis>& axes, const Shape& shape);
  int compute(const Node& node, const Index& index, const Guards& guards);
  int elementwise(const Node& node, const Index& index, const Guards& guards);
  int concatenated(const Node& node, const Index& index, const Guards& guards);
  int short_reduction(const Node& node, Index index, const Guards& guards);
  int dimensions(const Node& node, const Index& index);
  int choose(Guards conditions, int inside, int outside);
  std::vector<int> factors(Value product, const Index& index, const Guards& guards);
  AxisOrder natural_order(const Index& index) const;

  Placement* placement_;
  Stage stage_;
  std::map<KeyLess::Key, int, KeyLess> known_;
  std::set<int> credited_;  ///< Positions of nodes.
  const Graph* graph_ = nullptr;
};

}  // namespace tenon::jit
