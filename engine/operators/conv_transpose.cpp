// Along an axis of stride s, the elements of a transposed convolution at s q + p, for one *phase*
// p, are an ordinary convolution over q with some of the taps. Phases with equally many taps are
// features of one convolution. No inserted zero is ever multiplied.
#include <map>
#include <numeric>

#include "sliding.hpp"

namespace tenon {
namespace {

/// Neighbouring phases, whose first taps are neighbours too.
struct PhaseRun {
  std::int64_t phases;
  std::int64_t taps = 0;  ///< For each phase.
  std::int64_t first_tap = 0;
  std::int64_t shift = 0;  ///< The q that the first taps send element 0 to.
};

struct AxisPlan {
  std::vector<PhaseRun> runs;
  std::int64_t tap_step;    ///< Between the taps of one phase.
  std::int64_t input_step;  ///< Between the elements that those read.
  Dim first;                ///< The first q that survives the crop.
  Dim count;
};

std::vector<PhaseRun> phase_runs(std::int64_t window, std::int64_t stride, std::int64_t dilation,
                                 std::int64_t tap_step) {
  std::map<std::int64_t, std::int64_t> first_taps;
  for (std::int64_t tap = 0; tap < std::min(window, tap_step); ++tap) {
    first_taps[tap * dilation % stride] = tap;
  }
  std::vector<PhaseRun> runs;
  std::int64_t covered = 0;
  for (const auto [phase, tap] : first_taps) {
    if (phase > covered) runs.push_back({.phases = phase - covered});
    const PhaseRun next{1, (window - tap - 1) / tap_step + 1, tap, tap * dilation / stride};
    if (dilation == 1 && !runs.empty() && runs.back().taps == next.taps) {
      ++runs.back().phases;
    } else {
      runs.push_back(next);
    }
    covered = phase + 1;
  }
  if (covered < stride) runs.push_back({.phases = stride - covered});
  return runs;
}

class PhasedConvolution {
 public:
  PhasedConvolution(Value x, Value weights, std::int64_t groups, std::vector<AxisPlan> plans)
      : x_(x), weights_(weights), groups_(groups), plans_(std::move(plans)) {}

  /// `[batch, groups, features, (q, phase)...]`, for all phases of the axes beyond those `chosen`.
  Value phases(const std::vector<PhaseRun>& chosen = {}) const {
    if (chosen.size() == plans_.size()) return convolve(chosen);
    std::vector<Value> parts;
    for (const PhaseRun& run : plans_[chosen.size()].runs) {
      std::vector<PhaseRun> longer = chosen;
      longer.push_back(run);
      parts.push_back(phases(longer));
    }
    return concat(parts, 4 + 2 * static_cast<int>(chosen.size()));
  }

 private:
  /// `[groups * phases * features, channels / groups, taps...]`.
  Value weights_for(const std::vector<PhaseRun>& runs) const {
    const int count = static_cast<int>(runs.size());
    const Dim channels = weights_.shape()[0] / groups_;
    Value picked = reshape(
        weights_, extended({groups_, channels, weights_.shape()[1]}, spatial_sizes(weights_)));
    Axes order{0};
    Shape shape{-1, channels};
    for (int k = 0; k < count; ++k) {
      const std::int64_t step = plans_[k].tap_step;
      picked = narrow(picked, 3 + k, runs[k].first_tap, (runs[k].taps - 1) * step + runs[k].phases);
      picked = flip(windows(picked, 3 + k, runs[k].phases, step), 3 + k);
      order.push_back(3 + count + k);
      shape.emplace_back(runs[k].taps);
    }
    order.append_range(Axes{2, 1});
    order.append_range(std::views::iota(3, 3 + count));
    return reshape(transpose(picked, order), shape);
  }

  Value convolve(const std::vector<PhaseRun>& runs) const {
    const int count = static_cast<int>(runs.size());
    Shape computed{x_.shape()[0], groups_};
    Shape wanted{x_.shape()[0], groups_, weights_.shape()[1]};
    Axes order{0, 1, 2 + count};
    Shape positions;
    Shape before;
    Shape after;
    ConvOptions options{.groups = groups_};
    for (int k = 0; k < count; ++k) {
      const AxisPlan& plan = plans_[k];
      const Dim reach = Dim(runs[k].taps - 1) * plan.input_step;
      before.push_back(runs[k].shift + reach - plan.first);
      after.push_back(plan.count + reach - before.back() - x_.shape()[leading_axes + k]);
      options.dilations.push_back(plan.input_step);
      computed.emplace_back(runs[k].phases);
      positions.push_back(plan.count);
      wanted.append_range(Shape{plan.count, runs[k].phases});
      order.append_range(Axes{3 + count + k, 2 + k});
    }
    if (std::ranges::contains(runs, 0, &PhaseRun::taps)) {
      return broadcast(Operand(0).like(x_), wanted);
    }
    computed.push_back(weights_.shape()[1]);
    const Value result = conv(pad_spatial(x_, before, after, 0), weights_for(runs), {}, options);
    return transpose(reshape(result, extended(computed, positions)), order);
  }

  Value x_;
  Value weights_;
  std::int64_t groups_;
  std::vector<AxisPlan> plans_;
};

}  // namespace

Value conv_transpose(Value x, Value weights, Value bias, const ConvOptions& options) {
  const auto [strides, dilations, before, after, groups] = completed(x.shape(), options);
  const Shape window = spatial_sizes(weights);
  expect(weights.rank() == x.rank() && is_static(window) && product(weights.shape()) != 0,
         "the weights {} need the rank of {}, a window of fixed sizes, and some elements",
         weights.type(), x.type());
  require(x.graph(), x.shape()[1], Requirement::Relation::equal, weights.shape()[0],
          "the weights must cover the input's channels");
  require(x.graph(), x.shape()[1] % groups, Requirement::Relation::equal, 0,
          "the channels must divide among the groups");
  std::vector<AxisPlan> plans;
  Shape sizes;
  Shape whole{x.shape()[0], weights.shape()[1] * groups};
  for (std::size_t k = 0; k < window.size(); ++k) {
    const Dim spread = (x.shape()[leading_axes + k] - 1) * strides[k];
    const Dim end = spread + window_span(window[k], dilations[k]) - after[k];
    const Dim first = before[k] / strides[k];
    const std::int64_t common = std::gcd(strides[k], dilations[k]);
    const std::int64_t tap_step = strides[k] / common;
    plans.push_back({phase_runs(window[k].value(), strides[k], dilations[k], tap_step), tap_step,
                     dilations[k] / common, first, ceil_divide(end, strides[k]) - first});
    sizes.push_back(end - before[k]);
    whole.push_back(plans.back().count * strides[k]);
  }
  Value result = reshape(PhasedConvolution(x, weights, groups, plans).phases(), whole);
  for (int k = 0; k < std::ssize(sizes); ++k) {
    result = narrow(result, leading_axes + k, before[k] % strides[k], sizes[k]);
  }
  return bias ? result + along_channels(bias, result) : result;
}

}  // namespace tenon
