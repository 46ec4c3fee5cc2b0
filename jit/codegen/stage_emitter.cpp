#include "codegen/stage_emitter.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>

namespace tenon::jit {
namespace {

using Kind = Expression::Kind;

/// The expressions, stores and checks that belong inside the reduced loops, or after them.
struct Phase {
  std::vector<const Store*> stores;
  std::vector<bool> needed;
};

/// The running results of one reduction at one position of the register tile.
struct Accumulator {
  std::vector<llvm::AllocaInst*> ways;  ///< Independent, so that each waits less for the last.
  llvm::AllocaInst* total = nullptr;    ///< In f64, if a long sum is taken in pieces.
};

class StageEmitter {
 public:
  StageEmitter(Emission& emission, const Stage& stage, std::span<const GridAxis> grid)
      : emission_(&emission),
        builder_(&emission.builder),
        stage_(&stage),
        grid_(grid),
        tile_(emission, stage) {
    const Dependence& dependence = tile_.dependence();
    std::array<std::vector<int>, 2> roots;
    for (const Store& store : stage.stores) {
      const bool inner = dependence.is_inner(store);
      (inner ? inner_ : outer_).stores.push_back(&store);
      roots.at(inner).push_back(store.value);
    }
    for (int position = 0; position < std::ssize(stage.expressions); ++position) {
      const Expression& expression = stage.expressions[position];
      if (expression.kind == Kind::reduce) {
        reductions_.push_back(position);
        (stage.ordered ? scanned_ : roots[1]).append_range(expression.operands);
      } else if (expression.has_effect()) {
        roots.at(stage.ordered || dependence.is_inner(position)).push_back(position);
      }
    }
    outer_.needed = dependence.needed_by(roots[0], false);
    inner_.needed = dependence.needed_by(roots[1], false);
  }

  void emit() { parallel_loops(0); }

 private:
  int parallel_count() const { return static_cast<int>(stage_->parallel.size()); }

  bool streams_weights() const {
    return std::ranges::any_of(stage_->prefetches, [&](const Prefetch& hint) {
      return emission_->memory.is_constant(hint.array);
    });
  }

  /// Emits what depends only on the first `bound` axes, ahead of the loops that do not change it.
  void hoist(int bound, const Phase& phase) {
    if (stage_->ordered) return;
    const Dependence& dependence = tile_.dependence();
    const AxisSet axes = (AxisSet{1} << bound) - 1;
    std::vector<bool> ready = phase.needed;
    for (int position = 0; position < std::ssize(ready); ++position) {
      if ((dependence.axes(position) & ~axes) != 0 || dependence.follows_reduction(position)) {
        ready[position] = false;
      }
    }
    tile_.compute(ready, tile_.positions(axes));
  }

  /// Emits `body` for each iteration along an axis: whole register tiles, then smaller ones for
  /// what is left. If the axis is cut into tiles, it covers only the one with this `number`.
  void iterate(int level, int unroll, const Dim& number, const std::function<void()>& body) {
    const Axis& axis = stage_->axis(level);
    IndexEmitter& indices = emission_->indices;
    const auto visit = [&](const Dim& start, int copies, bool masked) {
      tile_.cursors[level] = {start, copies, masked};
      tile_.scoped(body);
      tile_.cursors[level] = {};
    };
    if (const std::optional<Reach>& reach = axis.reach) {
      const Dim first_new = grid_.back().tile_number * reach->pace + reach->ahead;
      return indices.loop(max(first_new - emission_->starts_afresh * reach->overlap(), 0),
                          min(first_new + reach->pace, axis.extent), 1, axis.extent,
                          [&](const Dim& row) { visit(row, 1, false); });
    }
    const int step = axis.lanes * unroll;
    const Dim whole = axis.extent / step;
    const std::int64_t per_tile = axis.tile / step;
    indices.loop(number * per_tile, axis.tile > 0 ? min((number + 1) * per_tile, whole) : whole, 1,
                 whole, [&](const Dim& counter) { visit(counter * step, unroll, false); });

    const Dim rest = axis.extent % step;
    if (rest == 0) return;
    const Guards in_last_tile =
        axis.tile > 0 ? Guards{(number + 1) * axis.tile - axis.extent} : Guards{};
    indices.when(in_last_tile, [&] {
      if (rest.is_static()) {
        return visit(whole * step, static_cast<int>(ceil_divide(rest, axis.lanes).value()),
                     rest % axis.lanes != 0);
      }
      if (axis.lanes > 1) {
        const Dim vectors = ceil_divide(axis.extent, axis.lanes);
        return indices.loop(whole * unroll, vectors, 1, vectors,
                            [&](const Dim& counter) { visit(counter * axis.lanes, 1, true); });
      }
      // Single rows would waste most of a contraction's loads. One pass serves best where weights
      // stream from memory, but elsewhere halving its way down takes less code.
      Dim start = whole * step;
      const bool in_tiles = stage_->contracts && level < parallel_count();
      if (in_tiles && streams_weights()) {
        for (int rows = 1; rows < unroll; ++rows)
          indices.when(Guards{rest - rows, rows - rest}, [&] { visit(start, rows, false); });
        return;
      }
      for (int rows = in_tiles ? std::bit_floor(static_cast<unsigned>(unroll) - 1) : 1; rows > 0;
           rows /= 2) {
        const Dim end = axis.extent - rows + 1;
        indices.loop(start, end, rows, end,
                     [&](const Dim& counter) { visit(counter, rows, false); });
        start = start + (axis.extent - start) / rows * rows;
      }
    });
  }

