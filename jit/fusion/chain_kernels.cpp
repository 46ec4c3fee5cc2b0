#include <algorithm>

#include "fusion/fusion.hpp"

namespace tenon::jit {
namespace {

/// A kernel below this gains less from a second thread than the fork and join cost.
constexpr double small_kernel_cycles = 12'000;

/// The most cycles of a kernel that is to run on one thread.
double serial_limit(const LoweredGraph& graph) {
  const auto is_large = [](const Work& work) {
    const auto* kernel = std::get_if<Kernel>(&work);
    return kernel && estimate(cycles(*kernel)) > 2 * small_kernel_cycles;
  };
  // Among parallel steps, the threads are awake and hold the data.
  return std::ranges::any_of(graph.work, is_large) ? small_kernel_cycles / 6 : small_kernel_cycles;
}

}  // namespace

void chain_small_kernels(LoweredGraph& graph) {
  constexpr std::size_t longest_chain = 64;
  const double limit = serial_limit(graph);
  std::vector<Work> chained;
  bool last_is_small = false;
  for (Work& work : graph.work) {
    auto* kernel = std::get_if<Kernel>(&work);
    const bool small = kernel && !kernel->is_final && !kernel->slides &&
                       cycles(*kernel).is_static() && estimate(cycles(*kernel)) <= limit;
    if (small) kernel->shared.clear();
    if (small && last_is_small && std::get<Kernel>(chained.back()).stages.size() < longest_chain) {
      std::get<Kernel>(chained.back()).stages.append_range(kernel->stages | std::views::as_rvalue);
    } else {
      chained.push_back(std::move(work));
    }
    last_is_small = small;
  }
  graph.work = std::move(chained);
}

}  // namespace tenon::jit
