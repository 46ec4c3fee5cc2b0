// Builds random expressions twice, as a Dim and on plain integers, and checks that all that a Dim
// concludes holds for the integers. Generated code computes its addresses from these conclusions.
#include <array>
#include <random>

#include "printing.hpp"

namespace tenon {
namespace {

constexpr std::size_t point_count = 24;

/// An expression, with its value at each of a fixed set of points.
struct Sample {
  Dim dim;
  std::array<std::int64_t, point_count> values{};
  std::string spelling;
};

std::int64_t floor_divide(std::int64_t left, std::int64_t right) {
  return left / right - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
}

Sample number(std::int64_t value) {
  Sample sample{value, {}, std::to_string(value)};
  sample.values.fill(value);
  return sample;
}

Sample combine(const Sample& left, char operation, const Sample& right) {
  const auto apply = [&]<class T>(const T& x, const T& y, const T& quotient, const T& rest) -> T {
    using std::max, std::min;
    switch (operation) {
      case '+': return x + y;
      case '-': return x - y;
      case '*': return x * y;
      case '<': return min(x, y);
      case '>': return max(x, y);
      default: return operation == '/' ? quotient : rest;
    }
  };
  const bool divides = operation == '/' || operation == '%';
  Sample result{apply(left.dim, right.dim, divides ? left.dim / right.dim : 0,
                      divides ? left.dim % right.dim : 0),
                {},
                "(" + left.spelling + ' ' + operation + ' ' + right.spelling + ")"};
  for (std::size_t point = 0; point < point_count; ++point) {
    const std::int64_t x = left.values[point];
    const std::int64_t y = right.values[point];
    const std::int64_t quotient = divides ? floor_divide(x, y) : 0;
    result.values[point] = apply(x, y, quotient, x - quotient * y);
  }
  return result;
}

/// Sizes `n` and `m`, which are never 0 at a point, and symbols of every kind of range.
class Generator {
 public:
  explicit Generator(unsigned seed) : engine_(seed) {
    const Sample n = declare("n", 1, number(7), "n");
    const Sample m = declare("m", 1, number(5), "m");
    const Sample one = number(1);
    declare("z", 0, number(3), "z");
    declare("i", 0, combine(n, '-', one));
    declare("j", 0, combine(m, '-', one));
    declare("flat", 0, combine(combine(n, '*', m), '-', one));
    declare("tile", 0, combine(combine(n, '-', one), '/', number(2)));
    declare("lane", 0, number(3));
    declare("digit", 0, number(11));
    declare("offset", -5, number(4));
  }

  const Bindings& point(std::size_t index) const { return points_[index]; }
  const Sample& symbol() { return symbols_[between(0, std::ssize(symbols_) - 1)]; }

  Sample expression(int depth) {
    if (depth == 0) return between(0, 3) == 0 ? number(between(-6, 12)) : symbol();
    const Sample left = expression(depth - 1);
    const char operation = "++-*x//%%<>"[between(0, 10)];
    if (operation == '/' || operation == '%') return combine(left, operation, divisor());
    if (operation == '*') return combine(left, '*', expression(0));
    // As in a row-major offset.
    if (operation == 'x') return combine(combine(left, '*', divisor()), '+', expression(0));
    return combine(left, operation, expression(static_cast<int>(between(0, depth - 1))));
  }

 private:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(engine_);
  }

  /// `dim`, if given, declares a wider range than the values have.
  Sample declare(const std::string& name, std::int64_t low, const Sample& high,
                 const std::optional<Dim>& dim = {}) {
    Sample sample{dim.value_or(Dim::symbol(name, low, high.dim)), {}, name};
    for (std::size_t point = 0; point < point_count; ++point) {
      // Faults show at the ends of a range.
      const std::int64_t top = high.values[point];
      sample.values[point] = std::array{low, top, between(low, top)}[between(0, 2)];
      points_[point][name] = sample.values[point];
    }
    return symbols_.emplace_back(sample);
  }

