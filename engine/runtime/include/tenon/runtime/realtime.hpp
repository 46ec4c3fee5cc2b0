// Programs whose every address follows from the sizes of their inputs.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <tenon/runtime/executable.hpp>

namespace tenon::runtime {

/// Throws GraphError, with the node and the reason, if a run of `block` could have to allocate.
void check_realtime(const Block& block);

/// Where the buffers of such a block lie for given sizes. Those of its regions are not included.
struct FixedLayout {
  std::int64_t arena_bytes = 0;
  std::map<int, std::int64_t> offsets;  ///< By buffer, for those in the arena.
  /// For each output, the buffers that use its memory.
  std::vector<std::vector<int>> output_tenants;
};

FixedLayout fix_layout(const Block& block, const Bindings& sizes);

}  // namespace tenon::runtime
