// Random operators.
#include <bit>

#include "call.hpp"
#include "scope.hpp"

namespace tenon::importer {
namespace {

/// A node with a seed draws the same numbers in every run, on either engine. Inside a loop it must
/// not repeat itself, so there the seed only starts a sequence.
Value key(Call& call) {
  if (!call.node().attributes.contains("seed")) return fresh_key(call.graph());
  const auto seed = std::bit_cast<std::uint64_t>(call.real("seed", 0));
  return call.scope().is_region() ? fresh_key(call.graph(), seed) : fixed_key(call.graph(), seed);
}

using Distribution = Value (*)(Call&, const Shape&, ElementType);

Value normal(Call& call, const Shape& shape, ElementType type) {
  const Value drawn = random_normal(key(call), shape, is_half(type) ? f32 : type);
  return cast(drawn * call.real("scale", 1) + call.real("mean", 0), type);
}

Value uniform(Call& call, const Shape& shape, ElementType type) {
  const double low = call.real("low", 0);
  const Value drawn = cast(random_uniform(key(call), shape, type), is_half(type) ? f32 : type);
  return cast(drawn * (call.real("high", 1) - low) + low, type);
}

Operator of_shape(Distribution draw) {
  return [=](Call& call) {
    return draw(call, to_shape(call.required<Extents>("shape")), call.type("dtype", f32));
  };
}

Operator like_input(Distribution draw) {
  return [=](Call& call) {
    const Value x = call.input(0);
    return draw(call, x.shape(), call.type("dtype", x.element_type()));
  };
}

Value bernoulli(Call& call, const Shape& shape, ElementType type) {
  const Value chances = call.input(0);
  return cast(random_uniform(key(call), shape, chances.element_type()) < chances, type);
}

Value import_multinomial(Call& call) {
  return cast(random_classes(key(call), call.input(0), call.integer("sample_size", 1)),
              call.type("dtype", i32));
}

Results import_dropout(Call& call) {
  call.ignore({"seed", "is_test"});
  const Value x = call.input(0);
  const Value ratio = call.operand("ratio", 12, 1);
  const Value training = call.optional_input(2);
  if (!training || call.scope().known(training) == Tensor::scalar(false)) {
    if (!call.wants_output(1)) return x;
    const Value kept = call.graph().scalar(call.opset() >= 10 ? boolean : x.element_type(), 1);
    return {x, broadcast(kept, x.shape())};
  }
  const Value share = ratio ? cast(reshape(ratio, {}), f32) : call.graph().scalar(f32, 0.5);
  const Value dropped = where(reshape(training, {}), share, 0);
  const Value kept = random_uniform(key(call), x.shape()) >= dropped;
  return {where(kept, x * cast(1 / (1 - dropped), x.element_type()), 0), kept};
}

}  // namespace

OperatorTable random_operators() {
  return {
      {"Bernoulli", like_input(bernoulli)},       {"Dropout", import_dropout},
      {"Multinomial", import_multinomial},        {"RandomNormal", of_shape(normal)},
      {"RandomNormalLike", like_input(normal)},   {"RandomUniform", of_shape(uniform)},
      {"RandomUniformLike", like_input(uniform)},
  };
}

}  // namespace tenon::importer
