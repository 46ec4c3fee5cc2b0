#include <tenon/machine/arithmetic.hpp>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <tenon/error.hpp>

#include "exact.hpp"
#include "power.hpp"
#include "transcendental.hpp"
#include "values.hpp"

namespace tenon::jit {
namespace machine {
namespace {

Values apply(ScalarOperation operation, ElementType to, std::span<const Values> operands) {
  using Operation = ScalarOperation;
  const Values& a = operands.front();
  const Values& b = operands.back();
  switch (operation) {
    case Operation::cast: return cast(a, to);
    case Operation::select: return select(a, operands[1], b);
    case Operation::negate: return -a;
    case Operation::absolute: return is_float(a.type()) ? absolute(a) : select(a < 0, -a, a);
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::multiply: return a * b;
    case Operation::divide: return divide(a, b);
    case Operation::remainder: return remainder(a, b);
    case Operation::power: return power(a, b);
    case Operation::minimum: return minimum(a, b);
    case Operation::maximum: return maximum(a, b);
    case Operation::equal: return a == b;
    case Operation::less: return a < b;
    case Operation::less_equal: return a <= b;
    case Operation::floor: return floor(a);
    case Operation::ceil: return ceil(a);
    case Operation::round: return round(a);
    case Operation::sqrt: return sqrt(a);
    case Operation::exp: return exp(a);
    case Operation::expm1: return expm1(a);
    case Operation::log: return log(a);
    case Operation::log1p: return log1p(a);
    case Operation::sin: return sin(a);
    case Operation::cos: return cos(a);
    case Operation::tanh: return tanh(a);
    case Operation::erf: return erf(a);
    case Operation::sigmoid: return sigmoid(a);
    case Operation::bit_and: return a & b;
    case Operation::bit_or: return a | b;
    case Operation::bit_xor: return a ^ b;
    case Operation::bit_not: return ~a;
    case Operation::shift_left: return shift_left(a, b);
    case Operation::shift_right: return shift_right(a, b);
  }
  std::unreachable();
}

}  // namespace
}  // namespace machine

Batch emit_operation(llvm::IRBuilderBase& builder, const Target& target, ScalarOperation operation,
                     ElementType from, ElementType to, std::span<const Batch> operands) {
  const auto is_like_first = [&](const Batch& batch) { return batch.size() == operands[0].size(); };
  if (!accepts(operation, from) || std::cmp_not_equal(operands.size(), arity(operation)) ||
      !std::ranges::all_of(operands, is_like_first)) {
    throw InternalError(fmt::format("cannot emit {} on these {} operands", operation, from));
  }
  if (operands[0].empty()) return {};
  std::vector<machine::Values> values;
  for (const Batch& batch : operands) {
    const bool is_condition = operation == ScalarOperation::select && values.empty();
    values.emplace_back(builder, target, is_condition ? boolean : from, batch);
  }
  return machine::apply(operation, to, values).batch();
}

}  // namespace tenon::jit
