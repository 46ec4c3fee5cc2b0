#include "fusion/winograd_transforms.hpp"

#include <algorithm>
#include <cmath>

namespace tenon::jit {
namespace {

using Row = Transforms::Row;

constexpr std::int64_t most_taps = 5;
using Mixture = std::array<float, most_taps>;

/// For each point, what it takes of each tap.
std::vector<Mixture> mixtures(int span, std::int64_t taps) {
  std::vector<Mixture> all(span);
  for (int point = 0; point < span - 1; ++point) {
    const float scale = span == 6 ? winograd_scales[point] : point == 0 ? 1 : 0.5F;
    for (int tap = 0; tap < taps; ++tap)
      all[point][tap] = scale * std::pow(winograd_points[point], static_cast<float>(tap));
  }
  all.back()[taps - 1] = 1;
  return all;
}

/// Applies `transform` down the columns of a square, and then along its rows.
std::vector<Row> both_ways(const std::function<Row(const Row&)>& transform, int span,
                           const std::function<int(int, int)>& element) {
  std::vector<Row> rows;
  for (int x = 0; x < span; ++x) {
    Row column(span);
    for (int y = 0; y < span; ++y) column[y] = element(y, x);
    column = transform(column);
    rows.resize(column.size());
    for (std::size_t y = 0; y < column.size(); ++y) rows[y].push_back(column[y]);
  }
  for (Row& row : rows) row = transform(row);
  return rows;
}

}  // namespace

Tensor transformed_weights(const Tensor& weights, int span) {
  const std::int64_t features = weights.extents()[0];
  const std::int64_t channels = weights.extents()[1];
  const std::int64_t taps = weights.extents()[2];
  const std::vector<Mixture> points = mixtures(span, taps);
  Tensor result(f32, {channels, std::int64_t{span} * span, features});
  const float* source = weights.elements<float>().data();
  float* target = result.elements<float>().data();

  constexpr std::int64_t width = 16;
  using Lanes = std::array<float, width>;
  using Line = std::array<Lanes, most_taps>;
  const auto mix = [taps](const Mixture& by, const Line& line) {
    Lanes sum{};
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      for (std::int64_t lane = 0; lane < width; ++lane) sum[lane] += by[tap] * line[tap][lane];
    }
    return sum;
  };
  std::array<Line, most_taps> columns{};
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    for (std::int64_t first = 0; first < features; first += width) {
      const std::int64_t count = std::min(width, features - first);
      for (std::int64_t lane = 0; lane < count; ++lane) {
        const float* window = source + ((first + lane) * channels + channel) * taps * taps;
        for (std::int64_t y = 0; y < taps; ++y) {
          for (std::int64_t x = 0; x < taps; ++x) columns[x][y][lane] = window[y * taps + x];
        }
      }
      float* place = target + channel * span * span * features + first;
      for (const Mixture& down : points) {
        Line row;
        for (std::int64_t x = 0; x < taps; ++x) row[x] = mix(down, columns[x]);
        for (const Mixture& across : points) {
          std::copy_n(mix(across, row).begin(), count, place);
          place += features;
        }
      }
    }
  }
  return result;
}

std::vector<Row> Transforms::forward(int span, const std::function<int(int, int)>& element) const {
  return both_ways([&](const Row& row) { return forward(row); }, span, element);
}

std::vector<Row> Transforms::back(int span, int side,
                                  const std::function<int(int, int)>& element) const {
  return both_ways([&](const Row& row) { return back(row, side); }, span, element);
}

Row Transforms::forward(const Row& d) const {
  if (d.size() == 4)
    return {minus(d[0], d[2]), plus(d[1], d[2]), minus(d[2], d[1]), minus(d[1], d[3])};
  const int even = scaled(-4, d[2], d[4]);
  const int odd = scaled(-4, d[1], d[3]);
  const int near_even = minus(d[4], d[2]);
  const int near_odd = minus(d[3], d[1]);
  return {scaled(4, d[0], scaled(-5, d[2], d[4])),
          plus(even, odd),
          minus(even, odd),
          scaled(2, near_odd, near_even),
          scaled(-2, near_odd, near_even),
          scaled(4, d[1], scaled(-5, d[3], d[5]))};
}

Row Transforms::back(const Row& m, int side) const {
  const int sum = plus(m[1], m[2]);
  const int difference = minus(m[1], m[2]);
  if (m.size() == 4) return {plus(m[0], sum), minus(difference, m[3])};
  const int far_sum = plus(m[3], m[4]);
  const int far_difference = minus(m[3], m[4]);
  Row results{plus(plus(m[0], sum), far_sum), scaled(2, far_difference, difference)};
  if (side == 4) {
    results.append_range(Row{scaled(4, far_sum, sum), scaled(8, far_difference, difference)});
  }
  results.back() = plus(results.back(), m[5]);
  return results;
}

Row Transforms::at_points(const Row& taps) const {
  const auto twice = [&](int value) { return plus(value, value); };
  const int even = plus(taps[0], taps[2]);
  const int far_even = plus(taps[0], twice(twice(taps[2])));
  const int far_odd = twice(taps[1]);
  return {taps[0],
          plus(even, taps[1]),
          minus(even, taps[1]),
          plus(far_even, far_odd),
          minus(far_even, far_odd),
          taps[2]};
}

int Transforms::plus(int a, int b) const {
  return builder_->apply(ScalarOperation::add, {a, b}, f32);
}

int Transforms::minus(int a, int b) const {
  return builder_->apply(ScalarOperation::subtract, {a, b}, f32);
}

int Transforms::multiply_add(int a, int b, int c) const {
  return builder_->stage().add({.kind = Expression::Kind::multiply_add, .operands = {a, b, c}});
}

int Transforms::scaled(float factor, int a, int b) const {
  return multiply_add(builder_->literal(Tensor::scalar(factor)), a, b);
}

}  // namespace tenon::jit
