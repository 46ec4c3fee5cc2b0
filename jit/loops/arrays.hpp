#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <tenon/graph.hpp>
#include <tenon/runtime/buffer.hpp>

namespace tenon::jit {

using ArrayId = int;
using Home = runtime::Buffer::Home;

/// One expression for each axis of a tensor.
using Index = std::vector<Dim>;

/// A tensor's axes, from the outermost in memory to the innermost.
using AxisOrder = std::vector<int>;

AxisOrder row_major(int rank);
/// For `[batch, channels, spatial...]`.
AxisOrder channels_last(int rank);

/// The position of `index` in a dense tensor with this layout.
Dim dense_offset(const Shape& shape, const AxisOrder& order, const Index& index);

/// A tensor that is stored. Its number is also that of its runtime buffer.
struct Array : runtime::Buffer {
  /// The place of an operand inside its concatenation.
  struct Part {
    ArrayId whole;
    int axis;
    Dim start;
  };

  /// Left open until the first stage that writes the array says what suits it.
  std::optional<AxisOrder> order;
  std::optional<Part> part_of;
  /// For a constant that is derived from others: computes it, once it is packed.
  std::function<Tensor()> derive;
  /// The id of the value of the graph that it holds in the end, or -1 if it holds none.
  int value = -1;
};

/// All the arrays of one block.
class Arrays {
 public:
  ArrayId add(TensorType type, Home home = Home::arena, std::optional<AxisOrder> order = {});

  Array& operator[](ArrayId id) { return arrays_[id]; }
  const Array& operator[](ArrayId id) const { return arrays_[id]; }
  int size() const { return static_cast<int>(arrays_.size()); }

  /// The array itself, then each concatenation that it lies in.
  std::vector<ArrayId> lineage(ArrayId id) const;
  /// The array that owns the memory.
  ArrayId root(ArrayId id) const { return lineage(id).back(); }
  /// The position of an element, counted from the start of the root.
  Dim offset(ArrayId id, Index index) const;

 private:
  std::vector<Array> arrays_;
};

}  // namespace tenon::jit
