#include "loops/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tenon::jit {

AxisOrder row_major(int rank) {
  AxisOrder order(rank);
  std::ranges::iota(order, 0);
  return order;
}

AxisOrder channels_last(int rank) {
  AxisOrder order = row_major(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Dim dense_offset(const Shape& shape, const AxisOrder& order, const Index& index) {
  Dim offset;
  for (const int axis : order) offset = offset * shape[axis] + index[axis];
  return offset.recombined();
}

ArrayId Arrays::add(TensorType type, Home home, std::optional<AxisOrder> order) {
  if (home != Home::arena) order = row_major(static_cast<int>(type.shape.size()));
  arrays_.push_back({{home, std::move(type)}, std::move(order)});
  return size() - 1;
}

std::vector<ArrayId> Arrays::lineage(ArrayId id) const {
  std::vector<ArrayId> all{id};
  while (const auto& part = arrays_[all.back()].part_of) all.push_back(part->whole);
  return all;
}

Dim Arrays::offset(ArrayId id, Index index) const {
  while (const auto& part = arrays_[id].part_of) {
    index[part->axis] = index[part->axis] + part->start;
    id = part->whole;
  }
  return dense_offset(arrays_[id].type.shape, *arrays_[id].order, index);
}

}  // namespace tenon::jit
