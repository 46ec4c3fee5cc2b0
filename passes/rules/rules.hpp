// The tables that make up `built_in_rules`. Within a table, earlier rules are tried first.
#pragma once

#include <vector>

#include <tenon/pattern.hpp>

namespace tenon {

/// Neutral operands, zeros, casts and chains of constants.
std::vector<Rule> algebra_rules(bool fast_math);

/// Movement and reductions that change nothing, and chains of them.
std::vector<Rule> movement_rules();

/// What moves into or across a matrix product or a convolution.
std::vector<Rule> contraction_rules();

/// A replacement by a captured value.
inline Replacement captured(const char* name) {
  return [name](const Match& match) { return match[name]; };
}

/// The attributes of a value that is known to come from a P.
template <class P>
const P& attributes(Value value) {
  return std::get<P>(value.node().primitive);
}

/// The primitive of `model`, over other operands.
inline Value repeat(Value model, std::vector<Value> operands) {
  return model.graph().add(model.node().primitive, std::move(operands)).result();
}

inline bool holds_floats(Value value) {
  return is_float(value.element_type());
}

}  // namespace tenon
