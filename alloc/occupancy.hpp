#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include <tenon/alloc/liveness.hpp>

namespace tenon::alloc {

/// The bytes [begin, end) of the arena.
struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// Records which bytes are taken at which steps.
///
/// It is a segment tree over the steps, whose nodes hold merged byte ranges. So a query never looks
/// at distant steps, and a crowd of buffers that lie end to end costs as much as one.
class Occupancy {
 public:
  /// Every lifetime given later must be non-empty and lie within [0, step_count).
  explicit Occupancy(int step_count);

  void take(Lifetime lifetime, ByteRange bytes);

  /// The ranges that are taken at any step of `lifetime`, by increasing `begin`. They may overlap.
  /// Valid until the next call.
  std::span<const ByteRange> taken_during(Lifetime lifetime);

 private:
  /// Sorted ranges that neither overlap nor touch.
  using RangeSet = std::pmr::vector<ByteRange>;

  // Node 1 is the root, node k has children 2k and 2k + 1, and step s is node leaf_count_ + s.
  int leaf_count_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::vector<RangeSet> throughout_;  ///< Taken at all of the node's steps.
  std::pmr::vector<RangeSet> beginning_;   ///< Taken from one of the node's steps on.
  std::vector<ByteRange> found_;
};

}  // namespace tenon::alloc
