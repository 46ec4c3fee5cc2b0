#include "schedule/register_tile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "loops/axes.hpp"
#include "schedule/weights.hpp"

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

struct Access {
  Dim offset;
  AxisSet axes;
  bool is_inner;
  bool is_store;
  bool is_packable;
  AxisSet indirect;  ///< The axes along which it goes through computed indices.
};

/// How many elements fill a vector: floats decide, since the arithmetic is mostly theirs.
int full_lanes(const Stage& stage, const Target& target) {
  std::array<std::int64_t, 2> widest{1, 0};
  for (const Expression& expression : stage.expressions) {
    std::int64_t& size = widest.at(is_float(expression.type) && !is_half(expression.type));
    size = std::max(size, size_of(expression.type));
  }
  return static_cast<int>(target.vector_bytes / (widest[1] > 0 ? widest[1] : widest[0]));
}

class Chooser {
 public:
  Chooser(Stage& stage, const Arrays& arrays, const Target& target, const SharedSteps& steps)
      : stage_(&stage),
        target_(&target),
        steps_(&steps),
        dependence_(stage),
        full_lanes_(full_lanes(stage, target)) {
    const auto add = [&](const Dim& offset, AxisSet axes, bool inner, bool stores, bool packable) {
      AxisSet indirect = 0;
      for (const int check : dependence_.checks(offset)) indirect |= dependence_.axes(check);
      accesses_.push_back({offset, axes, inner, stores, packable, indirect});
    };
    for (int position = 0; position < std::ssize(stage.expressions); ++position) {
      const Expression& expression = stage.expressions[position];
      reductions_ += expression.kind == Kind::reduce;
      work_.at(dependence_.is_inner(position)) += cost(expression);
      if (expression.kind != Kind::load) continue;
      add(expression.dim, dependence_.axes(position), dependence_.is_inner(position), false,
          is_packable(stage, expression, arrays));
    }
    for (const Store& store : stage.stores) {
      add(store.offset, dependence_.axes(store.offset), dependence_.is_inner(store), true, false);
    }
  }

  void choose() {
    choose_vector_axis();
    limit_narrow_lanes();
    if (stage_->needs_alarm) return order_loops();  // Short code matters more than speed there.
    const bool transposes = unroll_for_transposes();
    if (stage_->reduced.empty() || stage_->ordered) {
      if (!transposes) unroll_map();
    } else if (!transposes) {
      unroll_reduction();
    }
    order_loops();
    if (!stage_->ordered) unroll_short_windows();
    limit_sum_lengths();
  }

 private:
  double extent(int number) const { return std::max(1.0, estimate(stage_->axis(number).extent)); }

  int lanes_for(int number) const {
    const Dim& size = stage_->axis(number).extent;
    if (!size.is_static() || size.value() >= full_lanes_) return full_lanes_;
    return static_cast<int>(std::bit_ceil(std::max<std::uint64_t>(size.value(), 2)));
  }

  std::optional<Dim> stride(const Access& access, int number) const {
    if (has(access.indirect, number)) return std::nullopt;
    return lane_stride(access.offset, stage_->axis(number), lanes_for(number));
  }

  /// Another axis along which the access is contiguous, so that a block of it can be transposed.
  int contiguous_axis(const Access& access, int vector) const {
    if (access.indirect != 0 || stage_->ordered) return -1;
    for (int number = 0; number < stage_->axis_count(); ++number) {
      const Axis& axis = stage_->axis(number);
      if (number != vector && !axis.goes_singly() && access.offset.slope(axis.variable) == Dim(1)) {
        return number;
      }
    }
    return -1;
  }

  bool is_shuffled(const Access& access, int vector) const {
    return !access.is_store && access.indirect == 0 && has(access.axes, vector) &&
           repeats_within_vector(access.offset, stage_->axis(vector), lanes_for(vector));
  }

  /// Whether vectors along `vector` can be moved as they lie, or with a shuffle or two.
  bool is_direct(const Access& access, int vector) const {
    if (!has(access.axes, vector) || access.is_packable) return true;
    if (is_shuffled(access, vector)) return true;
    const std::optional<Dim> step = stride(access, vector);
    if (!step || !step->is_static()) return false;
    return access.is_store ? *step == 1 : std::abs(step->value()) <= 4;
  }

