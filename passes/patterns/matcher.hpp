#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include <tenon/pattern.hpp>

namespace tenon {

/// What a pattern can ask of a value that its node does not tell.
struct Survey {
  Survey() = default;
  explicit Survey(const Graph& graph);

  std::vector<int> uses;                                         ///< By value id.
  std::unordered_map<int, std::vector<OperatorRecord>> records;  ///< By their result's id.
};

/// Offers `accept` each way in which `pattern` fits `root`, and says whether it took one.
bool try_matches(const Pattern& pattern, Value root, const Survey& survey,
                 const std::function<bool(const Match&)>& accept);

}  // namespace tenon
