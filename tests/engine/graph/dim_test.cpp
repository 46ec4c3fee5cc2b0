#include <limits>

#include "printing.hpp"

namespace tenon {
namespace {

const Dim n = "n";
const Dim m = "m";

TEST_CASE("equal polynomials have one form") {
  CHECK((n + 1) * (n - 1) == n * n - 1);
  CHECK(n * m + m == m * (1 + n));
  CHECK(n - n == 0);
  CHECK(min(n, m) == min(m, n));
}

TEST_CASE("division rounds down, and by zero gives zero") {
  CHECK(Dim(-7) / 2 == -4);
  CHECK(Dim(-7) % 2 == 1);
  CHECK(Dim(7) / -2 == -4);
  CHECK(Dim(7) % -2 == -1);
  CHECK(n / 0 == 0);
  CHECK(ceil_divide(7, 2) == 4);
}

TEST_CASE("divisions simplify") {
  CHECK(n * m * 384 / (n * m) == 384);
  CHECK((4 * n + 5) / 4 == n + 1);
  CHECK((4 * n + 5) % 4 == 1);
  CHECK(n / 2 / 3 == n / 6);
  CHECK(n % 12 % 4 == n % 4);
  CHECK((n / 4 * 4 + n % 4).recombined() == n);
}

TEST_CASE("bounded symbols take a flat index apart again") {
  const Dim row = Dim::symbol("row", 0, m - 1);
  const Dim column = Dim::symbol("column", 0, n - 1);
  CHECK((row * n + column) / n == row);
  CHECK((row * n + column) % n == column);
  CHECK(provably_at_most(row * n + column, m * n - 1));
  CHECK(!provably_at_most(row, column));
}

TEST_CASE("extremes resolve where bounds decide them") {
  CHECK(min(n, std::numeric_limits<std::int64_t>::max()) == n);
  CHECK(max(n + std::numeric_limits<std::int64_t>::min(), -1) == -1);
  CHECK(max(n, n + m) == n + m);
  CHECK(provably_at_most(min(n, 512), n));
}

TEST_CASE("a proof whose bounds overflow fails quietly") {
  const Dim half = Dim::symbol("half", 0, (n - 1) / 2);
  CHECK(!provably_at_most(4 * half * ((m + 1) / 2) * ((n + 1) / 2) * (n % (3 * m)), 100));
}

TEST_CASE("expressions tell their symbols and slopes") {
  const Dim index = 3 * n * m + m / 2;
  CHECK(index.symbols().size() == 2);
  CHECK(index.slope(n) == 3 * m);
  CHECK(index.slope(m) == std::nullopt);
  CHECK(index.substitute({{"m", 4}}) == 12 * n + 2);
  CHECK(index.evaluate({{"n", 2}, {"m", 5}}) == 32);
}

TEST_CASE("expressions print readably") {
  CHECK(format_as(2 * n - 1) == "2*n - 1");
  CHECK(format_as((n + 1) / 2) == "(n + 1)/2");
  CHECK(describe(Shape{n, 32}) == "[n, 32]");
}

TEST_CASE("misused expressions are errors") {
  CHECK_THROWS_AS(Dim(std::numeric_limits<std::int64_t>::max()) + 1, GraphError);
  CHECK_THROWS_AS(n.value(), GraphError);
  CHECK_THROWS_AS(n.evaluate({}), InternalError);
}

}  // namespace
}  // namespace tenon
