#pragma once

#include <cstdint>

namespace tenon {

/// The most bytes that Tenon's tensors, weights and arenas may take at once, in the whole process.
/// Whatever would pass it throws an Error instead, before any of that memory is touched.
/// By default it is the machine's memory, or the container's if that is less.
std::int64_t memory_limit();
void set_memory_limit(std::int64_t bytes);

/// How much of the limit is taken.
std::int64_t memory_in_use();

}  // namespace tenon
