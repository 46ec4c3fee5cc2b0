#pragma once

#include "loops/function.hpp"
#include "loops/work.hpp"
#include "schedule/scratch.hpp"

namespace tenon::jit {

/// Cuts a function loose from its graph: arrays become numbered memories, which `step` lists, and
/// symbols get names that depend on its structure alone. Returns the symbols of the graph that have
/// become parameters.
std::vector<Dim> make_canonical(Function& function, runtime::Step& step, const Scratch& scratch,
                                const Arrays& arrays);

}  // namespace tenon::jit
