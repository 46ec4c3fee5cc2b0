#include <algorithm>

#include <tenon/operators/detection.hpp>
#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {
namespace {

struct Box {
  explicit Box(std::span<const float> corners)
      : top(std::min(corners[0], corners[2])),
        left(std::min(corners[1], corners[3])),
        bottom(std::max(corners[0], corners[2])),
        right(std::max(corners[1], corners[3])) {}

  float area() const { return (bottom - top) * (right - left); }

  bool overlaps(const Box& other, float limit) const {
    const float height = std::min(bottom, other.bottom) - std::max(top, other.top);
    const float width = std::min(right, other.right) - std::max(left, other.left);
    // One branch, which is seldom taken, where a test of each side would be unpredictable.
    if (std::min(height, width) <= 0) return false;
    const float shared = height * width;
    return shared / (area() + other.area() - shared) > limit;
  }

  float top;
  float left;
  float bottom;
  float right;
};

/// Takes the operands of `non_max_suppression`.
std::vector<Tensor> suppress(std::span<const Tensor> operands) {
  const Extents& extents = operands[1].extents();
  const std::int64_t count = extents[2];
  const auto limit = operands[2].at<std::int64_t>(0);
  const auto overlap = operands[3].at<float>(0);
  const auto threshold = operands[4].at<float>(0);
  Extents chosen;
  // A score and a negated index, so that of equal scores the first comes off the heap first.
  std::vector<std::pair<float, std::int64_t>> candidates;
  std::vector<Box> kept;
  for (std::int64_t row = 0; row * count < operands[1].size(); ++row) {
    const std::int64_t image = row / extents[1];
    candidates.clear();
    kept.clear();
    for (const auto [index, score] :
         std::views::enumerate(operands[1].elements<float>().subspan(row * count, count))) {
      if (score > threshold) candidates.emplace_back(score, -index);
    }
    std::ranges::make_heap(candidates);
    for (; !candidates.empty() && std::ssize(kept) < limit; candidates.pop_back()) {
      std::ranges::pop_heap(candidates);
      const std::int64_t index = -candidates.back().second;
      const Box box(operands[0].elements<float>().subspan(4 * (image * count + index), 4));
      if (std::ranges::any_of(kept,
                              [&](const Box& better) { return box.overlaps(better, overlap); })) {
        continue;
      }
      kept.push_back(box);
      chosen.append_range(std::array{image, row % extents[1], index});
    }
  }
  return {Tensor::of({std::ssize(chosen) / 3, 3}, chosen)};
}

}  // namespace

Value non_max_suppression(Value corners, Value scores, Value limit, Value overlap,
                          Value threshold) {
  expect(scores.rank() == 3, "the scores {} must be [batch, classes, boxes]", scores.type());
  corners = assume_shape(corners, {scores.shape()[0], scores.shape()[2], 4},
                         "each box that has a score needs four coordinates");
  const auto scalar = [](Value x, ElementType type) { return cast(reshape(x, {}), type); };
  return host_call<suppress>("non_max_suppression",
                             {cast(corners, f32), cast(scores, f32), scalar(limit, i64),
                              scalar(overlap, f32), scalar(threshold, f32)},
                             {{i64, {scores.graph().new_symbol("selected"), 3}}})[0];
}

}  // namespace tenon
