#pragma once

#include <algorithm>
#include <vector>

namespace tenon::jit {

/// The position of `item`, which is appended if it is new.
template <class T>
int intern(std::vector<T>& list, const T& item) {
  if (!std::ranges::contains(list, item)) list.push_back(item);
  return static_cast<int>(std::ranges::find(list, item) - list.begin());
}

}  // namespace tenon::jit
