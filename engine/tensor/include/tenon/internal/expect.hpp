#pragma once

#include <fmt/format.h>

#include <utility>

#include <tenon/error.hpp>

namespace tenon {

/// Throws GraphError with the complaint, unless the condition holds.
template <class... Arguments>
void expect(bool condition, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  if (!condition) throw GraphError(fmt::format(complaint, std::forward<Arguments>(arguments)...));
}

}  // namespace tenon
