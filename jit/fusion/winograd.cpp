#include "fusion/winograd.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "fusion/winograd_transforms.hpp"

namespace tenon::jit {
namespace {

using Row = Transforms::Row;

/// Tiles whose transformed weights are no larger than this can all keep them in the cache.
constexpr double resident_bytes = 1 << 20;

struct Geometry {
  Geometry(const Node& conv, int tile_side)
      : side(tile_side),
        taps(static_cast<int>(conv.operands[1].shape()[2].value())),
        span(side + taps - 1),
        points(span * span),
        channels(conv.operands[1].shape()[1].value()),
        features(conv.operands[1].shape()[0].value()),
        dilations(conv.as<primitive::Conv>()->dilations),
        down(ceil_divide(conv.result().shape()[2], side * dilations[0]) * dilations[0]),
        across(ceil_divide(conv.result().shape()[3], side * dilations[1]) * dilations[1]),
        tiles(conv.result().shape()[0] * down * across) {}

  double weight_bytes() const { return 4.0 * points * static_cast<double>(channels * features); }

  int side;
  int taps;
  int span;    ///< The side of an input tile.
  int points;  ///< In an input tile.
  std::int64_t channels;
  std::int64_t features;
  Extents dilations;
  Dim down;
  Dim across;
  Dim tiles;
};

/// The cycles of products whose weights stream from memory, which they mostly hide.
double product_cycles(double multiplications, double weight_bytes) {
  const auto [less, more] = std::minmax({multiplications / 32, weight_bytes / 9});
  return more + 0.3 * less;
}

/// The features in one vector of weights that are kept as 3x3.
constexpr std::int64_t block_width = 16;

/// Weights as `[block of features, channel, y, x, feature]`.
Tensor blocked_weights(const Tensor& weights) {
  const std::int64_t features = weights.extents()[0];
  const std::int64_t depth = weights.size() / features;
  Tensor result =
      Tensor::zeros(f32, {ceil_divide(features, block_width).value(), depth, block_width});
  const std::span<const float> source = weights.elements<float>();
  const std::span<float> target = result.elements<float>();
  for (std::int64_t first = 0; first < features; first += block_width) {
    for (std::int64_t step = 0; step < depth; ++step) {
      for (std::int64_t lane = 0; lane < std::min(block_width, features - first); ++lane)
        target[first * depth + step * block_width + lane] = source[(first + lane) * depth + step];
    }
  }
  return result;
}

class WinogradLowering {
 public:
  WinogradLowering(const Node& conv, WinogradForm form, Value result, ArrayId array,
                   Placement& placement)
      : conv_(&conv),
        geometry_(conv, form.side),
        keeps_weights_(form.keeps_weights),
        result_(result),
        array_(array),
        placement_(&placement) {}

  Kernel lower() {
    Arrays& arrays = placement_->arrays;
    // Either a task takes a few tiles through all the weights, or all the tiles through a few.
    const double tile_bytes =
        4.0 * geometry_.points * estimate(geometry_.tiles * geometry_.channels);
    const bool by_tiles =
        !keeps_weights_ && (!(geometry_.down * geometry_.across).is_static() ||
                            geometry_.weight_bytes() <= std::max(resident_bytes, 2 * tile_bytes));
    // A gap after each tile keeps the rows of a product out of each other's cache sets.
    const Shape spread{geometry_.tiles,
                       geometry_.points * geometry_.channels + (by_tiles ? 0 : 16)};
    spread_ = arrays.add({f32, spread}, Home::arena, row_major(2));
    products_ = arrays.add({f32, {geometry_.tiles, geometry_.points, geometry_.features}},
                           Home::arena, row_major(3));

    const Tensor& weights = *conv_->operands[1].constant();
    weights_ = keeps_weights_
                   ? derived({ceil_divide(geometry_.features, block_width), geometry_.channels, 3,
                              3, block_width},
                             std::bind_front(blocked_weights, weights))
                   : derived({geometry_.channels, geometry_.points, geometry_.features},
                             std::bind_front(transformed_weights, weights, geometry_.span));

    Kernel kernel{
        .stages = {transform_image(), keeps_weights_ ? transform_and_multiply() : multiply(),
                   transform_back(), recompute()},
        .shared = {by_tiles ? tile_ : feature_},
        .is_final = true};
    // Transforming a small image again costs each thread less than fetching it from another.
    kernel.stages.front().is_prologue = !by_tiles;
    return kernel;
  }