  double access_cost(const Access& access, int vector) const {
    const bool amortised =
        stage_->contracts && access.is_inner && has(stage_->parallel_set(), vector);
    if (!has(access.axes, vector)) return amortised ? 0.25 : 0.5;
    if (access.is_packable || stride(access, vector) == Dim(1)) return amortised ? 0.25 : 1;
    if (is_shuffled(access, vector)) return 1;
    if (is_direct(access, vector)) return 1.0 + std::abs(estimate(*stride(access, vector)));
    const double lanes = lanes_for(vector);
    if (const int other = contiguous_axis(access, vector); other >= 0) {
      if (extent(other) <= 4 && stride(access, vector) == stage_->axis(other).extent) return 4;
      return 1 + 3 * lanes / std::min(extent(other), lanes);
    }
    return (access.is_store ? 3 : 2) * lanes;
  }

  double total_cost(int vector) const {
    std::array<double, 2> each{static_cast<double>(work_[0]), static_cast<double>(work_[1])};
    for (const Access& access : accesses_) each.at(access.is_inner) += access_cost(access, vector);
    double outer = std::max(1.0, estimate(points(stage_->parallel)));
    double inner = outer * estimate(points(stage_->reduced));
    if (vector >= 0) {
      const double share = std::ceil(extent(vector) / lanes_for(vector)) / extent(vector);
      inner *= share;
      if (has(stage_->parallel_set(), vector)) {
        outer *= share;
      } else {
        each[0] += 2.0 * reductions_ * std::log2(lanes_for(vector));  // Folding the lanes.
      }
    }
    return outer * each[0] + inner * each[1];
  }

  void choose_vector_axis() {
    // Scalar loads cost about as much as whole vectors do.
    double least = 1.5 * total_cost(-1);
    // A scatter's updates may collide, so they cannot share a vector.
    const bool scatters = stage_->ordered && reductions_ == 0;
    const int count = scatters ? static_cast<int>(stage_->parallel.size()) : stage_->axis_count();
    for (int number = 0; number < count; ++number) {
      // A scan's lanes must be neighbours in its order.
      const bool skips =
          stage_->ordered && has(stage_->reduced_set(), number) && number + 1 < count;
      if (stage_->axis(number).goes_singly() || skips) continue;
      const double candidate = total_cost(number);
      if (candidate <= least) std::tie(least, vector_) = std::pair(candidate, number);
    }
    if (vector_ >= 0) stage_->axis(vector_).lanes = lanes_for(vector_);
  }

  /// Shuffles and gathers take lanes of 32 bits, so more lanes would only lengthen their code. Nor
  /// are more worth widening a tile that other stages share.
  void limit_narrow_lanes() {
    const int words = target_->vector_bytes / 4;
    if (vector_ < 0 || stage_->axis(vector_).lanes <= words) return;
    const auto is_plain = [&](const Access& access) { return is_direct(access, vector_); };
    const auto shared = steps_->find(stage_->axis(vector_).name());
    const bool widens = shared != steps_->end() && shared->second > 1 &&
                        shared->second % stage_->axis(vector_).lanes != 0;
    if (widens || !std::ranges::all_of(accesses_, is_plain))
      stage_->axis(vector_).lanes = full_lanes_ = words;
  }

  bool unroll_for_transposes() {
    bool any = false;
    for (const Access& access : accesses_) {
      if (vector_ < 0 || is_direct(access, vector_)) continue;
      const int other = contiguous_axis(access, vector_);
      if (other < 0 || any) continue;
      Axis& axis = stage_->axis(other);
      const int lanes = lanes_for(vector_);
      axis.unroll =
          axis.extent.is_static() ? std::clamp<std::int64_t>(axis.extent.value(), 1, lanes) : lanes;
      any = true;
    }
    return any;
  }

  /// Whether unrolling keeps the tile of a shared axis, a multiple of all its steps, small.
  bool fits_shared(int number, int unroll) const {
    const Axis& axis = stage_->axis(number);
    const auto found = steps_->find(axis.name());
    if (unroll == 1 || found == steps_->end()) return true;
    const std::int64_t step = std::int64_t{axis.lanes} * unroll;
    const std::int64_t own = stage_->contracts || found->second == 1 ? step : 1;
    return std::lcm(found->second, step) <= std::max({found->second, own, std::int64_t{48}});
  }

