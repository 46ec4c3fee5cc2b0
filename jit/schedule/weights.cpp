#include "schedule/weights.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <tenon/internal/pages.hpp>

namespace tenon::jit {
namespace {

Tensor elements_of(const Array& array) {
  return array.derive ? array.derive() : array.constant;
}

/// Whether a constant that is read as it stands, such as an embedding table, can stay where it is.
/// A small one is better off on the huge pages of the rest, and a borrowed one may not last.
bool can_share(const Array& array) {
  constexpr std::int64_t large = 4 << 20;
  return array.constant.byte_size() >= large && !array.constant.is_borrowed() &&
         starts_pages(array.constant.data());
}

/// A walk through a constant: loops, outermost first, around one run of lanes.
struct Walk {
  std::int64_t start = 0;
  Extents extents;
  Extents strides;
  std::size_t panel_loop = 0;  ///< The loop that moves from one run of lanes to the next.
  std::int64_t width = 0;
  std::int64_t lane_stride = 0;
  std::int64_t lane_count = 0;  ///< In all the panels. The last is filled up with zeros.
};

/// Copies `count` runs of lanes that start `stride` apart.
template <class T>
void copy_runs(const Walk& walk, const T* source, std::int64_t count, std::int64_t stride,
               std::int64_t lanes, T* target) {
  const std::int64_t width = walk.width;
  if (lanes < width) std::fill_n(target, count * width, T{});
  if (walk.lane_stride == 1) {
    constexpr std::int64_t ahead = 8;  // Runs lie too far apart for the hardware to follow.
    for (std::int64_t run = 0; run < count; ++run) {
      const T* later = source + std::min(run + ahead, count - 1) * stride;
      for (std::int64_t lane = 0; lane < lanes; lane += cache_line / sizeof(T))
        __builtin_prefetch(later + lane);
      std::copy_n(source + run * stride, lanes, target + run * width);
    }
    return;
  }
  // A transposition. Each lane has cache lines of its own, which are used up before moving on.
  constexpr std::int64_t band = 64;
  for (std::int64_t first = 0; first < count; first += band) {
    const std::int64_t end = std::min(first + band, count);
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      const T* from = source + lane * walk.lane_stride;
      for (std::int64_t run = first; run < end; ++run)
        target[run * width + lane] = from[run * stride];
    }
  }
}

template <class T>
void copy_walk(const Walk& walk, std::size_t loop, const T* source, std::int64_t lanes,
               T*& target) {
  if (loop > walk.panel_loop && loop + 1 >= walk.extents.size()) {
    const bool has_loop = loop < walk.extents.size();
    const std::int64_t count = has_loop ? walk.extents[loop] : 1;
    copy_runs(walk, source, count, has_loop ? walk.strides[loop] : 0, lanes, target);
    target += count * walk.width;
    return;
  }
  for (std::int64_t step = 0; step < walk.extents[loop]; ++step) {
    if (loop == walk.panel_loop) lanes = std::min(walk.width, walk.lane_count - step * walk.width);
    copy_walk(walk, loop + 1, source + step * walk.strides[loop], lanes, target);
  }
}

/// Has the passes over one panel fetch the next between them, evenly, so that no pass waits for
/// memory. `step` counts the runs of lanes within a panel, of which there are `steps`.
void prefetch_next_panel(Stage& stage, const Expression& load, const Dim& panel_start,
                         const Dim& step, std::int64_t steps, std::int64_t width) {
  const auto moves_panel_in_task = [&](const Axis& axis) {
    return load.dim.depends_on(axis.variable) &&
           !provably_at_most(axis.tile > 0 ? Dim(axis.tile) : axis.extent, axis.step());
  };
  const bool leaves_panel_in_task = std::ranges::any_of(stage.parallel, moves_panel_in_task);
  Dim pass;
  Dim passes = 1;

  for (const Axis& axis : stage.parallel) {
    if (load.dim.depends_on(axis.variable) || axis.reach) continue;
    const bool is_cut = leaves_panel_in_task && axis.tile > 0;
    const Dim count = ceil_divide(is_cut ? Dim(axis.tile) : axis.extent, axis.unroll);
    pass = pass * count + (is_cut ? axis.variable % axis.tile : axis.variable) / axis.unroll;
    passes = passes * count;
  }
  if (passes == 1) return;  // One pass is a plain stream, which the hardware follows by itself.
  const std::int64_t line = cache_line / size_of(load.type);
  const Dim advance = ceil_divide(width, passes);
  const Dim first = panel_start + steps * width + (pass * steps + step) * advance;
  const std::int64_t hints = ceil_divide(advance.is_static() ? advance : width / 2, line).value();
  for (std::int64_t hint = 0; hint < hints; ++hint) {
    const Dim ahead = advance.is_static() ? hint * line : advance * hint / hints;
    stage.prefetches.push_back({load.array, load.type, first + ahead});
  }
}

}  // namespace