  Sample divisor() {
    const Sample& size = symbols_[between(0, 1)];
    switch (between(0, 9)) {
      case 0:
      case 1: return size;
      case 2: return combine(size, '*', symbols_[between(0, 1)]);
      case 3: return combine(size, '*', number(between(2, 4)));
      case 4: return combine(size, '+', between(0, 1) == 0 ? number(between(1, 3)) : symbols_[2]);
      case 5: return combine(combine(size, '+', number(1)), '/', number(2));
      case 6: return number(between(-4, -1));
      default: return number(std::array{2, 3, 4, 6, 8, 12}[between(0, 5)]);
    }
  }

  std::mt19937 engine_;
  std::array<Bindings, point_count> points_;
  std::vector<Sample> symbols_;
};

/// Calls `check` on a few thousand random expressions.
void check_everywhere(const std::function<void(Generator&, const Sample&)>& check) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Generator generator(seed);
    for (int round = 0; round < 100; ++round) {
      const Sample sample = generator.expression(1 + round % 4);
      CAPTURE(seed, sample.spelling, sample.dim);
      check(generator, sample);
    }
  }
}

auto values_of(const Dim& dim, const Generator& generator) {
  std::array<std::int64_t, point_count> values{};
  for (std::size_t k = 0; k < point_count; ++k) values[k] = dim.evaluate(generator.point(k));
  return values;
}

TEST_CASE("simplification keeps values") {
  check_everywhere([](Generator& generator, const Sample& sample) {
    REQUIRE(values_of(sample.dim, generator) == sample.values);
    REQUIRE(values_of(sample.dim.recombined(), generator) == sample.values);
  });
}

TEST_CASE("ranges hold every value") {
  check_everywhere([](Generator&, const Sample& sample) {
    REQUIRE(sample.dim.range().low <= std::ranges::min(sample.values));
    REQUIRE(sample.dim.range().high >= std::ranges::max(sample.values));
  });
}

TEST_CASE("what is provably at most is at most") {
  int proofs = 0;
  check_everywhere([&](Generator& generator, const Sample& sample) {
    // The tightest bounds that fail somewhere are the likeliest to be proved by mistake.
    REQUIRE(!provably_at_most(sample.dim, std::ranges::max(sample.values) - 1));
    REQUIRE(!provably_at_most(std::ranges::min(sample.values) + 1, sample.dim));
    const Sample other = generator.expression(1);
    CAPTURE(other.dim);
    const std::int64_t excess = std::ranges::max(combine(sample, '-', other).values);
    REQUIRE(!provably_at_most(sample.dim, other.dim + excess - 1));
    proofs += provably_at_most(sample.dim, other.dim + excess) ? 1 : 0;
  });
  CHECK(proofs > 100);
}

TEST_CASE("substitution keeps values") {
  check_everywhere([](Generator& generator, const Sample& sample) {
    // A symbol becomes its own value at one point, or an expression that has that value there.
    const Bindings& point = generator.point(0);
    Substitution replacements;
    for (int k = 0; k < 3; ++k) {
      const Sample& symbol = generator.symbol();
      const Sample other = k == 0 ? generator.expression(1) : number(0);
      const bool is_divisor = symbol.dim.range().high == max_symbolic_extent;
      replacements[symbol.spelling] =
          is_divisor ? Dim(symbol.values[0]) : other.dim + symbol.values[0] - other.values[0];
    }
    REQUIRE(sample.dim.substitute(replacements).evaluate(point) == sample.values[0]);
  });
}

TEST_CASE("a slope is the change for one step") {
  check_everywhere([](Generator& generator, const Sample& sample) {
    const Sample& symbol = generator.symbol();
    const std::optional<Dim> slope = sample.dim.slope(symbol.dim);
    if (!slope) return;
    Bindings next = generator.point(0);
    ++next[symbol.spelling];
    REQUIRE(sample.dim.evaluate(next) - sample.values[0] == slope->evaluate(next));
  });
}

}  // namespace
}  // namespace tenon
