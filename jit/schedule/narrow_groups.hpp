#pragma once

#include <tenon/machine/target.hpp>

#include "loops/work.hpp"

namespace tenon::jit {

/// Where a contraction's columns come in groups too narrow for a vector, as in ResNeXt, joins the
/// groups into one axis. A shuffle then gives each lane the operand of its own group.
void fill_vectors_with_groups(Kernel& kernel, const Target& target);

}  // namespace tenon::jit
