// Operators on the boxes of object detectors. All are host calls.
#pragma once

#include <cstdint>

#include <tenon/graph.hpp>

namespace tenon {

struct RegionOptions {
  std::int64_t height = 1;
  std::int64_t width = 1;
  /// For `roi_align`: the samples along each side of a bin. 0 takes about one for each pixel.
  std::int64_t samples = 0;
  /// For `roi_align`: takes the largest weighted pixel of a bin, in the place of their sum.
  bool largest = false;
};

// These cut boxes out of `[batch, channels, height, width]`, and give `[boxes, channels,
// options.height, options.width]`. A box is (left, top, right, bottom), in pixels. `images` says
// which of the batch each lies in; one out of range is an InputError from the run.

/// Averages bilinear samples in each bin.
Value roi_align(Value x, Value boxes, Value images, const RegionOptions& options);
/// Rounds the boxes to whole pixels, and takes the largest in each bin, or 0 if it has none.
Value roi_max_pool(Value x, Value boxes, Value images, const RegionOptions& options);

/// For each image and class, keeps the best-scoring boxes that no better one overlaps by more than
/// `overlap` of their union: at most `limit`, each scoring above `threshold`. Those three are
/// scalars. It takes `[batch, boxes, 4]` pairs of opposite corners and `[batch, classes, boxes]`
/// scores, and gives i64 rows of (image, class, box), whose number is a new symbol.
Value non_max_suppression(Value corners, Value scores, Value limit, Value overlap, Value threshold);

}  // namespace tenon
