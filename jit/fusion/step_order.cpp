#include <algorithm>
#include <set>
#include <utility>

#include "fusion/fusion.hpp"

namespace tenon::jit {
namespace {

/// Follows the bytes that are live in the arena as pieces of work run.
class Occupancy {
 public:
  explicit Occupancy(const LoweredGraph& graph)
      : bytes_(graph.arrays.size()), users_(count_users(graph)), left_(users_) {
    for (const Work& work : graph.work) touched_.push_back(roots_touched(work, graph.arrays));
    for (ArrayId array = 0; array < graph.arrays.size(); ++array) {
      // What one kernel has to itself becomes scratch space.
      if (graph.arrays[array].home == Home::arena && users_[array] > 1)
        bytes_[array] = estimate(graph.arrays[array].bytes());
    }
  }

  /// How many more bytes would be live after running `work`.
  double growth(int work) const {
    double change = 0;
    for (const ArrayId root : touched_[work]) {
      change += bytes_[root] * (int{left_[root] == users_[root]} - int{left_[root] == 1});
    }
    return change;
  }

  void run(int work) {
    double during = live_;
    for (const ArrayId root : touched_[work])
      during += left_[root] == users_[root] ? bytes_[root] : 0;
    peak = std::max(peak, during);
    live_ += growth(work);
    for (const ArrayId root : touched_[work]) --left_[root];
  }

  double peak = 0;

 private:
  std::vector<std::set<ArrayId>> touched_;
  std::vector<double> bytes_;
  std::vector<int> users_;
  std::vector<int> left_;
  double live_ = 0;
};

/// For each piece of work, those that must wait for it.
std::vector<std::vector<int>> find_followers(const LoweredGraph& graph) {
  std::vector<std::vector<int>> followers(graph.work.size());
  std::vector<std::vector<int>> writers(graph.arrays.size());
  int last_call = -1;
  int last_binding = -1;
  for (int number = 0; number < std::ssize(graph.work); ++number) {
    const Work& work = graph.work[number];
    const std::vector<ArrayId> written = arrays_written(work);
    std::vector<int> leaders{last_binding};
    for (const auto& arrays : {arrays_read(work), written}) {
      for (const ArrayId array : arrays) leaders.append_range(writers[array]);
    }
    if (const auto* call = std::get_if<Call>(&work)) {
      leaders.push_back(std::exchange(last_call, number));
      if (!call->step.binds.empty()) last_binding = number;
    }
    for (const int leader : leaders) {
      if (leader >= 0) followers[leader].push_back(number);
    }
    for (const ArrayId array : written) {
      for (const ArrayId holder : graph.arrays.lineage(array)) writers[holder].push_back(number);
    }
  }
  return followers;
}

/// Always runs what adds least to the live bytes, and among equals what became ready last, so that
/// one branch is finished before the next is begun.
std::vector<int> greedy_order(const std::vector<std::vector<int>>& followers,
                              Occupancy& occupancy) {
  std::vector<int> waiting(followers.size());
  for (const std::vector<int>& list : followers) {
    for (const int follower : list) ++waiting[follower];
  }
  std::vector<int> ready;
  for (int number = static_cast<int>(waiting.size()) - 1; number >= 0; --number) {
    if (waiting[number] == 0) ready.push_back(number);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    constexpr int most_considered = 64;  // Keeps the time linear on very wide graphs.
    const auto latest = ready | std::views::reverse | std::views::take(most_considered);
    const int next =
        *std::ranges::min_element(latest, {}, [&](int work) { return occupancy.growth(work); });
    ready.erase(std::ranges::find_last(ready, next).begin());
    occupancy.run(next);
    order.push_back(next);
    for (const int follower : followers[next] | std::views::reverse) {
      if (--waiting[follower] == 0) ready.push_back(follower);
    }
  }
  return order;
}

}  // namespace

void order_for_memory(LoweredGraph& graph) {
  Occupancy as_written(graph);
  Occupancy reordered = as_written;
  for (int number = 0; number < std::ssize(graph.work); ++number) as_written.run(number);
  const std::vector<int> order = greedy_order(find_followers(graph), reordered);
  if (reordered.peak >= as_written.peak) return;
  std::vector<Work> work;
  work.reserve(order.size());
  for (const int number : order) work.push_back(std::move(graph.work[number]));
  graph.work = std::move(work);
}

}  // namespace tenon::jit
