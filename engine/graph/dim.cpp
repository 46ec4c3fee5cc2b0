// The polynomial form of a Dim, and what can be read from it.
#include <tenon/dim.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace tenon {
namespace {

using Kind = Dim::Atom::Kind;
using Factor = std::shared_ptr<const Dim::Atom>;

// The extremes stand for "unbounded" in a range.
constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

[[noreturn]] void overflow() {
  throw GraphError("a size overflows 64 bits");
}
std::int64_t checked_add(std::int64_t left, std::int64_t right) {
  if (__builtin_add_overflow(left, right, &left)) overflow();
  return left;
}
std::int64_t checked_multiply(std::int64_t left, std::int64_t right) {
  if (__builtin_mul_overflow(left, right, &left)) overflow();
  return left;
}

std::strong_ordering compare_atoms(const Factor& left, const Factor& right) {
  if (left == right) return std::strong_ordering::equal;
  if (const auto order = std::tie(left->kind, left->name) <=> std::tie(right->kind, right->name);
      order != 0) {
    return order;
  }
  const auto order = compare_forms(left->left, right->left);
  return order != 0 ? order : compare_forms(left->right, right->right);
}

std::strong_ordering compare_factors(const Dim::Term& left, const Dim::Term& right) {
  return std::lexicographical_compare_three_way(left.factors.begin(), left.factors.end(),
                                                right.factors.begin(), right.factors.end(),
                                                compare_atoms);
}

Dim::Range multiply_ranges(Dim::Range left, Dim::Range right) {
  const auto saturated = [](std::int64_t a, std::int64_t b) {
    std::int64_t result = 0;
    const bool unbounded = a == lowest || a == highest || b == lowest || b == highest;
    if (a == 0 || b == 0 || (!unbounded && !__builtin_mul_overflow(a, b, &result))) return result;
    return (a < 0) == (b < 0) ? highest : lowest;
  };
  const auto [low, high] =
      std::minmax({saturated(left.low, right.low), saturated(left.low, right.high),
                   saturated(left.high, right.low), saturated(left.high, right.high)});
  return {low, high};
}

Dim::Range add_ranges(Dim::Range left, Dim::Range right) {
  const auto saturated = [](std::int64_t a, std::int64_t b, std::int64_t unbounded) {
    return a == unbounded || b == unbounded || __builtin_add_overflow(a, b, &a) ? unbounded : a;
  };
  return {saturated(left.low, right.low, lowest), saturated(left.high, right.high, highest)};
}

Dim::Range range_of(const Dim::Atom& atom) {
  const Dim::Range left = atom.left.range();
  const Dim::Range right = atom.right.range();
  switch (atom.kind) {
    case Kind::symbol: return {left.low, std::max(left.low, right.high)};
    case Kind::quotient: {
      const std::int64_t least = std::max<std::int64_t>(right.low, 1);
      const auto divide = [](std::int64_t bound, std::int64_t divisor) {
        return bound == lowest || bound == highest ? bound : (Dim(bound) / divisor).value();
      };
      if (atom.right.is_static()) return {divide(left.low, least), divide(left.high, least)};
      return {divide(std::min<std::int64_t>(left.low, 0), least),
              divide(std::max<std::int64_t>(left.high, 0), least)};
    }
    case Kind::remainder: return {0, std::max<std::int64_t>(right.high - 1, 0)};
    case Kind::minimum: return {std::min(left.low, right.low), std::min(left.high, right.high)};
    case Kind::maximum: break;
  }
  return {std::max(left.low, right.low), std::max(left.high, right.high)};
}

Dim combine(Kind kind, const Dim& left, const Dim& right) {
  switch (kind) {
    case Kind::quotient: return left / right;
    case Kind::remainder: return left % right;
    case Kind::minimum: return min(left, right);
    default: return max(left, right);
  }
}

/// Rebuilds `dim` with each of its outermost atoms passed through `transform`.
Dim map_atoms(const Dim& dim, const std::function<Dim(const Factor&)>& transform) {
  std::vector<Dim> parts{dim.constant_term()};
  for (const Dim::Term& term : dim.terms()) {
    Dim product = term.coefficient;
    for (const Factor& factor : term.factors) product = product * transform(factor);
    parts.push_back(std::move(product));
  }
  // Adding in pairs keeps a long polynomial from being sorted once for each term.
  for (std::size_t next = 0; next + 1 < parts.size(); next += 2)
    parts.push_back(parts[next] + parts[next + 1]);
  return parts.back();
}

std::string format_atom(const Dim::Atom& atom, bool alone) {
  const auto operand = [](const Dim& dim) {
    return dim.is_static() || dim.as_symbol() ? format_as(dim) : fmt::format("({})", dim);
  };
  switch (atom.kind) {
    case Kind::symbol: return atom.name;
    case Kind::minimum: return fmt::format("min({}, {})", atom.left, atom.right);
    case Kind::maximum: return fmt::format("max({}, {})", atom.left, atom.right);
    default: break;
  }
  const std::string text = fmt::format(
      "{}{}{}", operand(atom.left), atom.kind == Kind::quotient ? '/' : '%', operand(atom.right));
  return alone ? text : fmt::format("({})", text);
}

}  // namespace