 private:
  ArrayId derived(Shape shape, std::function<Tensor()> derive) const {
    const ArrayId array = placement_->arrays.add({f32, std::move(shape)}, Home::constant);
    placement_->arrays[array].derive = std::move(derive);
    return array;
  }

  /// Where the current feature's weight lies among those that are kept as 3x3.
  Index kept_weight(const Dim& channel, const Dim& y, const Dim& x) const {
    return {feature_.variable / block_width, channel, y, x, feature_.variable % block_width};
  }

  StageBuilder begin(std::vector<Axis> axes) const {
    StageBuilder builder(*placement_);
    builder.credit(*conv_);
    builder.stage().parallel = std::move(axes);
    return builder;
  }

  /// The index of an element of the current tile, in the result or in the padded image.
  Index place(const Dim& channel, const Dim& y, const Dim& x) const {
    const Dim& tile = tile_.variable;
    // The tiles of a dilated convolution interleave, as its taps do.
    const auto along = [&](const Dim& number, const Dim& within, std::int64_t dilation) {
      return (number / dilation * geometry_.side + within) * dilation + number % dilation;
    };
    return {tile / (geometry_.across * geometry_.down), channel,
            along(tile / geometry_.across % geometry_.down, y, geometry_.dilations[0]),
            along(tile % geometry_.across, x, geometry_.dilations[1])};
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
    const std::vector<Row> rows = Transforms(builder).forward(geometry_.span, [&](int y, int x) {
      return read_image(builder, place(channel.variable, y, x));
    });
    Dim position = channel.variable;
    for (const int value : rows | std::views::join) {
      builder.store(spread_, {tile_.variable, position}, value);
      position = position + geometry_.channels;
    }
    return std::move(builder).finish();
  }

  Stage multiply() const {
    const Axis point = Axis::over(geometry_.points);
    StageBuilder builder = begin({tile_, point, feature_});
    builder.stage().contracts = true;
    const Dim channel = builder.reduced({geometry_.channels})[0];
    const int sum = builder.reduce(
        Reduction::sum,
        {builder.load(spread_, {tile_.variable, point.variable * geometry_.channels + channel}),
         builder.load(weights_, {channel, point.variable, feature_.variable})});
    builder.store(products_, {tile_.variable, point.variable, feature_.variable}, sum);
    return std::move(builder).finish();
  }

  /// Takes a row of six points at a time, so that their sums for four tiles fit in registers.
  Stage transform_and_multiply() const {
    const Axis rows = Axis::over(geometry_.span);
    StageBuilder builder = begin({feature_, rows, tile_});
    builder.stage().contracts = true;
    const Transforms transforms(builder);
    const Dim channel = builder.reduced({geometry_.channels})[0];
    const Dim& row = rows.variable;
    const auto for_row = [&](std::span<const float> numbers, const Dim& entry) {
      const Shape shape{numbers.size()};
      return builder.load(derived(shape, [=] { return Tensor::of(evaluate(shape), numbers); }),
                          {entry});
    };

    // The point at infinity takes the last tap, which is what 0 makes of the taps in reverse.
    const Dim first = row / 5 * 2;
    const int point = for_row(winograd_points, row % 5);
    Row taps;
    for (int x = 0; x < 3; ++x) {
      const auto tap = [&](const Dim& y) {
        return builder.load(weights_, kept_weight(channel, y, x));
      };
      taps.push_back(transforms.multiply_add(transforms.multiply_add(tap(2 - first), point, tap(1)),
                                             point, tap(first)));
    }
    const int row_scale = for_row(winograd_scales, row);
    for (const auto& [column, weight] : std::views::enumerate(transforms.at_points(taps))) {
      const Dim position = row * geometry_.span + column;
      int sum = builder.reduce(
          Reduction::sum,
          {builder.load(spread_, {tile_.variable, position * geometry_.channels + channel}),
           weight});
      const int scale =
          builder.apply(ScalarOperation::multiply,
                        {row_scale, builder.literal(Tensor::scalar(winograd_scales[column]))}, f32);
      sum = builder.apply(ScalarOperation::multiply, {sum, scale}, f32);
      builder.store(products_, {tile_.variable, position, feature_.variable}, sum);
    }

    // The six rows between them fetch the next block.
    const std::int64_t block_size = geometry_.channels * 9 * block_width;
    const Dim ahead = (feature_.variable / block_width + 1) * block_size +
                      (row * geometry_.channels + channel) * (9 * block_width / geometry_.span);
    builder.stage().prefetches = {{weights_, f32, ahead}, {weights_, f32, ahead + block_width}};
    return std::move(builder).finish();
  }

