// Changes of a stage's loop variables that leave what it computes alone.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "loops/stage.hpp"

namespace tenon::jit {

/// Splits axes wherever that takes a division out of an address, as after a reshape.
void split_axes(Stage& stage);

/// Joins two axes into one wherever every address runs through them as through one. The `shared`
/// axes join only each other, and only if all the stages agree.
void join_axes(std::span<Stage> stages, std::vector<Axis>& shared);

/// The same for the reduced axes alone.
void join_reduced_axes(Stage& stage);

/// An offset that visits each element of one contiguous range exactly once.
struct DenseAccess {
  struct Digit {
    Axis axis;
    Dim stride;
  };

  std::vector<Digit> digits;  ///< Innermost first.
  AxisSet axes = 0;
  Dim start;
  Dim size;

  /// The digit of `axis`, or null.
  const Digit* find(const Axis& axis) const;
  /// The value that a digit's axis has at the point that visits `offset`.
  Dim solve(const Digit& digit, const Dim& offset) const;
};

std::optional<DenseAccess> as_dense(const Stage& stage, const Dim& offset);

/// `rewrite(offset)`, simplified by what the guards say of the coordinates in `offset`. That lets a
/// padded window's address be taken apart. The result means nothing where a guard fails.
Dim where_guards_hold(Guards guards, Dim offset, const std::function<Dim(const Dim&)>& rewrite);

/// How far `offset` moves from one lane to the next if `axis` is cut into aligned vectors, when
/// that is the same everywhere.
std::optional<Dim> lane_stride(const Dim& offset, const Axis& axis, int lanes);

/// Whether, with `axis` cut into whole vectors, the lanes read fixed places within one vector's
/// length, though not at one stride.
bool repeats_within_vector(const Dim& offset, const Axis& axis, int lanes);

/// The distance that `offset` is expected to move on the first step along `variable`.
double first_stride(const Dim& offset, const Dim& variable);

}  // namespace tenon::jit