  int most_unroll(int number, int limit) const {
    const Axis& axis = stage_->axis(number);
    if (axis.goes_singly()) return 1;
    if (!axis.extent.is_static()) return estimate(axis.extent) <= 1 ? 1 : limit;
    return static_cast<int>(
        std::clamp<std::int64_t>(ceil_divide(axis.extent, axis.lanes).value(), 1, limit));
  }

  /// Keeps about four independent vectors in flight, to hide the latency of long chains.
  void unroll_map() {
    constexpr int long_expression = 200;
    int wanted = stage_->stores.size() >= 4 ? 1 : work_[0] + work_[1] > long_expression ? 2 : 4;
    if (target_->vector_registers < 32 && work_[0] > 16) wanted = (wanted + 1) / 2;
    const auto take = [&](int number) {
      int unroll = most_unroll(number, wanted);
      while (!fits_shared(number, unroll)) --unroll;
      stage_->axis(number).unroll = unroll;
      wanted /= unroll;
    };
    if (vector_ < 0) return;
    if (has(stage_->parallel_set(), vector_)) take(vector_);
    const int last = static_cast<int>(stage_->parallel.size()) - 1;
    int rows = last;
    while (rows >= 0 && (rows == vector_ || stage_->axis(rows).goes_singly())) --rows;
    if (wanted > 1 && rows >= 0 && stage_->axis(rows).extent.is_static()) take(rows);
  }

  /// The cycles of one step of the reduced loops, on `rows` rows of `vectors` vectors.
  double step_cycles(int row_axis, int rows, int vectors) const {
    const auto copies = [&](AxisSet axes) {
      return (has(axes, row_axis) ? rows : 1) * (has(axes, vector_) ? vectors : 1);
    };
    double arithmetic = 0;
    for (int position = 0; position < std::ssize(stage_->expressions); ++position) {
      const Expression& expression = stage_->expressions[position];
      if (!dependence_.is_inner(position)) continue;
      arithmetic +=
          cost(expression) *
          (expression.kind == Kind::reduce ? rows * vectors : copies(dependence_.axes(position)));
    }
    double moves = 0;
    double streamed = 0;
    for (const Access& access : accesses_) {
      if (!access.is_inner) continue;
      moves += copies(access.axes);
      if (has(access.axes, vector_)) streamed += copies(access.axes);
    }
    // Two units for arithmetic and two for loads; a vector in two cycles from the second-level
    // cache; and four cycles from one addition to the next.
    const double floor = stage_->contracts ? 2 * streamed : 4;
    return std::max({arithmetic / 2, moves / 2, floor}) + 0.1 * moves + 0.5;
  }

  /// The cycles for each point of the two axes, with the smaller tiles at their ends counted.
  double tile_cost(int row_axis, int rows, int vectors) const {
    struct Run {
      double count;
      int size;
    };
    const auto runs = [&](int number, int unroll) -> std::array<Run, 2> {
      if (number < 0) return {{{1, 1}, {0, 1}}};
      const Axis& axis = stage_->axis(number);
      if (!axis.extent.is_static()) return {{{1.0 / axis.step() / unroll, unroll}, {0, 1}}};
      const std::int64_t all = ceil_divide(axis.extent, axis.lanes).value();
      const auto rest = static_cast<int>(all % unroll);
      const std::int64_t whole = all / unroll;
      return {{{static_cast<double>(whole) / extent(number), unroll},
               {rest > 0 ? 1 / extent(number) : 0, rest}}};
    };
    double total = 0;
    for (const Run& down : runs(row_axis, rows)) {
      for (const Run& across : runs(vector_, vectors)) {
        total += down.count * across.count * step_cycles(row_axis, down.size, across.size);
      }
    }
    return total;
  }