  void parallel_loops(int level) {
    if (level == parallel_count()) return interior_or_border();
    // A contraction has no registers to hold anything across its tiles.
    if (!stage_->contracts) {
      hoist(level, inner_);
      hoist(level, outer_);
    }
    const Axis& axis = stage_->axis(level);
    const GridAxis* cut = find_cut(grid_, axis);
    iterate(level, axis.unroll, cut ? cut->tile_number : Dim(0),
            [&] { parallel_loops(level + 1); });
  }

  /// Most tiles of a padded window lie clear of the border, and get a copy of the code with no
  /// masks.
  void interior_or_border() {
    const bool is_long_map = stage_->reduced.empty() && stage_->expressions.size() > 4;
    if (is_long_map || stage_->needs_alarm || stage_->ordered) return point();
    auto [guards, conditions] = tile_.interior();
    llvm::Value* is_interior = emission_->indices.holds(conditions);
    if (!is_interior) return point();
    emission_->indices.when(builder_->CreateNot(is_interior),
                            [&] { tile_.scoped([&] { point(); }); });
    tile_.settled = std::move(guards);
    emission_->indices.when(is_interior, [&] { tile_.scoped([&] { point(); }); });
    tile_.settled.clear();
  }

  /// Emits all that happens at one register tile of the parallel axes.
  void point() {
    if (!reductions_.empty() || !stage_->reduced.empty() || stage_->ordered) {
      tile_.prefetch(false);
      start_reductions();
      reduced_loops(parallel_count());
      if (!stage_->ordered) finish_reductions();
    }
    run(outer_, tile_.positions(stage_->parallel_set()), [](std::span<const Position>) {});
  }

  /// Computes and stores a phase a few positions at a time: enough to hide latency, and few enough
  /// to stay in registers. `consume` is called on each group.
  void run(const Phase& phase, const std::vector<Position>& where,
           const std::function<void(std::span<const Position>)>& consume) {
    const int vector = tile_.vector_axis();
    const int across = vector < 0 ? 1 : tile_.cursors[vector].copies;
    const std::size_t size = across >= 3 ? std::min(across, 6) : 4;
    for (std::size_t first = 0; first < where.size(); first += size) {
      const auto group = std::span(where).subspan(first, std::min(size, where.size() - first));
      if (&phase == &inner_ && stage_->ordered) scan(group);
      // All loads come before any store, so that a result can overwrite its operand. But many
      // values cannot all wait in registers.
      if (!stage_->has_many_stores()) tile_.compute(phase.needed, group);
      for (const Store* store : phase.stores) {
        if (stage_->has_many_stores())
          tile_.compute(tile_.dependence().needed_by({&store->value, 1}, false), group);
        if (!tile_.stores_in_blocks(*store)) tile_.store(*store, group);
      }
      tile_.compute(phase.needed, group);
      consume(group);
    }
    for (const Store* store : phase.stores) {
      if (tile_.stores_in_blocks(*store)) tile_.store(*store, where);
    }
  }

  void reduced_loops(int level) {
    if (level == stage_->axis_count()) {
      tile_.prefetch(true);
      return run(inner_, tile_.positions(~AxisSet{0}), [&](std::span<const Position> group) {
        if (!stage_->ordered) accumulate(group);
      });
    }
    hoist(level, inner_);
    const Axis& axis = stage_->axis(level);
    const int unroll =
        level == stage_->axis_count() - 1 ? std::max(axis.unroll, ways_) : axis.unroll;
    const auto pieces = [&](const Dim& number) {
      iterate(level, unroll, number, [&] {
        emission_->indices.when(tile_.nonzero_conditions(level), [&] { reduced_loops(level + 1); });
      });
    };
    if (axis.tile == 0) return pieces(0);
    const Dim count = ceil_divide(axis.extent, axis.tile);
    emission_->indices.loop(0, count, 1, count, [&](const Dim& number) {
      pieces(number);
      move_to_totals();
    });
  }

