#pragma once

#include <tenon/graph.hpp>

namespace tenon {

/// True only if no element can be NaN or infinite, whatever the inputs. It works out ranges from
/// integers and constants, through a bounded number of nodes.
bool is_provably_finite(Value value);

}  // namespace tenon
