#include <tenon/scalar_operation.hpp>

#include <array>
#include <utility>

namespace tenon {
namespace {

enum Domain : std::uint8_t {
  floats = 1,
  integers = 2,
  booleans = 4,
  numbers = floats | integers,
  bits = integers | booleans,
  any = floats | integers | booleans,
};

struct Traits {
  std::string_view name;
  int arity;
  Domain domain;
  int cost;
};

// In the order of the enumeration.
constexpr auto table = std::to_array<Traits>({
    {"cast", 1, any, 1},
    {"select", 3, any, 1},
    {"negate", 1, numbers, 1},
    {"absolute", 1, numbers, 1},
    {"add", 2, numbers, 1},
    {"subtract", 2, numbers, 1},
    {"multiply", 2, numbers, 1},
    {"divide", 2, numbers, 8},
    {"remainder", 2, numbers, 40},
    {"power", 2, numbers, 60},
    {"minimum", 2, any, 1},
    {"maximum", 2, any, 1},
    {"equal", 2, any, 1},
    {"less", 2, any, 1},
    {"less_equal", 2, any, 1},
    {"floor", 1, floats, 1},
    {"ceil", 1, floats, 1},
    {"round", 1, floats, 1},
    {"sqrt", 1, floats, 10},
    {"exp", 1, floats, 14},
    {"expm1", 1, floats, 18},
    {"log", 1, floats, 20},
    {"log1p", 1, floats, 26},
    {"sin", 1, floats, 24},
    {"cos", 1, floats, 24},
    {"tanh", 1, floats, 22},
    {"erf", 1, floats, 22},
    {"sigmoid", 1, floats, 22},
    {"bit_and", 2, bits, 1},
    {"bit_or", 2, bits, 1},
    {"bit_xor", 2, bits, 1},
    {"bit_not", 1, bits, 1},
    {"shift_left", 2, integers, 2},
    {"shift_right", 2, integers, 2},
});
static_assert(table.size() == scalar_operation_count);

const Traits& traits(ScalarOperation operation) {
  return table.at(std::to_underlying(operation));
}

}  // namespace

std::string_view format_as(ScalarOperation operation) {
  return traits(operation).name;
}

int arity(ScalarOperation operation) {
  return traits(operation).arity;
}

bool accepts(ScalarOperation operation, ElementType type) {
  if (is_half(type))
    return operation == ScalarOperation::cast || operation == ScalarOperation::select;
  const Domain whole = is_integer(type) ? integers : booleans;
  return (traits(operation).domain & (is_float(type) ? floats : whole)) != 0;
}

bool is_comparison(ScalarOperation operation) {
  using enum ScalarOperation;
  return operation == equal || operation == less || operation == less_equal;
}

int cost(ScalarOperation operation) {
  return traits(operation).cost;
}

}  // namespace tenon