  // Reductions.

  bool folds_lanes() const { return tile_.vector_axis() >= parallel_count(); }

  llvm::Type* accumulator_type(ElementType type) const {
    llvm::Type* element = register_type(builder_->getContext(), type);
    const int lanes = emission_->indices.lanes();
    return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
  }

  llvm::Value* widened(llvm::Value* value) const {
    return tile_.vector_axis() < 0 ? value : emission_->indices.spread(value);
  }

  llvm::Value* neutral(const Expression& reduction) const {
    return widened(
        emission_->literal(Expression::literal(identity(reduction.reduction, reduction.type))));
  }

  llvm::Value* apply(ScalarOperation operation, ElementType type, llvm::Value* left,
                     llvm::Value* right) const {
    const std::array operands{Batch{left}, Batch{right}};
    return emit_operation(*builder_, emission_->target, operation, type, type, operands)[0];
  }

  llvm::Value* read(llvm::AllocaInst* variable) const {
    return builder_->CreateLoad(variable->getAllocatedType(), variable);
  }

  void start_reductions() {
    const std::vector<Position> where = tile_.positions(stage_->parallel_set());
    // Two units with a latency of four need eight chains. A small tile makes up for it with more
    // ways.
    const int chains = static_cast<int>(where.size() * reductions_.size());
    ways_ = 1;
    if (!stage_->ordered && !stage_->reduced.empty()) {
      const Axis& last = stage_->reduced.back();
      const bool may_unroll =
          last.step() == 1 && last.tile % 4 == 0 && (stage_->contracts || chains < 4);
      ways_ = std::clamp(static_cast<int>(std::bit_floor(8U / std::max(chains, 1))), 1,
                         may_unroll ? 4 : std::min(last.unroll, 4));
    }
    const bool in_pieces = std::ranges::any_of(stage_->reduced, &Axis::tile);
    accumulators_.clear();
    for (const int position : reductions_) {
      const Expression& reduction = stage_->expressions[position];
      for (const Position& place : where) {
        Accumulator& accumulator = accumulators_[{position, place}];
        for (int way = 0; way < ways_; ++way) {
          accumulator.ways.push_back(emission_->variable(accumulator_type(reduction.type)));
          builder_->CreateStore(neutral(reduction), accumulator.ways.back());
        }
        if (in_pieces && reduction.reduction == Reduction::sum && reduction.type == f32) {
          accumulator.total = emission_->variable(accumulator_type(f64));
          builder_->CreateStore(llvm::Constant::getNullValue(accumulator_type(f64)),
                                accumulator.total);
        }
      }
    }
  }

  llvm::Value* accumulate(int expression, const Position& position) {
    const Expression& reduction = stage_->expressions[expression];
    Position place = position;
    std::fill(place.begin() + parallel_count(), place.end(), 0);
    const int way = stage_->reduced.empty() ? 0 : position.back() % ways_;
    llvm::AllocaInst* variable = accumulators_.at({expression, place}).ways[way];
    llvm::Value* before = read(variable);
    const auto input = [&](int number) {
      return widened(tile_.value(reduction.operands[number], position));
    };
    llvm::Value* live = folds_lanes() ? tile_.live_lanes(position) : nullptr;
    if (stage_->ordered && folds_lanes()) {
      // The lanes past the end of one row must not reach the carry into the next.
      return scan_lanes(
          reduction, live ? builder_->CreateSelect(live, input(0), neutral(reduction)) : input(0),
          variable);
    }
    llvm::Value* after = nullptr;
    if (reduction.multiplies_bytes) {
      after = emit_byte_products(*builder_, emission_->target, input(0), input(1), before);
    } else if (reduction.operands.size() == 2 && is_float(reduction.type)) {
      after = emit_multiply_add(*builder_, emission_->target, input(0), input(1), before);
    } else {
      llvm::Value* term =
          reduction.operands.size() == 1
              ? input(0)
              : apply(ScalarOperation::multiply, reduction.type, input(0), input(1));
      after = apply(combiner(reduction.reduction), reduction.type, before, term);
    }
    if (live) after = builder_->CreateSelect(live, after, before);
    builder_->CreateStore(after, variable);
    return after;
  }

  void accumulate(std::span<const Position> group) {
    for (const int expression : reductions_) {
      for (const Position& position : group) accumulate(expression, position);
    }
  }

