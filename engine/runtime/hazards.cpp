#include "hazards.hpp"

#include <algorithm>

namespace tenon::runtime {

bool Hazards::must_wait(const Step& step) {
  constexpr std::size_t most_remembered = 64;  // Keeps the time linear in the steps.
  const bool waits = reads_.size() + writes_.size() > most_remembered ||
                     overlap(step.reads, writes_) || overlap(step.writes, reads_) ||
                     overlap(step.writes, writes_);
  if (waits) {
    reads_.clear();
    writes_.clear();
  }
  reads_.append_range(step.reads);
  writes_.append_range(step.writes);
  return waits;
}

bool Hazards::overlap(std::span<const int> some, std::span<const int> others) const {
  return std::ranges::any_of(some, [&](int first) {
    return std::ranges::any_of(others, [&](int second) {
      const Footprint& a = footprints_[first];
      const Footprint& b = footprints_[second];
      return a.space == b.space && std::max(a.begin, b.begin) < std::min(a.end, b.end);
    });
  });
}

}  // namespace tenon::runtime