Dim::Dim(std::string name) : Dim(symbol(std::move(name), 0, max_symbolic_extent)) {}

Dim::Dim(Atom atom) {
  atom.range = range_of(atom);
  *this = Dim(Term{1, {std::make_shared<const Atom>(std::move(atom))}});
}

Dim::Dim(const Term& term) {
  if (term.coefficient == 0) return;
  terms_ = std::make_shared<const std::vector<Term>>(1, term);
}

Dim::Dim(std::int64_t constant, std::vector<Term> terms) : constant_(constant) {
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return compare_factors(a, b) < 0; });
  // Like terms gather in the last of them.
  for (std::size_t next = 1; next < terms.size(); ++next) {
    if (compare_factors(terms[next - 1], terms[next]) != 0) continue;
    terms[next].coefficient =
        checked_add(terms[next].coefficient, std::exchange(terms[next - 1].coefficient, 0));
  }
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  if (!terms.empty()) terms_ = std::make_shared<const std::vector<Term>>(std::move(terms));
}

Dim Dim::symbol(std::string name, std::int64_t low, Dim high) {
  return Dim(Atom{Kind::symbol, std::move(name), low, std::move(high)});
}

std::int64_t Dim::value() const {
  if (!is_static()) throw GraphError(fmt::format("the size {} must be a fixed number here", *this));
  return constant_;
}

const Dim::Atom* Dim::as_atom() const {
  const std::span<const Term> all = terms();
  const bool bare =
      constant_ == 0 && all.size() == 1 && all[0].coefficient == 1 && all[0].factors.size() == 1;
  return bare ? all[0].factors[0].get() : nullptr;
}

const std::string* Dim::as_symbol() const {
  const Atom* atom = as_atom();
  return atom && atom->kind == Kind::symbol ? &atom->name : nullptr;
}

std::span<const Dim::Term> Dim::terms() const {
  return terms_ ? std::span(*terms_) : std::span<const Term>();
}

Dim::Range Dim::range() const {
  Range sum{constant_, constant_};
  for (const Term& term : terms()) {
    Range product{term.coefficient, term.coefficient};
    for (const Factor& factor : term.factors) product = multiply_ranges(product, factor->range);
    sum = add_ranges(sum, product);
  }
  return sum;
}

void Dim::for_each_atom(const std::function<void(const Atom&)>& visitor) const {
  for (const Term& term : terms()) {
    for (const Factor& factor : term.factors) {
      if (factor->kind != Kind::symbol) {
        factor->left.for_each_atom(visitor);
        factor->right.for_each_atom(visitor);
      }
      visitor(*factor);
    }
  }
}

