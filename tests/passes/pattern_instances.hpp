#pragma once

#include <optional>

#include <support/random.hpp>
#include <tenon/pattern.hpp>

namespace tenon::test {

/// A small random graph whose output is built to fit `pattern`, or nothing if this draw does not
/// work out. Its float constants are powers of two, zero, infinity or NaN, so that rescaling is
/// exact. Its only symbol is `n`, which must be 3.
std::optional<Graph> random_instance(const Pattern& pattern, Random& random);

}  // namespace tenon::test
