// Pooling over boxes. The work differs from box to box, so these are host calls. They read the
// image channels-last, which makes each pixel a few vectors.
#include <algorithm>
#include <cmath>

#include <tenon/operators/detection.hpp>
#include <tenon/operators/movement.hpp>

#include "building.hpp"

namespace tenon {
namespace {

/// What one bin reads along one axis. A bin's pixels are all pairs of a row and a column.
struct Side {
  struct Tap {
    std::int64_t pixel;
    double weight;
  };
  std::vector<Tap> taps;
  bool overhangs = false;  ///< Some samples lie outside the image, and count as zero.
};

/// Part `number` of `bins`, between `start` and `end`, in an axis of `size`.
struct Span {
  double start;
  double end;
  std::int64_t number;
  std::int64_t bins;
  std::int64_t size;
};

using SideRule = void (*)(const Span&, const RegionOptions&, Side&);

void bilinear_side(const Span& span, const RegionOptions& options, Side& side) {
  constexpr double most_samples = 1 << 16;
  const double length = (span.end - span.start) / static_cast<double>(span.bins);
  const double count =
      options.samples > 0 ? static_cast<double>(options.samples) : std::ceil(length);
  if (count > most_samples) {
    throw InputError(
        fmt::format("roi_align: a bin needs {} samples along one side, but the limit "
                    "is {}; check the boxes and their scale",
                    count, most_samples));
  }
  const auto add = [&](std::int64_t pixel, double weight) {
    if (options.largest) return side.taps.push_back({pixel, weight});
    // Neighbouring samples share pixels.
    for (Side::Tap& tap : side.taps | std::views::reverse | std::views::take(2)) {
      if (tap.pixel != pixel) continue;
      tap.weight += weight / count;
      return;
    }
    side.taps.push_back({pixel, weight / count});
  };
  const auto last = static_cast<double>(span.size - 1);
  for (int sample = 0; sample < count; ++sample) {
    const double place =
        span.start + length * (static_cast<double>(span.number) + (sample + 0.5) / count);
    if (place < -1 || place > last + 1 || span.size == 0) {
      side.overhangs = true;
      continue;
    }
    const double within = std::clamp(place, 0.0, last);
    const auto below = static_cast<std::int64_t>(within);
    add(below, 1 - (within - std::floor(within)));
    add(std::min(below + 1, span.size - 1), within - std::floor(within));
  }
}

void whole_pixel_side(const Span& span, const RegionOptions& /*options*/, Side& side) {
  const double start = std::round(span.start);
  const double length = std::max(std::round(span.end) - start + 1, 1.0);
  const auto edge = [&](std::int64_t number) {
    return length * static_cast<double>(number) / static_cast<double>(span.bins);
  };
  const auto pixel = [&](double offset) {
    return static_cast<std::int64_t>(
        std::clamp(start + offset, 0.0, static_cast<double>(span.size)));
  };
  const std::int64_t end = pixel(std::ceil(edge(span.number + 1)));
  for (std::int64_t k = pixel(std::floor(edge(span.number))); k < end; ++k)
    side.taps.push_back({k, 1});
}

/// Pools `count` neighbouring channels of one bin, whose totals stay in registers.
template <int count, bool largest, class T>
void pool_channels(const T* image, std::int64_t width, std::int64_t channels, const Side& rows,
                   const Side& columns, T* result) {
  const bool from_zero =
      !largest || rows.overhangs || columns.overhangs || rows.taps.empty() || columns.taps.empty();
  std::array<T, count> totals;
  totals.fill(from_zero ? 0 : -INFINITY);
  for (const Side::Tap& row : rows.taps) {
    for (const Side::Tap& column : columns.taps) {
      const T* const pixel = image + (row.pixel * width + column.pixel) * channels;
      const auto weight = static_cast<T>(row.weight * column.weight);
#pragma GCC unroll 32
      for (int k = 0; k < count; ++k) {
        const T term = pixel[k] * weight;
        totals[k] = !largest                               ? totals[k] + term
                    : term > totals[k] || std::isnan(term) ? term
                                                           : totals[k];
      }
    }
  }
  std::ranges::copy(totals, result);
}

template <bool largest, class T>
void pool_bin(const T* image, std::int64_t width, std::int64_t channels, const Side& rows,
              const Side& columns, T* result) {
  constexpr int block = 32;
  std::int64_t k = 0;
  for (; k + block <= channels; k += block) {
    pool_channels<block, largest>(image + k, width, channels, rows, columns, result + k);
  }
  for (; k < channels; ++k) {
    pool_channels<1, largest>(image + k, width, channels, rows, columns, result + k);
  }
}

template <class T>
Tensor pool_boxes(std::span<const Tensor> operands, const RegionOptions& options, SideRule rule) {
  const Extents& extents = operands[0].extents();
  const std::int64_t channels = extents[3];
  Tensor result(operands[0].type(), {operands[2].size(), options.height, options.width, channels});
  if (result.size() == 0) return result;
  T* next = result.elements<T>().data();
  std::vector<Side> rows(options.height);
  std::vector<Side> columns(options.width);
  for (const auto [number, image] : std::views::enumerate(operands[2].elements<std::int64_t>())) {
    const std::span<const double> box = operands[1].elements<double>().subspan(4 * number, 4);
    if (image < 0 || image >= extents[0] || !std::isfinite((box[2] - box[0]) + (box[3] - box[1]))) {
      throw InputError(
          fmt::format("box {} is not finite, or its image, {}, is not in a batch of {}", number,
                      image, extents[0]));
    }
    const auto plan = [&](std::vector<Side>& sides, double start, double end, std::int64_t size) {
      for (const auto [bin, side] : std::views::enumerate(sides)) {
        side.taps.clear();
        side.overhangs = false;
        rule({start, end, bin, std::ssize(sides), size}, options, side);
      }
    };
    plan(rows, box[1], box[3], extents[1]);
    plan(columns, box[0], box[2], extents[2]);
    const T* const pixels =
        operands[0].elements<T>().data() + image * extents[1] * extents[2] * channels;
    for (const Side& row : rows) {
      for (const Side& column : columns) {
        (options.largest ? pool_bin<true, T> : pool_bin<false, T>)(pixels, extents[2], channels,
                                                                   row, column, next);
        next += channels;
      }
    }
  }
  return result;
}

/// Takes the image, the boxes, their images and the options.
template <SideRule rule>
std::vector<Tensor> pool_regions(std::span<const Tensor> operands) {
  const std::span<const std::int64_t> numbers = operands[3].elements<std::int64_t>();
  const RegionOptions options{numbers[0], numbers[1], numbers[2], numbers[3] != 0};
  return {(operands[0].type() == f64 ? pool_boxes<double> : pool_boxes<float>)(operands, options,
                                                                               rule)};
}

template <SideRule rule>
Value pooled(std::string name, Value x, Value boxes, Value images, const RegionOptions& options) {
  expect(x.rank() == 4, "{} must be [batch, channels, height, width]", x.type());
  expect(options.height > 0 && options.width > 0, "the pooled sizes must be positive");
  const Dim count = size_along(boxes, 0);
  const Value pixels = transpose(host_floats(x), {0, 2, 3, 1});
  const Value bins = host_call<pool_regions<rule>>(
      std::move(name),
      {pixels, cast(assume_shape(boxes, {count, 4}, "a box has four coordinates"), f64),
       cast(assume_shape(images, {count}, "each box needs an image"), i64),
       dimensions(x.graph(), {options.height, options.width, options.samples, options.largest})},
      {{pixels.element_type(), {count, options.height, options.width, x.shape()[1]}}})[0];
  return cast(transpose(bins, {0, 3, 1, 2}), x.element_type());
}

}  // namespace

Value roi_align(Value x, Value boxes, Value images, const RegionOptions& options) {
  return pooled<bilinear_side>("roi_align", x, boxes, images, options);
}

Value roi_max_pool(Value x, Value boxes, Value images, const RegionOptions& options) {
  return pooled<whole_pixel_side>("roi_max_pool", x, boxes, images,
                                  {options.height, options.width, 0, true});
}

}  // namespace tenon
