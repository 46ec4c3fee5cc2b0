#pragma once

#include <map>
#include <span>
#include <vector>

#include "codegen/memory_emitter.hpp"

namespace tenon::jit {

/// What all the stages of one function share while it is emitted.
struct Emission {
  llvm::IRBuilder<>& builder;
  const Target& target;
  IndexEmitter& indices;
  MemoryEmitter& memory;
  llvm::AllocaInst* fault;
  llvm::AllocaInst* alarm;
  /// 1 in a step of a slide that does not follow on from another, and else 0.
  Dim starts_afresh{};

  /// A mutable variable, which later becomes a register.
  llvm::AllocaInst* variable(llvm::Type* type) const;
  llvm::Value* literal(const Expression& expression) const;
};

/// Where the loop over one axis stands.
struct Cursor {
  Dim start;
  int copies = 1;       ///< The rows or vectors that this iteration handles.
  bool masked = false;  ///< Its last lanes may lie past the end.
};

/// One of the copies of a loop body: which row or vector it is along each axis.
using Position = std::vector<int>;

/// Emits a stage's expressions and stores over the register tile that the cursors describe.
///
/// An expression is emitted once for each distinct position along the axes on which it depends.
/// That one rule makes a matrix product load each vector once for all rows, and each row's element
/// once for all vectors.
class TileEmitter {
 public:
  TileEmitter(Emission& emission, const Stage& stage);

  const Dependence& dependence() const { return dependence_; }
  /// The number of the vector axis, or -1.
  int vector_axis() const { return vector_axis_; }
  std::vector<Cursor> cursors;
  /// Guards of the stage that are known to hold all over the current tile.
  Guards settled;

  /// The stage's guards that padding or an edge can break in the current tile, and conditions that
  /// say when none does anywhere in it, through all the reduced loops.
  std::pair<Guards, Guards> interior() const;

  /// Conditions without which all the tile's terms are zero, that the loop over this axis settles.
  Guards nonzero_conditions(int axis) const;

  /// All the positions along `axes`, with those along the vector axis next to each other.
  std::vector<Position> positions(AxisSet axes) const;

  /// Emits what is `needed` and not yet there, interleaving the positions.
  void compute(const std::vector<bool>& needed, std::span<const Position> where);
  /// An expression that has been computed.
  llvm::Value* value(int expression, const Position& position) const;
  /// Supplies the result of a reduction.
  void provide(int expression, const Position& position, llvm::Value* value);

  /// Whether a store waits until its values at all positions are there, to rearrange them.
  bool stores_in_blocks(const Store& store) const;
  void store(const Store& store, std::span<const Position> where);
  /// Gives the hints that belong inside the reduced loops, or those ahead of them.
  void prefetch(bool inner);
  /// The lanes that lie within the vector axis, or null if all do.
  llvm::Value* live_lanes(const Position& position);

  /// Emits `body`, and then forgets the values that it made: they are not valid after a loop.
  void scoped(const std::function<void()>& body);

 private:
  struct Known {
    llvm::Value* value;
    Dim symbol;  ///< For a check.
  };
  using Key = std::pair<int, Position>;

  Key key(int expression, Position position) const;
  const Known* find(const Key& key) const;
  bool is_vector(AxisSet axes) const;

  /// The values at a position of the axes, and of the symbols of those `checks` that are checks.
  Substitution at(const Position& position, std::span<const int> checks) const;
  Guards located(const Guards& guards, AxisSet axes, const Substitution& point) const;
  /// The unrolled axis along which an access that is scattered across lanes is contiguous, or -1.
  int block_axis(const Dim& offset, const Guards& guards) const;
  /// The places of a block that is read or written across its lanes, one for each lane.
  std::vector<Place> block_rows(const Place& place, const Position& first, int row_axis) const;

  void emit(int expression, std::span<const Position> where);
  llvm::Value* emit_single(int expression, const Position& position);
  llvm::Value* emit_load(int expression, const Position& position);
  Known emit_check(int expression, const Position& position);
  llvm::Value* operand(int expression, int number, const Position& position);

  Emission* emission_;
  const Stage* stage_;
  Dependence dependence_;
  int vector_axis_ = -1;
  std::vector<std::map<Key, Known>> scopes_{1};
};

}  // namespace tenon::jit
