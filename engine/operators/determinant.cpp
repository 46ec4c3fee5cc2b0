#include <algorithm>
#include <cmath>

#include <tenon/operators/contractions.hpp>

#include "building.hpp"

namespace tenon {
namespace {

/// Gaussian elimination with partial pivoting, which uses up the matrix.
double eliminate(std::span<double> matrix, std::size_t side) {
  const auto row = [&](std::size_t number) { return matrix.subspan(number * side, side); };
  if (std::ranges::any_of(matrix, [](double element) { return std::isnan(element); })) return NAN;
  double result = 1;
  for (std::size_t column = 0; column < side; ++column) {
    const std::size_t best =
        std::ranges::max(std::views::iota(column, side), {},
                         [&](std::size_t k) { return std::abs(row(k)[column]); });
    const std::span<double> pivot = row(column);
    if (best != column) std::ranges::swap_ranges(pivot, row(best));
    if (pivot[column] == 0) return 0;
    result *= best == column ? pivot[column] : -pivot[column];
    for (std::size_t below = column + 1; below < side; ++below) {
      const std::span<double> target = row(below);
      const double factor = target[column] / pivot[column];
      for (std::size_t k = column + 1; k < side; ++k) target[k] -= factor * pivot[k];
    }
  }
  return result;
}

std::vector<Tensor> find_determinants(std::span<const Tensor> operands) {
  const Extents& extents = operands[0].extents();
  const std::size_t side = extents.back();
  Tensor result(f64, {extents.begin(), extents.end() - 2});
  std::vector<double> matrix;
  for (const auto [number, answer] : std::views::enumerate(result.elements<double>())) {
    matrix.assign_range(operands[0].elements<double>().subspan(number * side * side, side * side));
    answer = eliminate(matrix, side);
  }
  return {result};
}

}  // namespace

Value determinant(Value x) {
  require(x.graph(), size_along(x, -2), Requirement::Relation::equal, size_along(x, -1),
          "only square matrices have determinants");
  const TensorType type{f64, {x.shape().begin(), x.shape().end() - 2}};
  const Value wide = cast(host_floats(x), f64);
  return cast(host_call<find_determinants>("determinant", {wide}, {type})[0], x.element_type());
}

}  // namespace tenon
