#pragma once

#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

/// The derivatives of the sum of `y`'s elements with respect to each of `variables`, in their types
/// and shapes. With a `seed`, which must broadcast to `y`, it is the sum of `seed * y`, with the
/// seed held fixed.
///
/// The derivatives are ordinary nodes, added to `y`'s graph in reverse mode, so they can be
/// compiled and differentiated again. A variable may be any float value: an input, a constant or an
/// intermediate. One that does not affect `y` gets zeros. docs/gradients.md says what happens at
/// kinks and ties.
///
/// Throws GraphError if a value is not a float or belongs to another graph, or if `y` depends on a
/// variable through a loop, a host call or a branch with effects.
std::vector<Value> gradient(Value y, const std::vector<Value>& variables, Value seed = {});

}  // namespace tenon
