#include "fusion/timeline.hpp"

#include <algorithm>

namespace tenon::jit {
namespace {

class Timeline {
 public:
  explicit Timeline(const Arrays& arrays)
      : arrays_(&arrays), writers_(arrays.size()), last_reader_(arrays.size(), -1) {}

  void add(Work work, const Join& join) {
    std::vector<ArrayId> reads = arrays_read(work);
    const std::vector<ArrayId> writes = arrays_written(work);
    std::ranges::stable_sort(reads, std::greater(),
                             [&](ArrayId array) { return estimate((*arrays_)[array].bytes()); });
    std::vector<int> producers;
    for (const ArrayId array : reads) producers.append_range(writers_[array]);
    for (const ArrayId array : writes) producers.append_range(writers_[array]);  // A scatter's.

    const auto* kernel = std::get_if<Kernel>(&work);
    int entry = kernel && !kernel->is_final ? find_partner(*kernel, reads, producers, join) : -1;
    if (entry < 0) {
      entry = static_cast<int>(entries_.size());
      if (!kernel && !std::get<Call>(work).step.binds.empty()) last_binding_ = clock_;
      entries_.push_back({std::move(work), clock_++});
    }
    for (const int producer : producers) entries_[producer].has_dependents |= producer != entry;
    for (const ArrayId array : reads) last_reader_[array] = entry;
    for (const ArrayId array : writes) {
      for (const ArrayId holder : arrays_->lineage(array)) writers_[holder].push_back(entry);
    }
  }

  std::vector<Work> finish() && {
    std::ranges::sort(entries_, {}, &Entry::time);
    return entries_ | std::views::transform(&Entry::work) | std::views::as_rvalue |
           std::ranges::to<std::vector>();
  }

 private:
  struct Entry {
    Work work;
    int time;
    bool has_dependents = false;
  };

  int find_partner(const Kernel& kernel, std::span<const ArrayId> reads,
                   std::span<const int> producers, const Join& join) {
    std::vector<int> candidates;
    for (const ArrayId array : reads) {
      if (writers_[array].size() == 1) candidates.push_back(writers_[array][0]);
    }
    for (const ArrayId array : reads) {
      const int reader = last_reader_[array];
      if (reader >= 0 && !std::ranges::contains(candidates, reader)) candidates.push_back(reader);
    }
    int ready = last_binding_;
    for (const int producer : producers) ready = std::max(ready, entries_[producer].time);

    for (const int candidate : candidates) {
      Entry& entry = entries_[candidate];
      auto* earlier = std::get_if<Kernel>(&entry.work);
      // Either the new work moves up to the old, or the old moves down to the new.
      const bool can_move_up = ready <= entry.time;
      if (!earlier || earlier->is_final || (!can_move_up && entry.has_dependents) ||
          !join(*earlier, kernel))
        continue;
      if (!can_move_up) entry.time = clock_++;
      return candidate;
    }
    return -1;
  }

  const Arrays* arrays_;
  std::vector<Entry> entries_;
  std::vector<std::vector<int>> writers_;  ///< By array, counting those of its parts.
  std::vector<int> last_reader_;
  int last_binding_ = -1;  ///< Nothing moves up past a step that binds symbols.
  int clock_ = 0;
};

}  // namespace

void join_kernels(LoweredGraph& graph, const Join& join) {
  Timeline timeline(graph.arrays);
  for (Work& work : graph.work) timeline.add(std::move(work), join);
  graph.work = std::move(timeline).finish();
}

}  // namespace tenon::jit
