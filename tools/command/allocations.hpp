#pragma once

#include <cstdint>

namespace tenon::command {

/// How often any thread of this process, in any library, has asked the C allocator for memory
/// since the first call of this function. `operator new` goes through it too.
std::int64_t allocation_count();

}  // namespace tenon::command
