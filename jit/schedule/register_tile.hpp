#pragma once

#include <map>
#include <string>

#include <tenon/machine/target.hpp>

#include "loops/stage.hpp"

namespace tenon::jit {

/// For each shared axis by name, a multiple of the steps that stages take along it so far.
using SharedSteps = std::map<std::string, std::int64_t>;

/// Chooses a stage's vector axis, how far to unroll each loop, and the order of its loops, by a
/// model of what each choice costs. It keeps the steps on shared axes compatible, and updates them.
void choose_register_tile(Stage& stage, const Arrays& arrays, const Target& target,
                          SharedSteps& steps);

}  // namespace tenon::jit
