#pragma once

#include <cstddef>
#include <cstdint>

#include <tenon/scalar_operation.hpp>

namespace tenon::interpreter {

/// Applies one operation to `count` consecutive elements of each operand. The result may be the
/// very memory of an operand.
using ScalarLoop = void (*)(std::byte* result, const std::byte* const* operands,
                            std::int64_t count);

/// The loop for operands of `type` (for select, those it chooses between). Not for casts.
ScalarLoop scalar_loop(ScalarOperation operation, ElementType type);
ScalarLoop cast_loop(ElementType from, ElementType to);

}  // namespace tenon::interpreter