  Stage transform_back() const {
    StageBuilder builder = begin({tile_, feature_});
    const Transforms transforms(builder);
    const std::vector<Row> rows =
        transforms.back(geometry_.span, geometry_.side, [&](int y, int x) {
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
    const Index tap = builder.reduced({geometry_.channels, geometry_.taps, geometry_.taps});
    const int element = read_image(builder, place(tap[0], within[0] + tap[1], within[1] + tap[2]));
    const int weight = keeps_weights_ ? builder.load(weights_, kept_weight(tap[0], tap[1], tap[2]))
                                      : builder.read(conv_->operands[1],
                                                     {feature_.variable, tap[0], tap[1], tap[2]});
    const int sum = builder.reduce(Reduction::sum, {element, weight});
    finish(builder, place(feature_.variable, within[0], within[1]), sum);
    return std::move(builder).finish();
  }

  const Node* conv_;
  Geometry geometry_;
  bool keeps_weights_;
  Value result_;
  ArrayId array_;
  Placement* placement_;
  Axis tile_ = Axis::over(geometry_.tiles);
  Axis feature_ = Axis::over(geometry_.features);
  ArrayId weights_ = -1;
  ArrayId spread_ = -1;
  ArrayId products_ = -1;
};

}  // namespace

std::optional<WinogradForm> choose_winograd_form(const Node& node, const Target& target) {
  const auto* conv = node.as<primitive::Conv>();
  if (!conv || conv->groups != 1 || conv->strides != Extents{1, 1}) return std::nullopt;
  const Tensor* weights = node.operands[1].constant();
  const Shape& result = node.result().shape();
  constexpr std::int64_t fewest_channels = 16;
  if (!weights || weights->type() != f32 || weights->extents()[2] != weights->extents()[3] ||
      (weights->extents()[2] != 3 && weights->extents()[2] != 5) ||
      std::min(weights->extents()[0], weights->extents()[1]) < fewest_channels ||
      product(result) == 0) {
    return std::nullopt;
  }
  const double positions = estimate(result[0] * result[2] * result[3]);
  const auto taps = static_cast<double>(weights->size());
  double least = 0.9 * product_cycles(positions * taps, 4 * taps);
  std::optional<WinogradForm> best;
  for (const WinogradForm form : {WinogradForm{2}, {4}, {4, true}}) {
    const Geometry geometry(node, form.side);
    if (geometry.span > 6) continue;
    if (form.keeps_weights && (target.vector_registers < 32 || !geometry.tiles.is_static()))
      continue;
    const double points = estimate(geometry.tiles) * geometry.points;
    const double products = points * static_cast<double>(geometry.channels * geometry.features);
    constexpr double transform_cycles = 0.25;  // For each point and channel.
    const double keeping_factor = 1.5;  // For the weights' transforms, and the loads that bound it.
    const double cycles =
        (form.keeps_weights ? product_cycles(keeping_factor * products, 4 * taps)
                            : product_cycles(products, geometry.weight_bytes())) +
        transform_cycles * points * static_cast<double>(geometry.channels + geometry.features);
    if (cycles < least) std::tie(least, best) = std::pair(cycles, form);
  }
  return best;
}

Kernel lower_winograd(const Node& conv, WinogradForm form, Value result, ArrayId array,
                      Placement& placement) {
  return WinogradLowering(conv, form, result, array, placement).lower();
}

}  // namespace tenon::jit
