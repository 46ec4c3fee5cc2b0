// The weights with which interpolation blends neighbouring elements.
#pragma once

#include <tenon/operators/sampling.hpp>

namespace tenon {

/// How far a linear or cubic filter reaches to each side.
inline int filter_radius(Interpolation interpolation) {
  return interpolation == Interpolation::cubic ? 2 : 1;
}

/// The weight of an element at `distance`, which is not negative. The cubic is Keys's.
inline Value filter_weight(Value distance, Interpolation interpolation, double cubic = -0.75) {
  if (interpolation == Interpolation::linear) return maximum(1 - distance, 0);
  const Value near = (distance * (cubic + 2) - (cubic + 3)) * distance * distance + 1;
  const Value far = (((distance - 5) * distance + 8) * distance - 4) * cubic;
  return where(distance >= 2, 0, where(distance > 1, far, near));
}

}  // namespace tenon
