#include "fusion/winograd.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace tenon::jit {
namespace {

using Operation = ScalarOperation;
using Row = std::vector<int>;  ///< Of expressions.

/// Tiles whose transformed weights are no larger than this can all keep them in the cache.
constexpr double resident_bytes = 1 << 20;

struct Geometry {
  Geometry(const Node& conv, int tile_side)
      : side(tile_side),
        span(side + 2),
        points(span * span),
        channels(conv.operands[1].shape()[1].value()),
        features(conv.operands[1].shape()[0].value()),
        down(ceil_divide(conv.result().shape()[2], side)),
        across(ceil_divide(conv.result().shape()[3], side)),
        tiles(conv.result().shape()[0] * down * across) {}

  double weight_bytes() const { return 4.0 * points * static_cast<double>(channels * features); }

  int side;
  int span;    ///< The side of an input tile.
  int points;  ///< In an input tile.
  std::int64_t channels;
  std::int64_t features;
  Dim down;
  Dim across;
  Dim tiles;
};

/// The cycles of products whose weights stream from memory, which they mostly hide.
double product_cycles(double multiplications, double weight_bytes) {
  const auto [less, more] = std::minmax({multiplications / 32, weight_bytes / 9});
  return more + 0.3 * less;
}

/// Weights as `[channel, point, feature]`.
Tensor transformed_weights(const Tensor& weights, const Geometry& geometry) {
  using Taps = std::array<float, 3>;
  static constexpr std::array<Taps, 4> small{
      {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
  constexpr float sixth = 1.0F / 6;
  static constexpr std::array<Taps, 6> large{{{0.25, 0, 0},
                                              {-sixth, -sixth, -sixth},
                                              {-sixth, sixth, -sixth},
                                              {sixth / 4, sixth / 2, sixth},
                                              {sixth / 4, -sixth / 2, sixth},
                                              {0, 0, 1}}};
  const std::span<const Taps> rows = geometry.side == 2 ? std::span<const Taps>(small) : large;
  const std::int64_t channels = geometry.channels;
  const std::int64_t features = geometry.features;
  Tensor result(f32, {channels, geometry.points, features});
  const float* source = weights.elements<float>().data();
  float* target = result.elements<float>().data();

  constexpr std::int64_t width = 16;
  using Lanes = std::array<float, width>;
  const auto mix = [](const Taps& by, const Lanes& a, const Lanes& b, const Lanes& c) {
    Lanes sum;
    for (std::int64_t lane = 0; lane < width; ++lane)
      sum[lane] = by[0] * a[lane] + by[1] * b[lane] + by[2] * c[lane];
    return sum;
  };
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    for (std::int64_t first = 0; first < features; first += width) {
      const std::int64_t count = std::min(width, features - first);
      std::array<Lanes, 9> taps{};
      for (std::int64_t lane = 0; lane < count; ++lane) {
        for (int tap = 0; tap < 9; ++tap)
          taps[tap][lane] = source[((first + lane) * channels + channel) * 9 + tap];
      }
      float* place = target + channel * geometry.points * features + first;
      for (const Taps& down : rows) {
        const std::array line{mix(down, taps[0], taps[3], taps[6]),
                              mix(down, taps[1], taps[4], taps[7]),
                              mix(down, taps[2], taps[5], taps[8])};
        for (const Taps& across : rows) {
          std::copy_n(mix(across, line[0], line[1], line[2]).begin(), count, place);
          place += features;
        }
      }
    }
  }
  return result;
}

/// The transforms along one side of a tile, for the points 0, 1, -1, 2, -2 and infinity.
class Transforms {
 public:
  explicit Transforms(StageBuilder& builder) : builder_(&builder) {}

  Row forward(const Row& d) const {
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

  Row back(const Row& m) const {
    const int sum = plus(m[1], m[2]);
    const int difference = minus(m[1], m[2]);
    if (m.size() == 4) return {plus(m[0], sum), minus(difference, m[3])};
    const int far_sum = plus(m[3], m[4]);
    const int far_difference = minus(m[3], m[4]);
    return {plus(plus(m[0], sum), far_sum), scaled(2, far_difference, difference),
            scaled(4, far_sum, sum), plus(scaled(8, far_difference, difference), m[5])};
  }

  /// Applies `transform` down the columns of a square, and then along its rows.
  std::vector<Row> both_ways(Row (Transforms::*transform)(const Row&) const, int span,
                             const std::function<int(int, int)>& element) const {
    std::vector<Row> rows;
    for (int x = 0; x < span; ++x) {
      Row column(span);
      for (int y = 0; y < span; ++y) column[y] = element(y, x);
      column = (this->*transform)(column);
      rows.resize(column.size());
      for (std::size_t y = 0; y < column.size(); ++y) rows[y].push_back(column[y]);
    }
    for (Row& row : rows) row = (this->*transform)(row);
    return rows;
  }

  int plus(int a, int b) const { return builder_->apply(Operation::add, {a, b}, f32); }
  int minus(int a, int b) const { return builder_->apply(Operation::subtract, {a, b}, f32); }

 private:
  int scaled(float factor, int a, int b) const {
    const int number = builder_->literal(Tensor::scalar(factor));
    return builder_->stage().add(
        {.kind = Expression::Kind::multiply_add, .operands = {number, a, b}});
  }

  StageBuilder* builder_;
};

class WinogradLowering {
 public:
  WinogradLowering(const Node& conv, int side, Value result, ArrayId array, Placement& placement)
      : conv_(&conv),
        geometry_(conv, side),
        result_(result),
        array_(array),
        placement_(&placement) {}

  Kernel lower() {
    Arrays& arrays = placement_->arrays;
    // Either a task takes a few tiles through all the weights, or all the tiles through a few.
    const double tile_bytes =
        4.0 * geometry_.points * estimate(geometry_.tiles * geometry_.channels);
    const bool by_tiles = !(geometry_.down * geometry_.across).is_static() ||
                          geometry_.weight_bytes() <= std::max(resident_bytes, tile_bytes);
    // A gap after each tile keeps the rows of a product out of each other's cache sets.
    const Shape spread{geometry_.tiles,
                       geometry_.points * geometry_.channels + (by_tiles ? 0 : 16)};
    spread_ = arrays.add({f32, spread}, Home::arena, row_major(2));
    products_ = arrays.add({f32, {geometry_.tiles, geometry_.points, geometry_.features}},
                           Home::arena, row_major(3));

    Kernel kernel{.stages = {transform_image(), multiply(), transform_back(), recompute()},
                  .shared = {by_tiles ? tile_ : feature_},
                  .is_final = true};
    // Transforming a small image again costs each thread less than fetching it from another.
    kernel.stages.front().is_prologue = !by_tiles;
    return kernel;
  }

 private:
  StageBuilder begin(std::vector<Axis> axes) const {
    StageBuilder builder(*placement_);
    builder.credit(*conv_);
    builder.stage().parallel = std::move(axes);
    return builder;
  }

  /// The index of an element of the current tile, in the result or in the padded image.
  Index place(const Dim& channel, const Dim& y, const Dim& x) const {
    const Dim& tile = tile_.variable;
    return {tile / (geometry_.across * geometry_.down), channel,
            tile / geometry_.across % geometry_.down * geometry_.side + y,
            tile % geometry_.across * geometry_.side + x};
  }

  int read_image(StageBuilder& builder, const Index& index) const {
    Shape before{0, 0};
    before.append_range(conv_->as<primitive::Conv>()->pads_before);
    return builder.read_padded(conv_->operands[0], index, before,
                               builder.literal(Tensor::scalar(0.0F)));
  }

  /// Stores the result at `index`, unless that overhangs the edge.
  void finish(StageBuilder& builder, const Index& index, int convolved) const {
    Guards inside;
    for (const int axis : {2, 3}) require(inside, result_.shape()[axis] - 1 - index[axis]);
    builder.assume(conv_->result(), index, inside, convolved);
    builder.store(array_, index, builder.read(result_, index, inside), inside);
  }

  Stage transform_image() const {
    const Axis channel = Axis::over(geometry_.channels);
    StageBuilder builder = begin({tile_, channel});
    const std::vector<Row> rows = Transforms(builder).both_ways(
        &Transforms::forward, geometry_.span,
        [&](int y, int x) { return read_image(builder, place(channel.variable, y, x)); });
    Dim position = channel.variable;
    for (const int value : rows | std::views::join) {
      builder.store(spread_, {tile_.variable, position}, value);
      position = position + geometry_.channels;
    }
    return std::move(builder).finish();
  }

  Stage multiply() const {
    Arrays& arrays = placement_->arrays;
    const ArrayId array = arrays.add(
        {f32, {geometry_.channels, geometry_.points, geometry_.features}}, Home::constant);
    arrays[array].derive =
        std::bind_front(transformed_weights, *conv_->operands[1].constant(), geometry_);

    const Axis point = Axis::over(geometry_.points);
    StageBuilder builder = begin({tile_, point, feature_});
    builder.stage().contracts = true;
    const Dim channel = builder.reduced({geometry_.channels})[0];
    const int sum = builder.reduce(
        Reduction::sum,
        {builder.load(spread_, {tile_.variable, point.variable * geometry_.channels + channel}),
         builder.load(array, {channel, point.variable, feature_.variable})});
    builder.store(products_, {tile_.variable, point.variable, feature_.variable}, sum);
    return std::move(builder).finish();
  }

  Stage transform_back() const {
    StageBuilder builder = begin({tile_, feature_});
    const Transforms transforms(builder);
    const std::vector<Row> rows =
        transforms.both_ways(&Transforms::back, geometry_.span, [&](int y, int x) {
          return builder.load(products_,
                              {tile_.variable, y * geometry_.span + x, feature_.variable});
        });
    for (int y = 0; y < geometry_.side; ++y) {
      for (int x = 0; x < geometry_.side; ++x)
        finish(builder, place(feature_.variable, y, x), rows[y][x]);
    }
    // Every product has a part in some corner.
    const int corners = transforms.plus(transforms.plus(rows.front().front(), rows.front().back()),
                                        transforms.plus(rows.back().front(), rows.back().back()));
    builder.stage().add({.kind = Expression::Kind::alarm, .operands = {corners}});
    return std::move(builder).finish();
  }

  Stage recompute() const {
    StageBuilder builder = begin({tile_, feature_});
    builder.stage().needs_alarm = true;
    const Index within = builder.parallel({geometry_.side, geometry_.side});
    Index tap = builder.reduced({geometry_.channels, 3, 3});
    const int element = read_image(builder, place(tap[0], within[0] + tap[1], within[1] + tap[2]));
    tap.insert(tap.begin(), feature_.variable);
    const int sum =
        builder.reduce(Reduction::sum, {element, builder.read(conv_->operands[1], tap)});
    finish(builder, place(feature_.variable, within[0], within[1]), sum);
    return std::move(builder).finish();
  }

  const Node* conv_;
  Geometry geometry_;
  Value result_;
  ArrayId array_;
  Placement* placement_;
  Axis tile_ = Axis::over(geometry_.tiles);
  Axis feature_ = Axis::over(geometry_.features);
  ArrayId spread_ = -1;
  ArrayId products_ = -1;
};

}  // namespace

std::optional<int> winograd_tile(const Node& node) {
  const auto* conv = node.as<primitive::Conv>();
  if (!conv || conv->groups != 1 || conv->strides != Extents{1, 1} ||
      conv->dilations != Extents{1, 1}) {
    return std::nullopt;
  }
  const Tensor* weights = node.operands[1].constant();
  const Shape& result = node.result().shape();
  constexpr std::int64_t fewest_channels = 16;
  if (!weights || weights->type() != f32 || weights->extents()[2] != 3 ||
      weights->extents()[3] != 3 ||
      std::min(weights->extents()[0], weights->extents()[1]) < fewest_channels ||
      product(result) == 0) {
    return std::nullopt;
  }
  const double positions = estimate(result[0] * result[2] * result[3]);
  const auto taps = static_cast<double>(weights->size());
  double least = 0.9 * product_cycles(positions * taps, 4 * taps);
  std::optional<int> best;
  for (const int side : {2, 4}) {
    const Geometry geometry(node, side);
    const double points = estimate(geometry.tiles) * geometry.points;
    constexpr double transform_cycles = 0.25;  // For each point and channel.
    const double cycles =
        product_cycles(points * taps / 9, geometry.weight_bytes()) +
        transform_cycles * points * static_cast<double>(geometry.channels + geometry.features);
    if (cycles < least) std::tie(least, best) = std::pair(cycles, side);
  }
  return best;
}

Kernel lower_winograd(const Node& conv, int side, Value result, ArrayId array,
                      Placement& placement) {
  return WinogradLowering(conv, side, result, array, placement).lower();
}

}  // namespace tenon::jit
