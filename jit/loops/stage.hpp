// The form between the graph and LLVM IR: loop nests over expressions with explicit addresses.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "loops/arrays.hpp"
#include "loops/estimate.hpp"

namespace tenon::jit {

/// A new symbol that runs from 0 up to `extent`. Its name is like no user's.
Dim new_variable(const Dim& extent);
bool is_variable(std::string_view symbol);

/// The rows of one stage that step `n` of a sliding kernel needs: from `pace * n - behind` up to
/// `pace * (n + 1) + ahead`. A step computes only those that the step before it has not.
struct Reach {
  std::int64_t pace = 1;
  std::int64_t behind = 0;
  std::int64_t ahead = 0;

  /// The rows that neighbouring steps both need.
  std::int64_t overlap() const { return behind + ahead; }
  /// The rows needed for the steps that `steps` reaches.
  Reach after(const Reach& steps) const {
    return {pace * steps.pace, pace * steps.behind + behind, pace * steps.ahead + ahead};
  }
  bool operator==(const Reach&) const = default;
};

/// One loop.
struct Axis {
  Dim variable;
  Dim extent;
  int lanes = 1;   ///< More than one on at most one axis of a stage: its vector axis.
  int unroll = 1;  ///< How many vectors or rows an iteration handles.
  /// How much of a parallel axis one task covers, or how much of a reduced axis is summed before
  /// the sum moves to a wider type. 0 means all of it.
  std::int64_t tile = 0;
  /// Each of its points is to be a task of its own, as the blocks of a split reduction are.
  bool numbers_tasks = false;
  /// Set on one axis of every stage in a sliding kernel.
  std::optional<Reach> reach{};

  static Axis over(const Dim& extent) { return {new_variable(extent), extent}; }
  const std::string& name() const { return *variable.as_symbol(); }
  int step() const { return lanes * unroll; }
  /// Whether it can be neither the vector axis nor unrolled.
  bool goes_singly() const { return numbers_tasks || reach; }
};

/// Conditions of the form `guard >= 0`, all of which must hold.
using Guards = std::vector<Dim>;

/// Adds a guard, unless it always holds or is there.
void require(Guards& guards, const Dim& guard);

/// One value at each point of a stage.
struct Expression {
  enum class Kind : std::uint8_t {
    literal,  ///< The `bits` of a constant.
    index,    ///< `dim`, as i64.
    /// What lies at offset `dim` in `array`, or anything where the guards fail. An i32 may be
    /// loaded from bytes, at a multiple of four.
    load,
    apply,         ///< `operation` on the operands.
    multiply_add,  ///< a * b + c
    choose,        ///< The first operand where the guards hold, and else the second.
    /// Gives the symbol `dim` the value of its operand, an index into `extent` elements. If that
    /// is out of range where the guards hold, the kernel reports `fault`, and goes on with 0.
    check,
    /// Raises the task's alarm if its operand is NaN or infinite.
    alarm,
    /// Combines the operand, or the product of two, over all the stage's reduced axes. In an
    /// ordered stage it is the running result.
    reduce,
  };

  Kind kind = Kind::literal;
  ElementType type = f32;
  std::vector<int> operands;  ///< Positions of earlier expressions.
  ScalarOperation operation{};
  Reduction reduction{};
  /// For a sum of products of i32: each factor is four bytes, the first u8 and the second i8.
  bool multiplies_bytes = false;
  std::uint64_t bits = 0;
  ArrayId array = -1;
  Dim dim;
  Dim extent;
  Guards guards;
  std::string fault;

