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
      if (const GridAxis* cut = find_cut(grid, digit.axis)) {
        cuts_.push_back({cut, digit.stride, size_});
        size_ = size_ * min(cut->axis.extent, cut->axis.tile);
        continue;
      }
      if (const std::optional<Reach>& reach = digit.axis.reach) {
        ring_ = {&digit, reach->pace + reach->overlap(), size_};
        size_ = size_ * ring_->rows;
        continue;
      }
      const Dim below = runs_.empty() ? 1 : runs_.back().stride * runs_.back().extent;
      if (runs_.empty() || below != digit.stride) runs_.push_back({digit.stride, 1, size_, below});
      runs_.back().extent = runs_.back().extent * digit.axis.extent;
      size_ = size_ * digit.axis.extent;
    }
  }

  const Dim& size() const { return size_; }

  /// Rewrites an offset into the array, at a point of the current tile, as one into the tile.
  Dim offset(Dim rest) const {
    Dim result;
    if (ring_) {
      const Dim row = whole_->solve(*ring_->digit, rest);
      rest = rest - row * ring_->digit->stride;
      result = row % ring_->rows * ring_->new_stride;
    }
    rest = rest - whole_->start;
    for (const auto& [cut, stride, new_stride] : cuts_) {
      const Axis& axis = cut->axis;
      rest = rest - axis.variable * stride;
      if (axis.tile > 1)
        result = result + (axis.variable - cut->tile_number * axis.tile) * new_stride;
    }
    for (const auto& [stride, extent, new_stride, below] : runs_ | std::views::reverse) {
      // In two steps, since the algebra sees that `i / n` is 0 but not that `i / (n * m)` is.
      const Dim position = rest / below / (stride / below);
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
  /// The last few rows along a sliding axis.
  struct Ring {
    const DenseAccess::Digit* digit;
    std::int64_t rows;
    Dim new_stride;
  };
  /// Neighbouring axes that are not cut.
  struct Run {
    Dim stride;
    Dim extent;
    Dim new_stride;
    Dim below;  ///< The span of the runs inside this one, which divides its stride.
  };

  const DenseAccess* whole_;
  std::vector<Cut> cuts_;
  std::vector<Run> runs_;
  std::optional<Ring> ring_;
  Dim size_ = 1;
};

/// Shrinks an array to one tile, and gives its new number of elements.
std::optional<Dim> shrink(Kernel& kernel, ArrayId array, std::span<const GridAxis> grid,
                          const Arrays& arrays) {
  Dim elements = product(arrays[arrays.root(array)].type.shape);
  if (grid.empty()) return elements;
  if (arrays[array].part_of) return std::nullopt;
  // Any access that covers the array shows how the shared axes lie in it.
  std::optional<DenseAccess> layout;
  std::vector<std::pair<Dim*, const Guards*>> offsets;
  for (Stage& stage : kernel.stages) {
    const auto note = [&](Dim& offset, const Guards& guards) {
      // A ring's length is its writer's, which comes first.
      const bool may_show = !kernel.slides || offsets.empty();
      offsets.emplace_back(&offset, &guards);
      if (may_show && (!layout || layout->size != elements)) layout = as_dense(stage, offset);
    };
    for (Expression& load : stage.expressions) {
      if (load.array == array) note(load.dim, load.guards);
    }
    for (Store& store : stage.stores) {
      if (store.array == array) note(store.offset, store.guards);
    }
  }
  if (!layout || layout->size != elements) return std::nullopt;
  const TileLayout tile(*layout, grid);
  for (const auto& [offset, guards] : offsets) {
    *offset = where_guards_hold(*guards, *offset, std::bind_front(&TileLayout::offset, &tile));
  }
  return tile.size();
}

/// Whether `store` can go where `operand` is: the stages from this one on read each element of that
/// only where they then write the same element.
bool can_replace(std::span<const Stage> stages, const Stage& stage, const Store& store,
                 ArrayId operand, const Arrays& arrays) {
  const Array& result = arrays[store.array];
  const Axis* rows = stage.sliding_axis();
  const bool in_step = (!rows || rows->reach->overlap() == 0) && !stage.ordered &&
                       !stage.has_many_stores() && !stage.needs_alarm && !result.part_of &&
                       size_of(arrays[operand].type.element) == size_of(result.type.element);
  const auto is_operand = [&](ArrayId array) {
    return array >= 0 && arrays.root(array) == operand;
  };
  return std::ranges::all_of(stages, [&](const Stage& user) {
    return std::ranges::none_of(user.stores, is_operand, &Store::array) &&
           std::ranges::all_of(user.expressions, [&](const Expression& load) {
             return !is_operand(load.array) ||
                    (in_step && &user == &stage && load.dim == store.offset);
           });
  });
}

}  // namespace

Scratch move_to_scratch(Kernel& kernel, std::span<const GridAxis> grid, const Arrays& arrays,
                        const std::function<bool(ArrayId)>& is_private) {
  struct Slot {
    Dim offset;
    Dim bytes;
    ArrayId tenant;
  };
  std::vector<Slot> slots;
  Scratch scratch;
  for (const auto& [number, stage] : std::views::enumerate(kernel.stages)) {
    for (Store& store : stage.stores) {
      const ArrayId root = arrays.root(store.array);
      if (arrays[root].home != Home::arena || !is_private(root) || scratch.offsets.contains(root)) {
        continue;
      }
      const std::optional<Dim> elements =
          shrink(kernel, store.array, stage.is_prologue ? grid.first(0) : grid, arrays);
      if (!elements) continue;

      const Dim bytes = round_up(*elements * size_of(arrays[root].type.element), cache_line);
      // Reusing space keeps the tile in the nearest cache.
      auto slot = std::ranges::find_if(slots, [&](const Slot& old) {
        return old.bytes == bytes && can_replace(std::span(kernel.stages).subspan(number), stage,
                                                 store, old.tenant, arrays);
      });
      if (slot == slots.end()) {
        slot = slots.insert(slot, {scratch.bytes, bytes, root});
        scratch.bytes = scratch.bytes + bytes;
      }
      slot->tenant = root;
      scratch.offsets[root] = slot->offset;
      if (stage.is_prologue || kernel.slides) slots.erase(slot);  // Later tasks need it.
    }
  }
  return scratch;
}

bool may_overwrite(const Kernel& kernel, const Stage& stage, const Store& store, ArrayId operand,
                   const Arrays& arrays) {
  return arrays[operand].bytes() == arrays[store.array].bytes() &&
         can_replace(kernel.stages, stage, store, operand, arrays);
}

}  // namespace tenon::jit
