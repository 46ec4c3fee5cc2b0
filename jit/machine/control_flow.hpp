#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "values.hpp"

// The only steps that add blocks to a function. Each leaves the builder where the paths rejoin.

namespace tenon::jit::machine {

/// Calls the C library's `function` (by its name for doubles) on every lane, in one loop.
Values call_library(const std::string& function, std::initializer_list<Values> operands);

/// `select(is_hard, slow(), fast)`, where `slow`'s code is cold and runs only if some lane is hard.
Values patch(const Values& fast, const Values& is_hard, const std::function<Values()>& slow);

using State = std::vector<Values>;

/// Applies `step` to `state` once, and again for as long as `is_unfinished` holds in some lane.
State repeat(const State& state, const std::function<State(const State&)>& step,
             const std::function<Values(const State&)>& is_unfinished);

}  // namespace tenon::jit::machine