  bool fits_registers(int rows, int vectors) const {
    const bool splits_bytes =
        !target_->has_byte_products &&
        std::ranges::any_of(stage_->expressions, &Expression::multiplies_bytes);
    const int temporaries = (rows > 1 ? vectors : 0) + (work_[1] > reductions_ ? 4 : 1) +
                            (target_->has_fused_multiply_add ? 0 : 1) +
                            (splits_bytes ? vectors + 3 : 0);
    constexpr int longest_body = 128;
    // With no operand to broadcast, as in a depthwise convolution, a larger tile saves no loads.
    const bool all_vectors = std::ranges::all_of(accesses_, [&](const Access& access) {
      return !access.is_inner || has(access.axes, vector_);
    });
    if (all_vectors && has(stage_->parallel_set(), vector_) && rows * vectors > 8) return false;
    // LLVM spills when every register is spoken for. And after a short sum, a small tile's epilogue
    // overlaps with the next tile's products.
    const bool is_shallow = estimate(points(stage_->reduced)) <= 200;
    if (rows * vectors > (is_shallow ? 21 : 27)) return false;
    return reductions_ * rows * vectors + temporaries <= target_->vector_registers &&
           (stage_->contracts ||
            (rows * vectors <= 12 && rows * vectors * work_[1] <= longest_body));
  }

  /// Searches for the best block of accumulators: some rows of one axis by some vectors.
  void unroll_reduction() {
    double least = tile_cost(-1, 1, 1);
    std::array<int, 3> best{-1, 1, 1};
    const bool fixed_width = vector_ < 0 || stage_->axis(vector_).extent.is_static();
    for (int row_axis = static_cast<int>(stage_->parallel.size()); row_axis >= 0; --row_axis) {
      // The first round has no row axis.
      const int rows_along = row_axis == std::ssize(stage_->parallel) ? -1 : row_axis;
      if (rows_along >= 0 && rows_along == vector_) continue;
      const int most_rows = rows_along < 0 ? 1 : most_unroll(rows_along, row_limit(rows_along));
      for (int rows = rows_along < 0 ? 1 : 2; rows <= most_rows; ++rows) {
        const bool wide = rows == 1 && has(stage_->parallel_set(), vector_) && fixed_width;
        const int most_vectors = vector_ < 0 ? 1 : most_unroll(vector_, wide ? 8 : 4);
        for (int vectors = 1; vectors <= most_vectors; ++vectors) {
          if (!fits_registers(rows, vectors) || (!fixed_width && vectors == 3) ||
              (rows_along >= 0 && !fits_shared(rows_along, rows)) ||
              (vector_ >= 0 && !fits_shared(vector_, vectors))) {
            continue;
          }
          // Rows that gain little only lengthen the code.
          const double candidate = tile_cost(rows_along, rows, vectors) *
                                   row_penalty(rows_along, rows) * imbalance(vectors);
          if (candidate < least * 0.998) {
            least = candidate;
            best = {rows_along, rows, vectors};
          }
        }
      }
    }
    if (best[0] >= 0) stage_->axis(best[0]).unroll = best[1];
    if (vector_ >= 0) stage_->axis(vector_).unroll = best[2];
  }

  /// Rows at distances that are unknown here each take a register for their address.
  int row_limit(int number) const {
    const auto is_fixed = [&](const Access& access) {
      const std::optional<Dim> slope = access.offset.slope(stage_->axis(number).variable);
      return slope && slope->is_static();
    };
    return stage_->axis(number).extent.is_static() && std::ranges::all_of(accesses_, is_fixed) ? 14
                                                                                               : 6;
  }

  /// Where only the vector axis is cut into tasks, wide tiles may leave some threads idle.
  double imbalance(int vectors) const {
    if (!stage_->contracts || vector_ < 0 || steps_->size() != 1) return 1;
    const Axis& axis = stage_->axis(vector_);
    if (!steps_->contains(axis.name()) || !axis.extent.is_static()) return 1;
    const double tasks = extent(vector_) / (axis.lanes * vectors);
    double idle = 0;
    for (const double threads : {2, 4, 8})
      idle += (std::ceil(tasks / threads) * threads / tasks - 1) / threads;
    return 1 + 0.3 * idle;
  }

  double row_penalty(int number, int rows) const {
    if (number < 0) return 1;
    const auto shared = steps_->find(stage_->axis(number).name());
    const bool widens_tile =
        shared != steps_->end() && shared->second > 1 && shared->second % rows != 0;
    if (widens_tile && !stage_->contracts) return 2;
    const auto is_reused = [&](const Access& access) {
      return access.is_inner && !has(access.axes, number);
    };
    const bool few_vectors = vector_ < 0 || extent(vector_) < 4 * lanes_for(vector_);
    if (!std::ranges::any_of(accesses_, is_reused) && !few_vectors) return 1.25;
    // Rows of taps can be skipped only if they lie in the padding for the whole tile.
    const bool forfeits_skips = std::ranges::any_of(stage_->nonzero_where, [&](const Dim& guard) {
      return has(dependence_.axes(guard), number);
    });
    // Of two axes that serve equally, the one whose rows lie closer suits the cache better.
    return (widens_tile ? 1.02 : 1) + (forfeits_skips ? 0.04 : 0) +
           0.001 * std::log2(1 + widest_stride(stage_->axis(number), false));
  }

