#include <algorithm>
#include <limits>

#include <tenon/operators.hpp>

#include "ranges.hpp"
#include "rules.hpp"

namespace tenon {
namespace {

using namespace pattern;

bool is_scalar(Value value) {
  return product(value.shape()) == 1;
}

bool has_axes(Value value) {
  return value.rank() > 0;
}

/// A constant that varies along one axis at most, as a bias does.
bool is_vector(Value value) {
  return std::ranges::count_if(value.shape(), [](const Dim& size) { return size != 1; }) <= 1;
}

/// Whether `to` holds every value of `from`.
bool holds_all(ElementType to, ElementType from) {
  const auto digits = [](ElementType type) {
    return dispatch(type, []<class T>(T) { return std::numeric_limits<T>::digits; });
  };
  if (is_float(from) && !is_float(to)) return false;
  if (is_half(from) && is_half(to)) return from == to;
  if (is_signed_integer(from) && is_unsigned_integer(to)) return false;
  return digits(from) <= digits(to);
}

Value merge_casts(const Match& match) {
  const ElementType from = match["x"].element_type();
  const ElementType through = match["inner"].element_type();
  const ElementType to = match.root.element_type();
  // An integer that is out of range wraps, but by way of a float it saturates.
  const bool may_saturate =
      !is_float(from) && is_float(through) && is_integer(to) && !holds_all(to, from);
  return holds_all(through, from) && !may_saturate ? cast(match["x"], to) : Value();
}

bool is_stretched_constant(Value value) {
  return value.node().is<primitive::Broadcast>() && value.node().operands[0].constant();
}

bool reads_stretched_constant(const Node& node) {
  return node.is<primitive::Elementwise>() &&
         std::ranges::any_of(node.operands, is_stretched_constant);
}

/// Lets a constant that was too large to fold take part in folding and in the other rules.
Value broadcast_afterwards(const Match& match) {
  std::vector<Value> operands = match.root.node().operands;
  for (Value& operand : operands) {
    if (is_stretched_constant(operand)) operand = operand.node().operands[0];
  }
  return repeat(match.root, operands);
}

/// `(x . a) . b` becomes `x . (a . b)`.
Rule merging_constants(std::string name, const char* label, const Pattern& scalar) {
  // Three constants could be regrouped for ever. They are for folding.
  const Pattern x = any("x").where(std::not_fn(&Value::constant));
  const Pattern inner = operation(label, {x, scalar.as("a")}).used_once();
  return {std::move(name), operation(label, {inner, scalar.as("b")}), [](const Match& match) {
            return repeat(match.root, {match["x"], repeat(match.root, {match["a"], match["b"]})});
          }};
}

}  // namespace

std::vector<Rule> algebra_rules(bool fast_math) {
  const Pattern x = any("x");
  const Pattern zero = filled_with(0);
  const Pattern one = filled_with(1);
  const Pattern scalar = constant().where(is_scalar);
  // Regrouping floats would round differently.
  const Pattern integer = scalar.where(std::not_fn(holds_floats));
  // NaN or infinity times zero is NaN.
  const Replacement zeros = [fast_math](const Match& match) {
    return fast_math || is_provably_finite(match["x"]) ? Operand(0).like(match.root) : Value();
  };
  return {
      {"add-zero", operation("add", {x, zero}), captured("x")},
      {"subtract-zero", operation("subtract", {x, zero}), captured("x")},
      {"multiply-by-one", operation("multiply", {x, one}), captured("x")},
      {"divide-by-one", operation("divide", {x, one}), captured("x")},
      {"subtract-from-zero", operation("subtract", {zero, x}),
       [](const Match& match) { return -match["x"]; }},
      {"reciprocal", operation("divide", {one.where(has_axes), x}),
       [](const Match& match) { return 1 / match["x"]; }},
      {"negate-twice", operation("negate", {operation("negate", {x})}), captured("x")},

      {"multiply-by-zeros", operation("multiply", {x, zero}), zeros},
      {"matmul-by-zeros", operation("matmul", {x, zero}), zeros},
      {"matmul-of-zeros", operation("matmul", {zero, x}), zeros},
      {"conv-by-zeros", operation("conv", {x, zero}), zeros},
      {"conv-of-zeros", operation("conv", {zero, x}), zeros},

      {"needless-cast", operation("cast", {x}),
       [](const Match& match) {
         return match["x"].type() == match.root.type() ? match["x"] : Value();
       }},
      {"merge-casts", operation("cast", {operation("cast", {x}).as("inner")}), merge_casts},
      {"broadcast-afterwards", node(reads_stretched_constant), broadcast_afterwards},

      // So that the rules about shifts need only know additions.
      {"subtract-constant", operation("subtract", {x, constant("c").where(is_vector)}),
       [](const Match& match) { return match["x"] + -match["c"]; }},
      merging_constants("merge-integer-terms", "add", integer),
      merging_constants("merge-integer-factors", "multiply", integer),
      merging_constants("merge-lower-bounds", "maximum", scalar),
      merging_constants("merge-upper-bounds", "minimum", scalar),
  };
}

}  // namespace tenon