  /// Whether it matters even if no store needs it.
  bool has_effect() const { return kind == Kind::check || kind == Kind::alarm; }
  static Expression literal(const Tensor& scalar);
  bool operator==(const Expression&) const = default;
};

struct Store {
  ArrayId array;
  Dim offset;
  int value;
  Guards guards;
};

/// A hint that an element will be wanted later. If its offset depends on a reduced axis, it is
/// given once for each step of those loops, and otherwise ahead of them, all over the register
/// tile.
struct Prefetch {
  ArrayId array;
  ElementType type;
  Dim offset;
  bool for_writing = false;
};

/// A set of a stage's axes: a bit for each parallel one, and then for each reduced one.
using AxisSet = std::uint64_t;

/// False for the number -1, which stands for no axis.
constexpr bool has(AxisSet set, std::int64_t number) {
  return number >= 0 && (set >> number & 1) != 0;
}

/// A nest of parallel loops around a nest of reduced ones. Elementwise chains, copies, reductions,
/// pools, matrix products and convolutions all take this form.
///
/// A store whose offset depends on a reduced axis happens inside the reduced loops.
struct Stage {
  std::vector<Axis> parallel;
  std::vector<Axis> reduced;
  std::vector<Expression> expressions;
  std::vector<Store> stores;
  std::vector<Prefetch> prefetches;
  /// The terms of its one sum are zero elsewhere, and may be skipped.
  Guards nonzero_where;
  /// The reduced loops must run in order, each point doing all the stores: a scan or a scatter.
  bool ordered = false;
  /// A matrix product or a convolution.
  bool contracts = false;
  /// It has no shared axes. Each thread runs all of it once, ahead of its tasks.
  bool is_prologue = false;
  /// It runs only in a task whose alarm has been raised, which is rare.
  bool needs_alarm = false;
  std::vector<std::string> origins;

  /// Appends an expression, unless an equal one is there, and gives its position.
  int add(Expression expression);

  int axis_count() const { return static_cast<int>(parallel.size() + reduced.size()); }
  /// Counts the parallel axes first.
  Axis& axis(int number);
  const Axis& axis(int number) const;
  /// The number of the axis with several lanes, or -1.
  int vector_axis() const;
  /// The axis that has a reach, or null.
  const Axis* sliding_axis() const;
  AxisSet parallel_set() const { return (AxisSet{1} << parallel.size()) - 1; }
  AxisSet reduced_set() const { return ((AxisSet{1} << axis_count()) - 1) & ~parallel_set(); }

  /// Visits each address, index and guard.
  void for_each_dim(const std::function<void(Dim&)>& visitor);
  void for_each_dim(const std::function<void(const Dim&)>& visitor) const;
  void substitute(const Substitution& replacements);
  int division_count() const;
  /// Whether it stores so many values at each point that they cannot all wait in registers.
  bool has_many_stores() const { return stores.size() > 8; }

  /// Drops the expressions that no store or check needs.
  void remove_unused();
};

/// What each expression of a stage depends on.
class Dependence {
 public:
  explicit Dependence(const Stage& stage);

  /// The axes along which an expression, or an address, varies.
  AxisSet axes(int expression) const { return axes_[expression]; }
  AxisSet axes(const Dim& dim) const;
  /// Whether it needs the result of a reduction.
  bool follows_reduction(int expression) const { return follows_reduction_[expression]; }
  /// Its operands, and the checks whose symbols it uses.
  const std::vector<int>& inputs(int expression) const { return inputs_[expression]; }
  /// The checks whose symbols `dim` uses.
  std::vector<int> checks(const Dim& dim) const;
  /// Whether an address varies, an expression is computed, or a store happens, inside the reduced
  /// loops. A reduction itself is.
  bool is_inner(const Dim& dim) const;
  bool is_inner(int expression) const;
  bool is_inner(const Store& store) const;

  /// Marks `roots` and all that they need, not looking behind a reduction unless told to.
  std::vector<bool> needed_by(std::span<const int> roots, bool through_reductions) const;

 private:
  const Stage* stage_;
  std::map<std::string, int, std::less<>> axis_numbers_;
  std::map<std::string, int, std::less<>> checks_;
  std::vector<AxisSet> axes_;
  std::vector<bool> follows_reduction_;
  std::vector<std::vector<int>> inputs_;
};

/// The rough cost of an expression's own work, in additions.
int cost(const Expression& expression);
/// The number of points that these axes span.
Dim points(std::span<const Axis> axes);
/// The arithmetic operations of the whole stage.
Dim operations(const Stage& stage);
/// A rough count of the cycles that the stage takes as vector code.
Dim cycles(const Stage& stage);

std::string format_as(const Stage& stage);

}  // namespace tenon::jit
