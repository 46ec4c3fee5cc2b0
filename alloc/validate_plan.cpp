#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <vector>

#include <tenon/alloc/validate.hpp>

namespace tenon::alloc {
namespace {

struct Event {
  int step;
  bool is_birth;  // Sorts after the deaths of the same step, whose space it may use.
  std::size_t request;

  friend auto operator<=>(const Event&, const Event&) = default;
};

std::optional<std::string> find_collision(std::span<const Request> requests, const Plan& plan) {
  std::vector<Event> events;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const auto [lifetime, bytes] = requests[index];
    if (bytes == 0 || lifetime.begin == lifetime.end) continue;
    events.push_back({lifetime.begin, true, index});
    events.push_back({lifetime.end, false, index});
  }
  std::ranges::sort(events);

  const auto end_of = [&](std::size_t index) {
    return plan.offsets[index] + requests[index].bytes;
  };
  // The live requests by offset. They are disjoint so far, so only the last one that starts below
  // the newcomer's end can reach it.
  std::map<std::int64_t, std::size_t> live;
  for (const auto [step, is_birth, request] : events) {
    const std::int64_t offset = plan.offsets[request];
    if (!is_birth) {
      live.erase(offset);
      continue;
    }
    if (const auto above = live.lower_bound(end_of(request)); above != live.begin()) {
      const auto [other_offset, other] = *std::prev(above);
      if (end_of(other) > offset) {
        return fmt::format("requests {} at [{}, {}) and {} at [{}, {}) overlap at step {}", other,
                           other_offset, end_of(other), request, offset, end_of(request), step);
      }
    }
    live.emplace(offset, request);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_fault(std::span<const Request> requests, const Plan& plan,
                                      std::int64_t alignment) {
  if (alignment <= 0) return fmt::format("the alignment {} is not positive", alignment);
  if (plan.bytes < 0) return fmt::format("the arena has a negative size, {}", plan.bytes);
  if (plan.offsets.size() != requests.size()) {
    return fmt::format("the plan has {} offsets for {} requests", plan.offsets.size(),
                       requests.size());
  }
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const auto [lifetime, bytes] = requests[index];
    const std::int64_t offset = plan.offsets[index];
    if (bytes < 0 || lifetime.begin > lifetime.end) {
      return fmt::format("request {} has a negative size or lifetime", index);
    }
    if (offset % alignment != 0) {
      return fmt::format("request {} at {} is not aligned to {} bytes", index, offset, alignment);
    }
    const std::int64_t needed = lifetime.begin == lifetime.end ? 0 : bytes;
    if (offset < 0 || needed > plan.bytes - offset) {
      return fmt::format("request {}, of {} bytes at {}, is outside the arena of {} bytes", index,
                         bytes, offset, plan.bytes);
    }
  }
  return find_collision(requests, plan);
}

}  // namespace tenon::alloc
