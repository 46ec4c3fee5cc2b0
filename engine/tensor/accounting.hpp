#pragma once

#include <cstdint>

namespace tenon {

/// Counts `bytes` against the memory limit. Throws Error if they do not fit.
void charge(std::int64_t bytes);
void refund(std::int64_t bytes);

}  // namespace tenon
