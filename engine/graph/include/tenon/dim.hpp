#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tenon/tensor.hpp>

namespace tenon {

/// The largest size that a symbolic dimension may take.
inline constexpr std::int64_t max_symbolic_extent = 2'147'483'647;

/// The values of symbols, by name.
using Bindings = std::map<std::string, std::int64_t, std::less<>>;

/// An integer expression over symbols, such as `3`, `batch` or `(height + 1) / 2`.
///
/// It is kept as a canonical polynomial over atoms, so expressions that are spelled differently
/// usually compare equal. Arithmetic that overflows throws GraphError.
class Dim {
 public:
  struct Atom;
  struct Term {
    std::int64_t coefficient;
    std::vector<std::shared_ptr<const Atom>> factors;  ///< Sorted, and never empty.
  };
  /// Inclusive bounds.
  struct Range {
    std::int64_t low;
    std::int64_t high;
  };

  Dim() = default;
  template <std::integral Integer>
  Dim(Integer value) : constant_(static_cast<std::int64_t>(value)) {}
  /// The symbol of this name, which stands for a size.
  Dim(const char* name) : Dim(std::string(name)) {}
  Dim(std::string name);
  explicit Dim(Atom atom);
  explicit Dim(const Term& term);

  /// A symbol that is known to lie between `low` and `high`, inclusive.
  static Dim symbol(std::string name, std::int64_t low, Dim high);

  bool is_static() const { return terms_ == nullptr; }
  /// The value of a static expression. Throws GraphError for any other.
  std::int64_t value() const;
  /// The atom, if the expression is nothing more.
  const Atom* as_atom() const;
  /// The name, if the expression is a bare symbol.
  const std::string* as_symbol() const;

  std::int64_t constant_term() const { return constant_; }
  std::span<const Term> terms() const;
  Range range() const;

  /// Calls `visitor` on every atom, inner ones first.
  void for_each_atom(const std::function<void(const Atom&)>& visitor) const;
  /// A measure of the expression's length.
  int atom_count() const;
  /// How many quotients and remainders it holds.
  int division_count() const;
  /// The names of the symbols, each once.
  std::vector<std::string> symbols() const;
  bool depends_on(const Dim& symbol) const;
  /// The change for each unit step of `symbol`, if that is the same everywhere.
  std::optional<Dim> slope(const Dim& symbol) const;

  /// Replaces the symbols that `replacements` names, all at once, and simplifies.
  Dim substitute(const std::map<std::string, Dim, std::less<>>& replacements) const;
  /// Joins digits again, where that is simpler: `i / 4 * 4 + i % 4` becomes `i`.
  Dim recombined() const;
  /// Throws InternalError if a symbol is not bound.
  std::int64_t evaluate(const Bindings& bindings) const;
  /// Nothing if a symbol is not bound.
  std::optional<std::int64_t> try_evaluate(const Bindings& bindings) const;

  friend Dim operator+(const Dim& left, const Dim& right);
  friend Dim operator*(const Dim& left, const Dim& right);
  /// Compare the expressions' forms, not their values: see `provably_at_most`.
  friend bool operator==(const Dim& left, const Dim& right);
  friend std::strong_ordering compare_forms(const Dim& left, const Dim& right);

 private:
  Dim(std::int64_t constant, std::vector<Term> terms);

  std::int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

/// What a polynomial cannot take apart.
struct Dim::Atom {
  enum class Kind : std::uint8_t { symbol, quotient, remainder, minimum, maximum };

  Kind kind;
  std::string name;  ///< A symbol's.
  Dim left;          ///< The first operand, or a symbol's lowest value.
  Dim right;         ///< The second operand, or a symbol's highest value.
  Range range{};     ///< Filled in by Dim.
};

using Substitution = std::map<std::string, Dim, std::less<>>;

Dim operator-(const Dim& operand);
Dim operator-(const Dim& left, const Dim& right);
/// Rounds down. A symbolic divisor must not be negative. Dividing by zero gives zero, but what
/// is concluded about a division, such as `a * n / n == a`, assumes a divisor that is not zero.
Dim operator/(const Dim& left, const Dim& right);
/// `left - left / right * right`.
Dim operator%(const Dim& left, const Dim& right);
Dim ceil_divide(const Dim& left, const Dim& right);
/// The least multiple of `step` that is not below `value`.
Dim round_up(const Dim& value, const Dim& step);
Dim min(const Dim& left, const Dim& right);
Dim max(const Dim& left, const Dim& right);
Dim clamp(const Dim& value, const Dim& low, const Dim& high);

/// True only if `left <= right` whatever the symbols' values.
bool provably_at_most(const Dim& left, const Dim& right);

/// Orders expressions by form, for use as keys.
struct FormLess {
  bool operator()(const Dim& left, const Dim& right) const {
    return compare_forms(left, right) < 0;
  }
};

std::string format_as(const Dim& dim);

/// The sizes of a tensor's axes.
using Shape = std::vector<Dim>;

Shape to_shape(std::span<const std::int64_t> extents);
bool is_static(std::span<const Dim> shape);
/// `shape` with axes of size 1 in front, up to `rank`.
Shape with_leading_ones(Shape shape, int rank);
Dim product(std::span<const Dim> shape);
Extents evaluate(std::span<const Dim> shape, const Bindings& bindings = {});
/// As in "[batch, 32]".
std::string describe(std::span<const Dim> shape);

}  // namespace tenon
