#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tenon/runtime/executable.hpp>

namespace tenon::runtime {

/// Where a buffer lies. Buffers in different spaces never overlap.
struct Footprint {
  int space = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;  ///< Equal to `begin` for a buffer that no kernel writes.
};

/// Finds which steps may run side by side. It goes by memory, not by data flow, so it holds for any
/// arena plan: a step that reuses a dead buffer's place waits for that buffer's last reader.
class Hazards {
 public:
  /// The footprints are by buffer.
  explicit Hazards(std::span<const Footprint> footprints) : footprints_(footprints) {}

  /// Whether the next step must wait for those since the last one that had to.
  bool must_wait(const Step& step);

 private:
  bool overlap(std::span<const int> some, std::span<const int> others) const;

  std::span<const Footprint> footprints_;
  std::vector<int> reads_;
  std::vector<int> writes_;
};

}  // namespace tenon::runtime
