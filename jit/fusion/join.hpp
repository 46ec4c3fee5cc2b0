// The two ways in which one kernel can be made of a producer and its consumer.
#pragma once

#include <optional>

#include "loops/work.hpp"

namespace tenon::jit {

/// Shares the axes along which a point of the consumer reads only what the producer writes at the
/// same position. There may be none. Neither kernel may slide.
Kernel join_by_tiles(const Kernel& producer, const Kernel& consumer, const Arrays& arrays);

/// Slides along the outermost axis on which the consumer reads a window of the producer's rows, or
/// along which either kernel slides already. Only axes outside that one stay shared.
std::optional<Kernel> join_by_sliding(const Kernel& producer, const Kernel& consumer,
                                      const Arrays& arrays);

}  // namespace tenon::jit
