#include "codegen/tile_emitter.hpp"

#include <algorithm>

namespace tenon::jit {

using Kind = Expression::Kind;

llvm::AllocaInst* Emission::variable(llvm::Type* type) const {
  return llvm::IRBuilder<>(fault).CreateAlloca(type);
}

llvm::Value* Emission::literal(const Expression& expression) const {
  llvm::Type* type = register_type(builder.getContext(), expression.type);
  return builder.CreateBitCast(builder.getIntN(type->getScalarSizeInBits(), expression.bits), type);
}

TileEmitter::TileEmitter(Emission& emission, const Stage& stage)
    : cursors(stage.axis_count()),
      emission_(&emission),
      stage_(&stage),
      dependence_(stage),
      vector_axis_(stage.vector_axis()) {
  emission.indices.set_lanes(vector_axis_ < 0 ? 1 : stage.axis(vector_axis_).lanes);
}

std::vector<Position> TileEmitter::positions(AxisSet axes) const {
  std::vector<Position> all{Position(cursors.size())};
  const auto expand = [&](int number) {
    if (!has(axes, number)) return;
    std::vector<Position> expanded;
    for (Position position : all) {
      for (position[number] = 0; position[number] < cursors[number].copies; ++position[number]) {
        expanded.push_back(position);
      }
    }
    all = std::move(expanded);
  };
  // The reduced axes go first, so that neighbouring instructions feed different accumulators.
  const int parallel = static_cast<int>(stage_->parallel.size());
  for (int count = 0; count < stage_->axis_count(); ++count) {
    const int number = (count + parallel) % stage_->axis_count();
    if (number != vector_axis_) expand(number);
  }
  expand(vector_axis_);
  return all;
}

TileEmitter::Key TileEmitter::key(int expression, Position position) const {
  for (int number = 0; number < std::ssize(position); ++number) {
    if (!has(dependence_.axes(expression), number)) position[number] = 0;
  }
  return {expression, std::move(position)};
}

const TileEmitter::Known* TileEmitter::find(const Key& key) const {
  for (const auto& scope : scopes_ | std::views::reverse) {
    if (const auto found = scope.find(key); found != scope.end()) return &found->second;
  }
  return nullptr;
}

llvm::Value* TileEmitter::value(int expression, const Position& position) const {
  return find(key(expression, position))->value;
}

bool TileEmitter::is_vector(AxisSet axes) const {
  return has(axes, vector_axis_);
}

void TileEmitter::provide(int expression, const Position& position, llvm::Value* value) {
  if (is_vector(dependence_.axes(expression))) value = emission_->indices.spread(value);
  scopes_.back()[key(expression, position)] = {value, {}};
}

void TileEmitter::scoped(const std::function<void()>& body) {
  scopes_.emplace_back();
  body();
  scopes_.pop_back();
}

Substitution TileEmitter::at(const Position& position, std::span<const int> checks) const {
  Substitution point;
  for (int number = 0; number < stage_->axis_count(); ++number) {
    const Axis& axis = stage_->axis(number);
    const Dim first = cursors[number].start + position[number] * axis.lanes;
    point[axis.name()] = number == vector_axis_ ? first + emission_->indices.lane() : first;
  }
  for (const int check : checks) {
    const Expression& expression = stage_->expressions[check];
    if (expression.kind != Kind::check) continue;
    point[*expression.dim.as_symbol()] = find(key(check, position))->symbol;
  }
  return point;
}

Guards TileEmitter::located(const Guards& guards, AxisSet axes, const Substitution& point) const {
  Guards all = guards;
  std::erase_if(all, [&](const Dim& guard) { return std::ranges::contains(settled, guard); });
  if (is_vector(axes) && cursors[vector_axis_].masked) {
    const Axis& axis = stage_->axis(vector_axis_);
    all.push_back(axis.extent - 1 - axis.variable);
  }
  for (Dim& guard : all) guard = guard.substitute(point);
  return all;
}

std::pair<Guards, Guards> TileEmitter::interior() const {
  Guards guards;
  Guards conditions;
  for (const Expression& load : stage_->expressions) {
    for (const Dim& guard : load.guards) {
      if (load.kind != Kind::load || std::ranges::contains(guards, guard) ||
          !dependence_.checks(guard).empty())
        continue;
      // A guard that is linear is at its lowest in one corner.
      Substitution corner;
      for (int number = 0; number < stage_->axis_count(); ++number) {
        const Axis& axis = stage_->axis(number);
        const std::optional<Dim> slope = guard.slope(axis.variable);
        if (!slope || !slope->is_static()) return {};
        const Cursor& cursor = cursors[number];
        const Dim last = has(stage_->parallel_set(), number)
                             ? min(cursor.start + cursor.copies * axis.lanes, axis.extent) - 1
                             : axis.extent - 1;
        corner[axis.name()] = slope->value() < 0 ? last : cursor.start;
      }
      const Dim lowest = guard.substitute(corner);
      const auto excludes = [&](const Dim& other) { return provably_at_most(lowest + other, -1); };
      if (std::ranges::any_of(conditions, excludes)) return {};  // The parts of a concatenation.
      if (lowest.is_static()) continue;
      guards.push_back(guard);
      require(conditions, lowest);
    }
  }
  return {guards, conditions};
}

Guards TileEmitter::nonzero_conditions(int axis) const {
  Guards conditions;
  for (const Dim& guard : stage_->nonzero_where) {
    const AxisSet axes = dependence_.axes(guard);
    if (axes >> axis == 1 && !is_vector(axes) && positions(axes).size() == 1) {
      conditions.push_back(guard.substitute(at(Position(cursors.size()), {})));
    }
  }
  return conditions;
}

llvm::Value* TileEmitter::live_lanes(const Position& position) {
  return emission_->indices.holds(located({}, ~AxisSet{0}, at(position, {})));
}

void TileEmitter::compute(const std::vector<bool>& needed, std::span<const Position> where) {
  for (int expression = 0; expression < std::ssize(needed); ++expression) {
    if (!needed[expression]) continue;
    std::vector<Position> missing;
    for (const Position& position : where) {
      const Key wanted = key(expression, position);
      if (!find(wanted) && !std::ranges::contains(missing, wanted.second)) {
        missing.push_back(wanted.second);
      }
    }
    if (!missing.empty()) emit(expression, missing);
  }
}

llvm::Value* TileEmitter::operand(int expression, int number, const Position& position) {
  llvm::Value* input = value(stage_->expressions[expression].operands[number], position);
  return is_vector(dependence_.axes(expression)) ? emission_->indices.spread(input) : input;
}

void TileEmitter::emit(int expression, std::span<const Position> where) {
  const Expression& e = stage_->expressions[expression];
  if (e.kind != Kind::apply) {
    for (const Position& position : where) {
      if (e.kind == Kind::check) {
        Known known = emit_check(expression, position);
        scopes_.back()[key(expression, position)] = std::move(known);
      } else if (!find(key(expression, position))) {  // A block load provides several at once.
        provide(expression, position, emit_single(expression, position));
      }
    }
    return;
  }
  std::vector<Batch> operands(e.operands.size());
  for (int number = 0; number < std::ssize(operands); ++number) {
    for (const Position& position : where)
      operands[number].push_back(operand(expression, number, position));
  }
  const ElementType from = stage_->expressions[e.operands.back()].type;
  const Batch results =
      emit_operation(emission_->builder, emission_->target, e.operation, from, e.type, operands);
  for (std::size_t k = 0; k < where.size(); ++k) provide(expression, where[k], results[k]);
}

llvm::Value* TileEmitter::emit_single(int expression, const Position& position) {
  const Expression& e = stage_->expressions[expression];
  llvm::IRBuilder<>& builder = emission_->builder;
  IndexEmitter& indices = emission_->indices;
  const auto input = [&](int number) { return operand(expression, number, position); };
  switch (e.kind) {
    case Kind::literal: return emission_->literal(e);
    case Kind::index: {
      const Dim dim = e.dim.substitute(at(position, dependence_.inputs(expression)));
      if (indices.varying_part(dim) == 0) return indices.scalar(dim);
      llvm::Value* lanes = indices.vector(dim);
      return builder.CreateSExt(lanes, lanes->getType()->getWithNewBitWidth(64));
    }
    case Kind::load: return emit_load(expression, position);
    case Kind::alarm: {
      llvm::Value* value = input(0);
      llvm::Value* raised = builder.CreateFCmpUNO(builder.CreateFSub(value, value), value);
      if (llvm::Value* live = live_lanes(position))
        raised = builder.CreateAnd(indices.spread(raised), indices.spread(live));
      if (raised->getType()->isVectorTy()) raised = builder.CreateOrReduce(raised);
      builder.CreateStore(
          builder.CreateOr(builder.CreateLoad(builder.getInt1Ty(), emission_->alarm), raised),
          emission_->alarm);
      return value;
    }
    case Kind::multiply_add:
      return emit_multiply_add(builder, emission_->target, input(0), input(1), input(2));
    case Kind::choose: {
      llvm::Value* inside =
          indices.holds(located(e.guards, 0, at(position, dependence_.inputs(expression))));
      if (!inside || inside == builder.getFalse()) return input(inside ? 1 : 0);
      return builder.CreateSelect(inside, input(0), input(1));
    }
    default: throw InternalError("a reduction was read before its loops ended");
  }
}

int TileEmitter::block_axis(const Dim& offset, const Guards& guards) const {
  const auto is_indirect = [&](const Dim& dim) { return !dependence_.checks(dim).empty(); };
  if (!is_vector(dependence_.axes(offset)) || is_indirect(offset) ||
      std::ranges::any_of(guards, is_indirect)) {
    return -1;
  }
  for (int number = 0; number < stage_->axis_count(); ++number) {
    const int rows = cursors[number].copies;
    if (number != vector_axis_ && rows > 1 && rows <= emission_->indices.lanes() &&
        offset.slope(stage_->axis(number).variable) == Dim(1)) {
      return number;
    }
  }
  return -1;
}

std::vector<Place> TileEmitter::block_rows(const Place& place, const Position& first,
                                           int row_axis) const {
  const Dim& lane = emission_->indices.lane();
  const Axis& across = stage_->axis(vector_axis_);
  Substitution point = at(first, {});
  const Dim start = point[across.name()] - lane;
  point[stage_->axis(row_axis).name()] = cursors[row_axis].start + lane;
  std::vector<Place> rows;
  for (int row = 0; row < across.lanes; ++row) {
    point[across.name()] = start + row;
    Guards guards = located(place.guards, ~AxisSet{0}, point);
    guards.push_back(cursors[row_axis].copies - 1 - lane);
    rows.push_back({place.array, place.type, place.offset.substitute(point), std::move(guards)});
  }
  return rows;
}

llvm::Value* TileEmitter::emit_load(int expression, const Position& position) {
  const Expression& e = stage_->expressions[expression];
  MemoryEmitter& memory = emission_->memory;
  const Substitution point = at(position, dependence_.inputs(expression));
  const Dim offset = e.dim.substitute(point);
  const int row_axis = memory.loads_directly(offset) ? -1 : block_axis(e.dim, e.guards);
  if (row_axis < 0) {
    return memory.load(
        {e.array, e.type, offset, located(e.guards, dependence_.axes(expression), point)});
  }
  Position other = position;
  other[row_axis] = 0;
  Batch rows;
  for (const Place& row : block_rows({e.array, e.type, e.dim, e.guards}, other, row_axis)) {
    rows.push_back(emission_->indices.spread(memory.load(row)));
  }
  const Batch columns = memory.transposed(std::move(rows));
  for (; other[row_axis] < cursors[row_axis].copies; ++other[row_axis]) {
    provide(expression, other, columns[other[row_axis]]);
  }
  return columns[position[row_axis]];
}

TileEmitter::Known TileEmitter::emit_check(int expression, const Position& position) {
  const Expression& e = stage_->expressions[expression];
  llvm::IRBuilder<>& builder = emission_->builder;
  IndexEmitter& indices = emission_->indices;
  llvm::Value* index = operand(expression, 0, position);
  const bool varies = index->getType()->isVectorTy();
  const bool is_signed = is_signed_integer(stage_->expressions[e.operands[0]].type);
  index = builder.CreateIntCast(index, index->getType()->getWithNewBitWidth(64), is_signed);
  llvm::Value* extent =
      varies ? indices.spread(indices.scalar(e.extent)) : indices.scalar(e.extent);
  if (is_signed) {
    index =
        builder.CreateSelect(builder.CreateIsNeg(index), builder.CreateAdd(index, extent), index);
  }
  llvm::Value* invalid = builder.CreateICmpUGE(index, extent);
  index = builder.CreateSelect(invalid, llvm::Constant::getNullValue(index->getType()), index);

  const Substitution point = at(position, dependence_.inputs(expression));
  if (llvm::Value* live = indices.holds(located(e.guards, dependence_.axes(expression), point))) {
    invalid = builder.CreateAnd(invalid, varies ? indices.spread(live) : live);
  }
  llvm::Value* fault = builder.CreateSelect(
      varies ? builder.CreateOrReduce(invalid) : invalid, builder.getInt32(e.bits + 1),
      builder.CreateLoad(builder.getInt32Ty(), emission_->fault));
  builder.CreateStore(fault, emission_->fault);
  return {index, indices.name(index, e.extent)};
}

bool TileEmitter::stores_in_blocks(const Store& store) const {
  if (block_axis(store.offset, store.guards) < 0) return false;
  const Dim offset = store.offset.substitute(at(Position(cursors.size()), {}));
  return emission_->memory.lane_stride(offset) != 1;
}

void TileEmitter::store(const Store& store, std::span<const Position> where) {
  MemoryEmitter& memory = emission_->memory;
  const ElementType type = stage_->expressions[store.value].type;
  const int row_axis = stores_in_blocks(store) ? block_axis(store.offset, store.guards) : -1;
  // A store in an ordered stage, or of a reduction's lanes, may not vary along the vector axis.
  const AxisSet axes = dependence_.axes(store.offset) | dependence_.axes(store.value);
  for (const Position& position : where) {
    const Substitution point = at(position, dependence_.checks(store.offset));
    const Place place{store.array, type, store.offset.substitute(point),
                      located(store.guards, axes, point)};
    if (row_axis < 0) {
      memory.store(place, value(store.value, position));
      continue;
    }
    if (position[row_axis] > 0) continue;
    Batch values;
    for (Position row = position; row[row_axis] < cursors[row_axis].copies; ++row[row_axis]) {
      values.push_back(emission_->indices.spread(value(store.value, row)));
    }
    constexpr int most_interleaved = 4;
    if (std::ssize(values) <= most_interleaved && store.guards.empty() &&
        memory.lane_stride(place.offset) == std::ssize(values)) {
      memory.store_interleaved(place, values);
      continue;
    }
    values.resize(emission_->indices.lanes(), llvm::Constant::getNullValue(values[0]->getType()));
    values = memory.transposed(std::move(values));
    const std::vector<Place> rows =
        block_rows({store.array, type, store.offset, store.guards}, position, row_axis);
    for (std::size_t row = 0; row < rows.size(); ++row) memory.store(rows[row], values[row]);
  }
}

void TileEmitter::prefetch(bool inner) {
  for (Prefetch hint : stage_->prefetches) {
    if (dependence_.is_inner(hint.offset) != inner) continue;
    const Dim offset = hint.offset;
    for (const Position& position :
         positions(inner ? stage_->reduced_set() : dependence_.axes(offset))) {
      hint.offset = offset.substitute(at(position, {}));
      emission_->memory.prefetch(hint);
    }
  }
}

}  // namespace tenon::jit
