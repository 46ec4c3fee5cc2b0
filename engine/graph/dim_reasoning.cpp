// The operations on a Dim that simplify by reasoning about bounds and divisibility.
#include <algorithm>
#include <numeric>

#include <tenon/dim.hpp>

namespace tenon {
namespace {

using Kind = Dim::Atom::Kind;

/// The product of a few sums has hundreds of terms. Reasoning takes at least their square, and
/// rarely finds anything there.
bool is_unwieldy(const Dim& dim) {
  constexpr std::size_t most_terms = 24;
  return dim.terms().size() > most_terms;
}

/// A term with its factors as expressions. Unlike a Dim::Term, it may be a plain number.
struct Monomial {
  std::int64_t coefficient;
  std::vector<Dim> factors;

  Dim expression() const { return coefficient * product(factors); }
};

std::vector<Monomial> monomials(const Dim& dim) {
  std::vector<Monomial> all;
  if (dim.constant_term() != 0) all.push_back({dim.constant_term(), {}});
  for (const Dim::Term& term : dim.terms()) {
    Monomial& monomial = all.emplace_back(term.coefficient);
    for (const auto& factor : term.factors) monomial.factors.emplace_back(Dim::Term{1, {factor}});
  }
  return all;
}

std::optional<Dim> divide_exactly(Monomial dividend, const Monomial& divisor) {
  if (divisor.coefficient <= 0 || dividend.coefficient % divisor.coefficient != 0) return {};
  dividend.coefficient /= divisor.coefficient;
  for (const Dim& factor : divisor.factors) {
    const auto found = std::ranges::find(dividend.factors, factor);
    if (found == dividend.factors.end()) return {};
    dividend.factors.erase(found);
  }
  return dividend.expression();
}

Dim common_factor(const Monomial& left, const Monomial& right) {
  Monomial common{std::gcd(left.coefficient, right.coefficient), {}};
  std::ranges::set_intersection(left.factors, right.factors, std::back_inserter(common.factors),
                                FormLess());
  return common.expression();
}

/// Whether arithmetic on `dim` might overflow, as on the "no limit" bounds of a slice.
bool is_extreme(const Dim& dim) {
  constexpr std::int64_t huge = std::int64_t{1} << 60;
  return dim.constant_term() >= huge || dim.constant_term() <= -huge;
}

bool provably_nonnegative(const Dim& dim, int depth) {
  const Dim::Range range = dim.range();
  if (range.low >= 0) return true;
  if (range.high < 0 || depth == 0 || is_unwieldy(dim)) return false;

  // Weaken one factor to a symbolic bound of it, in the hope that terms then cancel.
  for (const Monomial& term : monomials(dim)) {
    for (std::size_t position = 0; position < term.factors.size(); ++position) {
      Monomial others = term;
      others.factors.erase(others.factors.begin() + static_cast<std::ptrdiff_t>(position));
      if (product(others.factors).range().low < 0) continue;
      const Dim::Atom& atom = *term.factors[position].as_atom();
      const auto holds_at = [&](const Dim& bound) {
        return provably_nonnegative(dim + others.expression() * (bound - term.factors[position]),
                                    depth - 1);
      };
      const bool subtracted = term.coefficient < 0;
      if (atom.kind == Kind::minimum || atom.kind == Kind::maximum) {
        if (is_extreme(atom.left) || is_extreme(atom.right)) continue;
        return subtracted == (atom.kind == Kind::minimum)
                   ? holds_at(atom.left) || holds_at(atom.right)
                   : holds_at(atom.left) && holds_at(atom.right);
      }
      if (!subtracted || atom.right.is_static()) continue;
      if (atom.kind == Kind::symbol) return holds_at(atom.right);
      if (atom.kind == Kind::remainder) return holds_at(atom.right - 1);
    }
  }
  // What is left has numeric bounds, which matter once they scale a symbol: `3*n - i*n`.
  for (const Monomial& term : monomials(dim)) {
    if (term.coefficient > 0 || term.factors.size() < 2) continue;
    const auto smallest = std::ranges::min_element(
        term.factors, {}, [](const Dim& factor) { return factor.range().high; });
    Monomial weakened = term;
    weakened.factors[smallest - term.factors.begin()] = smallest->range().high;
    if (smallest->range().high >= max_symbolic_extent ||
        std::ranges::any_of(term.factors, [](const Dim& part) { return part.range().low < 0; })) {
      return false;
    }
    return provably_nonnegative(dim - term.expression() + weakened.expression(), depth - 1);
  }
  return false;
}

bool provably_below(const Dim& value, const Dim& limit) {
  return provably_at_most(0, value) && provably_at_most(value, limit - 1);
}

struct Division {
  Dim quotient;
  Dim remainder;
};

/// Takes the evident multiples of `divisor` out of `dividend`. The remainder may be of any size.
Division take_multiples(const Dim& dividend, const Dim& divisor) {
  Division result{0, dividend};
  if (divisor.is_static()) {
    result.quotient = Dim(dividend.constant_term()) / divisor;
    result.remainder = dividend - result.quotient * divisor;
  }
  const Monomial leading = monomials(divisor).back();
  for (const Monomial& term : monomials(result.remainder)) {
    const std::optional<Dim> multiple = divide_exactly(term, leading);
    if (!multiple) continue;
    const Dim rest = result.remainder - *multiple * divisor;
    if (monomials(rest).size() < monomials(result.remainder).size()) {
      result = {result.quotient + *multiple, rest};
    }
  }
  return result;
}

Division divide(const Dim& dividend, const Dim& divisor);

/// Divides what holds no evident multiple of the divisor.
Division divide_rest(const Dim& rest, const Dim& divisor) {
  if (provably_below(rest, divisor) || rest == 0) return {0, rest};

  // (g*a + b) / (g*d) is a / d when b is below g.
  if (const std::vector<Monomial> divisors = monomials(divisor); divisors.size() == 1) {
    for (const Monomial& term : monomials(rest)) {
      const Dim common = common_factor(term, divisors[0]);
      if (common == 1 || common == divisor || term.factors.empty()) continue;
      const auto [high, low] = take_multiples(rest, common);
      if (!provably_below(low, common) && low != 0) continue;
      const Division inner = divide(high, take_multiples(divisor, common).quotient);
      return {inner.quotient, inner.remainder * common + low};
    }
  }

  Division result{Dim(Dim::Atom{Kind::quotient, {}, rest, divisor}),
                  Dim(Dim::Atom{Kind::remainder, {}, rest, divisor})};
  const Dim variable_part = rest - rest.constant_term();
  const Dim::Atom* atom = variable_part.as_atom();
  if (atom && atom->kind == Kind::quotient) {
    result.quotient = (atom->left + rest.constant_term() * atom->right) / (atom->right * divisor);
    if (result.quotient == 0) result.remainder = rest;
  } else if (atom && atom->kind == Kind::remainder && rest.constant_term() == 0) {
    const auto [digits, excess] = take_multiples(atom->right, divisor);
    if (excess == 0) result = {atom->left / divisor % digits, atom->left % divisor};
  }
  return result;
}

Division divide(const Dim& dividend, const Dim& divisor) {
  if (divisor == 0) return {0, dividend};
  if (divisor == 1) return {dividend, 0};
  if (divisor.is_static() && divisor.value() < 0) {
    const Division mirrored = divide(-dividend, -divisor);
    return {mirrored.quotient, -mirrored.remainder};
  }
  if (dividend.is_static() && divisor.is_static()) {
    const std::int64_t quotient = dividend.value() / divisor.value();
    const std::int64_t remainder = dividend.value() % divisor.value();
    if (remainder < 0) return {quotient - 1, remainder + divisor.value()};
    return {quotient, remainder};
  }
  if (dividend == divisor) return {1, 0};
  if (is_unwieldy(dividend) || is_unwieldy(divisor)) {
    return {Dim(Dim::Atom{Kind::quotient, {}, dividend, divisor}),
            Dim(Dim::Atom{Kind::remainder, {}, dividend, divisor})};
  }
  const Division evident = take_multiples(dividend, divisor);
  const Division rest = divide_rest(evident.remainder, divisor);
  return {evident.quotient + rest.quotient, rest.remainder};
}

Dim extremum(Kind kind, const Dim& left, const Dim& right) {
  if (provably_at_most(left, right)) return kind == Kind::minimum ? left : right;
  if (provably_at_most(right, left)) return kind == Kind::minimum ? right : left;
  const auto [first, second] = std::minmax(left, right, FormLess());
  return Dim(Dim::Atom{kind, {}, first, second});
}

}  // namespace

bool provably_at_most(const Dim& left, const Dim& right) {
  // Ranges first: they settle the extreme values that a subtraction would overflow on.
  const Dim::Range a = left.range();
  const Dim::Range b = right.range();
  if (a.high <= b.low) return true;
  if (a.low > b.high || is_extreme(left) || is_extreme(right)) return false;
  constexpr int depth = 8;
  try {
    return provably_nonnegative(right - left, depth);
  } catch (const GraphError&) {
    return false;  // A product of bounds overflowed, which proves nothing.
  }
}

Dim operator/(const Dim& left, const Dim& right) {
  return divide(left, right).quotient;
}

Dim operator%(const Dim& left, const Dim& right) {
  return divide(left, right).remainder;
}

Dim ceil_divide(const Dim& left, const Dim& right) {
  return (left + right - 1) / right;
}

Dim min(const Dim& left, const Dim& right) {
  return extremum(Kind::minimum, left, right);
}

Dim max(const Dim& left, const Dim& right) {
  return extremum(Kind::maximum, left, right);
}

Dim clamp(const Dim& value, const Dim& low, const Dim& high) {
  return min(max(value, low), high);
}

}  // namespace tenon