  /// The running results within a vector, by doubling steps, on top of what `carry` holds.
  llvm::Value* scan_lanes(const Expression& reduction, llvm::Value* value,
                          llvm::AllocaInst* carry) {
    const auto combine = [&](llvm::Value* left, llvm::Value* right) {
      return apply(combiner(reduction.reduction), reduction.type, left, right);
    };
    const int lanes = emission_->indices.lanes();
    // Shifting in +0 would become an expand instruction, which on AMD waits for its old result.
    llvm::Value* filler = neutral(reduction);
    if (reduction.reduction == Reduction::sum && is_float(reduction.type))
      filler = builder_->CreateFNeg(filler);
    for (int shift = 1; shift < lanes; shift *= 2) {
      const auto shifted = llvm::createSequentialMask(lanes - shift, lanes, 0);
      value = combine(shuffle(*builder_, filler, value, shifted), value);
    }
    llvm::Value* before = read(carry);
    llvm::Value* total = builder_->CreateShuffleVector(value, std::vector(lanes, lanes - 1));
    builder_->CreateStore(combine(before, total), carry);
    return combine(before, value);
  }

  /// In an ordered stage, a reduction's value is its running result.
  void scan(std::span<const Position> group) {
    tile_.compute(tile_.dependence().needed_by(scanned_, false), group);
    for (const int expression : reductions_) {
      for (const Position& position : group) {
        provide(expression, position, accumulate(expression, position));
      }
    }
  }

  llvm::Value* join_ways(const Expression& reduction, const Accumulator& accumulator) const {
    Batch values;
    for (llvm::AllocaInst* way : accumulator.ways) values.push_back(read(way));
    for (std::size_t next = 0; next + 1 < values.size(); next += 2) {
      values.push_back(
          apply(combiner(reduction.reduction), reduction.type, values[next], values[next + 1]));
    }
    return values.back();
  }

  void move_to_totals() {
    for (const auto& [key, accumulator] : accumulators_) {
      if (!accumulator.total) continue;
      const Expression& reduction = stage_->expressions[key.first];
      llvm::Value* piece =
          builder_->CreateFPExt(join_ways(reduction, accumulator), accumulator_type(f64));
      builder_->CreateStore(builder_->CreateFAdd(read(accumulator.total), piece),
                            accumulator.total);
      for (llvm::AllocaInst* way : accumulator.ways) builder_->CreateStore(neutral(reduction), way);
    }
  }

  llvm::Value* fold_lanes(const Expression& reduction, llvm::Value* value) const {
    const auto combine = [&](llvm::Value* left, llvm::Value* right) {
      return apply(combiner(reduction.reduction), reduction.type, left, right);
    };
    for (unsigned half = emission_->indices.lanes() / 2; half > 1; half /= 2) {
      value =
          combine(builder_->CreateShuffleVector(value, llvm::createSequentialMask(0, half, 0)),
                  builder_->CreateShuffleVector(value, llvm::createSequentialMask(half, half, 0)));
    }
    return combine(builder_->CreateExtractElement(value, std::uint64_t{0}),
                   builder_->CreateExtractElement(value, 1));
  }

  void finish_reductions() {
    for (const auto& [key, accumulator] : accumulators_) {
      const auto& [expression, position] = key;
      const Expression& reduction = stage_->expressions[expression];
      llvm::Value* result = accumulator.total ? builder_->CreateFPTrunc(read(accumulator.total),
                                                                        accumulator_type(f32))
                                              : join_ways(reduction, accumulator);
      provide(expression, position, folds_lanes() ? fold_lanes(reduction, result) : result);
    }
  }

  /// A reduction that does not vary along the vector axis is a scalar, the same in every lane.
  void provide(int expression, const Position& position, llvm::Value* value) {
    const int vector = tile_.vector_axis();
    if (value->getType()->isVectorTy() && !has(tile_.dependence().axes(expression), vector)) {
      value = builder_->CreateExtractElement(value, std::uint64_t{0});
    }
    tile_.provide(expression, position, value);
  }

  Emission* emission_;
  llvm::IRBuilder<>* builder_;
  const Stage* stage_;
  std::span<const GridAxis> grid_;
  TileEmitter tile_;
  Phase inner_;
  Phase outer_;
  std::vector<int> reductions_;
  std::vector<int> scanned_;  ///< The operands of an ordered stage's reductions.
  std::map<std::pair<int, Position>, Accumulator> accumulators_;
  int ways_ = 1;
};

}  // namespace

void emit_stage(Emission& emission, const Stage& stage, std::span<const GridAxis> grid) {
  StageEmitter(emission, stage, grid).emit();
}

}  // namespace tenon::jit
