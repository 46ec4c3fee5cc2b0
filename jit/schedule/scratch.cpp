#include "schedule/scratch.hpp"

#include <algorithm>

#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

/// The layout of one tile of a dense array.
class TileLayout {
 public:
  TileLayout(const DenseAccess& whole, std::span<const GridAxis> grid) : whole_(&whole) {
    for (const DenseAccess::Digit& digit : whole.digits) {
      const auto cut = std::ranges::find(grid, digit.axis.variable,
                                         [](const GridAxis& each) { return each.axis.variable; });
      if (cut != grid.end()) {
        cuts_.push_back({&*cut, digit.stride, size_});
        size_ = size_ * min(cut->axis.extent, cut->axis.tile);
        continue;
      }
      const bool continues =
          !runs_.empty() && runs_.back().stride * runs_.back().extent == digit.stride;
      if (!continues) runs_.push_back({digit.stride, 1, size_});
      runs_.back().extent = runs_.back().extent * digit.axis.extent;
      size_ = size_ * digit.axis.extent;
    }
  }

  const Dim& size() const { return size_; }

  /// Rewrites an offset into the array, at a point of the current tile, as one into the tile.
  Dim offset(Dim rest) const {
    Dim result;
    rest = rest - whole_->start;
    for (const auto& [cut, stride, new_stride] : cuts_) {
      const Axis& axis = cut->axis;
      rest = rest - axis.variable * stride;
      if (axis.tile > 1)
        result = result + (axis.variable - cut->tile_number * axis.tile) * new_stride;
    }
    for (const auto& [stride, extent, new_stride] : runs_ | std::views::reverse) {
      const Dim position = rest / stride;
      rest = rest - position * stride;
      result = result + position * new_stride;
    }
    return result;
  }

 private:
  struct Cut {
    const GridAxis* axis;
    Dim stride;
    Dim new_stride;
  };
  /// Neighbouring axes that are not cut.
  struct Run {
    Dim stride;
    Dim extent;
    Dim new_stride;
  };

  const DenseAccess* whole_;
  std::vector<Cut> cuts_;
  std::vector<Run> runs_;
  Dim size_ = 1;
};

}  // namespace

Scratch move_to_scratch(Kernel& kernel, std::span<const GridAxis> grid, const Arrays& arrays,
                        const std::function<bool(ArrayId)>& is_private) {
  Scratch scratch;
  for (Stage& stage : kernel.stages) {
    for (Store& store : stage.stores) {
      const ArrayId root = arrays.root(store.array);
      if (arrays[root].home != Home::arena || !is_private(root) || scratch.offsets.contains(root)) {
        continue;
      }
      Dim elements = product(arrays[root].type.shape);
      if (!grid.empty()) {
        const std::optional<DenseAccess> layout = as_dense(stage, store.offset);
        if (!layout || root != store.array) continue;
        const TileLayout tile(*layout, grid);
        elements = tile.size();
        store.offset = tile.offset(store.offset);
        for (Stage& reader : kernel.stages) {
          for (Expression& load : reader.expressions) {
            if (load.array == root) load.dim = tile.offset(load.dim);
          }
        }
      }
      constexpr std::int64_t cache_line = 64;
      scratch.offsets[root] = scratch.bytes;
      scratch.bytes =
          scratch.bytes +
          ceil_divide(elements * size_of(arrays[root].type.element), cache_line) * cache_line;
    }
  }
  return scratch;
}

bool may_overwrite(const Kernel& kernel, const Stage& stage, const Store& store, ArrayId operand,
                   const Arrays& arrays) {
  const Array& result = arrays[store.array];
  if (stage.ordered || result.part_of || arrays[operand].bytes() != result.bytes() ||
      size_of(arrays[operand].type.element) != size_of(result.type.element)) {
    return false;
  }
  return std::ranges::all_of(kernel.stages, [&](const Stage& reader) {
    return std::ranges::all_of(reader.expressions, [&](const Expression& load) {
      if (load.kind != Expression::Kind::load || arrays.root(load.array) != operand) return true;
      return &reader == &stage && load.dim == store.offset;
    });
  });
}

}  // namespace tenon::jit