int Dim::atom_count() const {
  int count = 0;
  for_each_atom([&](const Atom&) { ++count; });
  return count;
}

int Dim::division_count() const {
  int count = 0;
  for_each_atom([&](const Atom& atom) {
    count += atom.kind == Kind::quotient || atom.kind == Kind::remainder;
  });
  return count;
}

std::vector<std::string> Dim::symbols() const {
  std::vector<std::string> names;
  for_each_atom([&](const Atom& atom) {
    if (atom.kind == Kind::symbol && !std::ranges::contains(names, atom.name)) {
      names.push_back(atom.name);
    }
  });
  return names;
}

bool Dim::depends_on(const Dim& symbol) const {
  bool found = false;
  for_each_atom([&](const Atom& atom) { found = found || atom.name == *symbol.as_symbol(); });
  return found;
}

std::optional<Dim> Dim::slope(const Dim& symbol) const {
  Dim slope;
  for (const Term& term : terms()) {
    Term rest{term.coefficient, {}};
    for (const Factor& factor : term.factors) {
      if (factor->name == *symbol.as_symbol()) continue;
      if (factor->kind != Kind::symbol &&
          (factor->left.depends_on(symbol) || factor->right.depends_on(symbol))) {
        return std::nullopt;
      }
      rest.factors.push_back(factor);
    }
    const std::size_t power = term.factors.size() - rest.factors.size();
    if (power > 1) return std::nullopt;
    if (power == 1) slope = slope + (rest.factors.empty() ? Dim(rest.coefficient) : Dim(rest));
  }
  return slope;
}

Dim Dim::substitute(const Substitution& replacements) const {
  bool affected = false;
  for_each_atom([&](const Atom& atom) { affected = affected || replacements.contains(atom.name); });
  if (!affected) return *this;
  return map_atoms(*this, [&](const Factor& atom) {
    if (atom->kind != Kind::symbol) {
      return combine(atom->kind, atom->left.substitute(replacements),
                     atom->right.substitute(replacements));
    }
    const auto found = replacements.find(atom->name);
    return found != replacements.end() ? found->second : Dim(Term{1, {atom}});
  });
}

Dim Dim::recombined() const {
  const int before = division_count();
  if (before < 2) return *this;
  const Dim expanded = map_atoms(*this, [](const Factor& atom) {
    if (atom->kind != Kind::remainder) return Dim(Term{1, {atom}});
    return atom->left - atom->left / atom->right * atom->right;
  });
  return expanded.division_count() < before ? expanded : *this;
}

std::int64_t Dim::evaluate(const Bindings& bindings) const {
  const auto evaluate_atom = [&](const Atom& atom) {
    if (atom.kind != Kind::symbol) {
      return combine(atom.kind, atom.left.evaluate(bindings), atom.right.evaluate(bindings))
          .value();
    }
    const auto found = bindings.find(atom.name);
    if (found == bindings.end()) {
      throw InternalError(fmt::format("the symbol '{}' has no value", atom.name));
    }
    return found->second;
  };
  std::int64_t sum = constant_;
  for (const Term& term : terms()) {
    std::int64_t product = term.coefficient;
    for (const Factor& factor : term.factors) {
      product = checked_multiply(product, evaluate_atom(*factor));
    }
    sum = checked_add(sum, product);
  }
  return sum;
}

std::optional<std::int64_t> Dim::try_evaluate(const Bindings& bindings) const {
  bool is_known = true;
  for_each_atom([&](const Atom& atom) {
    is_known = is_known && (atom.kind != Kind::symbol || bindings.contains(atom.name));
  });
  return is_known ? std::optional(evaluate(bindings)) : std::nullopt;
}

Dim operator+(const Dim& left, const Dim& right) {
  if (left.is_static() || right.is_static()) {
    Dim sum = left.is_static() ? right : left;
    sum.constant_ = checked_add(left.constant_, right.constant_);
    return sum;
  }
  std::vector<Dim::Term> terms;
  terms.reserve(left.terms().size() + right.terms().size());
  terms.append_range(left.terms());
  terms.append_range(right.terms());
  return {checked_add(left.constant_, right.constant_), std::move(terms)};
}