bool is_packable(const Stage& stage, const Expression& load, const Arrays& arrays) {
  const Array& array = arrays[load.array];
  if (array.home != Home::constant || !load.guards.empty() || load.type != array.type.element)
    return false;
  Dim rest = load.dim;
  double count = 1;
  for (int number = 0; number < stage.axis_count(); ++number) {
    const Axis& axis = stage.axis(number);
    const std::optional<Dim> slope = load.dim.slope(axis.variable);
    if (slope == Dim(0)) continue;
    if (!slope || !slope->is_static() || !axis.extent.is_static()) return false;
    rest = rest - *slope * axis.variable;
    count *= estimate(axis.extent);
  }
  return rest.is_static() && count > 0 && count <= estimate(product(array.type.shape));
}

void Weights::pack(Stage& stage) {
  if (stage.vector_axis() < 0) return;
  const Axis vector = stage.axis(stage.vector_axis());
  const Dependence dependence(stage);
  for (Expression& load : stage.expressions) {
    if (load.kind != Expression::Kind::load || !is_packable(stage, load, *arrays_)) continue;
    const std::int64_t lane_stride = load.dim.slope(vector.variable)->value();

    const bool in_panels =
        dependence.is_inner(load.dim) && stage.vector_axis() < std::ssize(stage.parallel);
    if (lane_stride == 0 || (lane_stride == 1 && !in_panels)) continue;

    Walk walk{.start = load.dim.constant_term(),
              .width = vector.step(),
              .lane_stride = lane_stride,
              .lane_count = vector.extent.value()};
    const auto add_loops = [&](std::span<const Axis> axes) {
      Dim position;
      for (const Axis& axis : axes) {
        if (axis.lanes > 1 || !load.dim.depends_on(axis.variable)) continue;
        walk.extents.push_back(axis.extent.value());
        walk.strides.push_back(load.dim.slope(axis.variable)->value());
        position = position * axis.extent + axis.variable;
      }
      return position;
    };
    // The loops go in the order in which they run: those over tasks, then those within one.
    std::vector<Axis> axes = stage.parallel;
    const auto within_task = std::ranges::stable_partition(
        axes, [&](const Axis& axis) { return axis.tile > 0 || vector.tile == 0; });
    const Dim outer = add_loops({axes.begin(), within_task.begin()});
    const Dim panels = ceil_divide(walk.lane_count, walk.width);
    walk.panel_loop = walk.extents.size();
    walk.extents.push_back(panels.value());
    walk.strides.push_back(walk.width * lane_stride);
    const Dim inner = add_loops(within_task);
    const std::int64_t blocks = element_count(std::span(walk.extents).subspan(walk.panel_loop + 1));
    const std::size_t first_reduced = walk.extents.size();
    const Dim step = add_loops(stage.reduced);
    const std::int64_t steps = element_count(std::span(walk.extents).subspan(first_reduced));
    const std::int64_t size = element_count(walk.extents) * walk.width;

    const std::string key =
        fmt::format("{} {} {} {} {} {} {} {}", load.array, walk.start, walk.extents, walk.strides,
                    walk.panel_loop, walk.width, lane_stride, walk.lane_count);

    load.array =
        add(key, {load.type, {size}}, [array = (*arrays_)[load.array], walk](std::byte* memory) {
          const Tensor source = elements_of(array);
          dispatch(source.type(), [&]<class T>(T) {
            T* target = reinterpret_cast<T*>(memory);
            copy_walk(walk, 0, source.elements<T>().data() + walk.start, 0, target);
          });
        });
    const Dim panel_start =
        ((outer * panels + vector.variable / walk.width) * blocks + inner) * steps * walk.width;
    load.dim = panel_start + step * walk.width + vector.variable % walk.width;

    constexpr std::int64_t streamed_bytes = 128 << 10;
    if (stage.contracts && in_panels && size * size_of(load.type) > streamed_bytes) {
      prefetch_next_panel(stage, load, panel_start, step, steps, walk.width);
    }
  }
}

ArrayId Weights::add(const std::string& key, TensorType type, Writer writer) {
  const auto [entry, is_new] = by_key_.try_emplace(key);
  if (is_new) {
    entry->second = arrays_->add(std::move(type), Home::constant);
    writers_[entry->second] = std::move(writer);
  }
  return entry->second;
}

std::vector<std::function<void()>> Weights::place(const std::vector<bool>& used) {
  std::map<ArrayId, std::int64_t> offsets;
  std::int64_t total = 0;
  for (ArrayId id = 0; id < arrays_->size(); ++id) {
    Array& array = (*arrays_)[id];
    if (array.home != Home::constant) continue;
    if (used[id] && can_share(array)) continue;
    if (used[id] && array.bytes() != 0) {
      offsets[id] = total;
      total += round_up(array.bytes(), cache_line).value();
      writers_.try_emplace(id, [array](std::byte* memory) {
        const Tensor source = elements_of(array);
        std::copy_n(source.data(), source.byte_size(), memory);
      });
    }
    array.constant = {};
    array.derive = {};
  }
  const std::shared_ptr<std::byte> block = allocate_pages(total);
  std::vector<std::function<void()>> jobs;
  for (const auto& [id, offset] : offsets) {
    Array& array = (*arrays_)[id];
    const std::shared_ptr<std::byte> memory(block, block.get() + offset);
    array.constant = Tensor(array.type.element, evaluate(array.type.shape), memory);
    jobs.emplace_back([writer = std::move(writers_[id]), memory] { writer(memory.get()); });
  }
  return jobs;
}

}  // namespace tenon::jit