  /// The stride along `axis` of the access that matters most, among the inner ones or the stores.
  double widest_stride(const Axis& axis, bool inner) const {
    double widest = 0;
    for (const Access& access : accesses_) {
      if (inner ? !access.is_inner || access.is_packable : !access.is_store) continue;
      widest = std::max(widest, first_stride(access.offset, axis.variable));
    }
    return widest;
  }

  void order_loops() {
    const bool shuffles = std::ranges::any_of(
        accesses_, [&](const Access& access) { return is_shuffled(access, vector_); });
    const auto sort = [&](std::vector<Axis>& axes, bool inner) {
      std::map<std::string, double> strides;
      for (const Axis& axis : axes) {
        strides[axis.name()] = inner && axis.lanes > 1 ? -1 : widest_stride(axis, inner);
        // The taps of a window can share a shuffle, but a group's channels cannot.
        if (inner && shuffles && strides[axis.name()] == 1) strides[axis.name()] = HUGE_VAL;
      }
      std::ranges::stable_sort(axes, std::greater(),
                               [&](const Axis& axis) { return strides[axis.name()]; });
    };
    sort(stage_->parallel, false);
    if (!stage_->ordered) sort(stage_->reduced, true);
  }

  /// Writes out the taps of a small window, whose loops would cost as much as their work.
  void unroll_short_windows() {
    std::int64_t size = std::max(work_[1], 1);
    for (int number = 0; number < stage_->axis_count(); ++number)
      size *= stage_->axis(number).unroll;
    for (Axis& axis : stage_->reduced | std::views::reverse) {
      constexpr std::int64_t longest_body = 160;
      if (axis.step() > 1 || !axis.extent.is_static() || axis.extent.value() > 7) return;
      size *= axis.extent.value();
      if (size > longest_body || size == 0) return;
      axis.unroll = static_cast<int>(axis.extent.value());
    }
  }

  /// The error of a sum in f32 grows with its length, so long ones are taken in pieces.
  void limit_sum_lengths() {
    const auto is_narrow_sum = [](const Expression& e) {
      return e.kind == Kind::reduce && e.reduction == Reduction::sum && e.type == f32;
    };
    if (stage_->ordered || std::ranges::none_of(stage_->expressions, is_narrow_sum)) return;
    std::int64_t additions = stage_->contracts ? 8192 : 512;
    for (Axis& axis : stage_->reduced | std::views::reverse) {
      const Dim steps = ceil_divide(axis.extent, axis.lanes);
      if (!steps.is_static() || steps.value() > additions) {
        axis.tile = std::max<std::int64_t>(additions / axis.unroll, 1) * axis.step();
        if (stage_->contracts && !steps.is_static() && rows_times_vectors() > 8) axis.tile = 0;
        return;
      }
      additions /= std::max<std::int64_t>(steps.value(), 1);
    }
  }

  int rows_times_vectors() const {
    int count = 1;
    for (const Axis& axis : stage_->parallel) count *= axis.unroll;
    return count;
  }

  Stage* stage_;
  const Target* target_;
  const SharedSteps* steps_;
  Dependence dependence_;  ///< Valid until the loops are reordered.
  int full_lanes_;
  std::vector<Access> accesses_;
  std::array<int, 2> work_{};  ///< Outside the reduced loops, and inside.
  int reductions_ = 0;
  int vector_ = -1;
};

}  // namespace

void choose_register_tile(Stage& stage, const Arrays& arrays, const Target& target,
                          SharedSteps& steps) {
  Chooser(stage, arrays, target, steps).choose();
  for (const Axis& axis : stage.parallel) {
    if (const auto found = steps.find(axis.name()); found != steps.end()) {
      found->second = std::lcm(found->second, axis.step());
    }
  }
}

}  // namespace tenon::jit
