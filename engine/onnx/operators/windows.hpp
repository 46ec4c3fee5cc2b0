// The attributes of the operators that slide a window.
#pragma once

#include "call.hpp"

namespace tenon::importer {

ConvOptions conv_options(Call& call, Value x, Value weights);
/// For a pool of input 0.
PoolOptions pool_options(Call& call);

}  // namespace tenon::importer