Dim operator*(const Dim& left, const Dim& right) {
  const std::int64_t constant = checked_multiply(left.constant_, right.constant_);
  if (left.is_static() && right.is_static()) return constant;
  if (left == 1) return right;
  if (right == 1) return left;
  std::vector<Dim::Term> terms;
  const auto add_scaled = [&](const Dim& dim, std::int64_t scale) {
    if (scale == 0) return;
    for (const Dim::Term& term : dim.terms()) {
      terms.push_back({checked_multiply(term.coefficient, scale), term.factors});
    }
  };
  add_scaled(left, right.constant_);
  add_scaled(right, left.constant_);
  for (const Dim::Term& a : left.terms()) {
    for (const Dim::Term& b : right.terms()) {
      Dim::Term& term = terms.emplace_back(checked_multiply(a.coefficient, b.coefficient));
      std::ranges::merge(a.factors, b.factors, std::back_inserter(term.factors),
                         [](const Factor& x, const Factor& y) { return compare_atoms(x, y) < 0; });
    }
  }
  return {constant, std::move(terms)};
}

std::strong_ordering compare_forms(const Dim& left, const Dim& right) {
  if (left.constant_ != right.constant_ || left.terms_ == right.terms_) {
    return left.constant_ <=> right.constant_;
  }
  return std::lexicographical_compare_three_way(
      left.terms().begin(), left.terms().end(), right.terms().begin(), right.terms().end(),
      [](const Dim::Term& a, const Dim::Term& b) {
        return a.coefficient != b.coefficient ? a.coefficient <=> b.coefficient
                                              : compare_factors(a, b);
      });
}

bool operator==(const Dim& left, const Dim& right) {
  return compare_forms(left, right) == 0;
}

Dim operator-(const Dim& operand) {
  return operand * -1;
}

Dim operator-(const Dim& left, const Dim& right) {
  return left + -right;
}

Dim round_up(const Dim& value, const Dim& step) {
  return ceil_divide(value, step) * step;
}

std::string format_as(const Dim& dim) {
  std::string text;
  const auto append = [&](std::int64_t coefficient, std::vector<std::string> factors) {
    const bool negative = coefficient < 0;
    const std::string magnitude = std::to_string(coefficient).substr(negative ? 1 : 0);
    if (magnitude != "1" || factors.empty()) factors.insert(factors.begin(), magnitude);
    if (!text.empty()) text += negative ? " - " : " + ";
    if (text.empty() && negative) text += '-';
    text += fmt::format("{}", fmt::join(factors, "*"));
  };
  for (const Dim::Term& term : dim.terms()) {
    const bool alone = term.factors.size() == 1 && term.coefficient == 1;
    std::vector<std::string> factors;
    factors.reserve(term.factors.size());
    for (const Factor& factor : term.factors) factors.push_back(format_atom(*factor, alone));
    append(term.coefficient, std::move(factors));
  }
  if (dim.constant_term() != 0 || text.empty()) append(dim.constant_term(), {});
  return text;
}

Shape to_shape(std::span<const std::int64_t> extents) {
  return {extents.begin(), extents.end()};
}

bool is_static(std::span<const Dim> shape) {
  return std::ranges::all_of(shape, &Dim::is_static);
}

Shape with_leading_ones(Shape shape, int rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Dim product(std::span<const Dim> shape) {
  return std::accumulate(shape.begin(), shape.end(), Dim(1), std::multiplies());
}

Extents evaluate(std::span<const Dim> shape, const Bindings& bindings) {
  Extents extents;
  extents.reserve(shape.size());
  for (const Dim& dim : shape) extents.push_back(dim.evaluate(bindings));
  return extents;
}

std::string describe(std::span<const Dim> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

}  // namespace tenon
