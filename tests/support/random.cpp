#include <support/random.hpp>

#include <cmath>
#include <limits>

namespace tenon::test {
namespace {

template <class T>
std::vector<T> awkward_values() {
  using Limits = std::numeric_limits<T>;
  if constexpr (!std::integral<T>) {
    return {0,          -0.0F, Limits::max(), Limits::lowest(), Limits::denorm_min(), HUGE_VALF,
            -HUGE_VALF, NAN};
  } else {
    return {T{0}, static_cast<T>(-1), Limits::max(), Limits::lowest()};
  }
}

}  // namespace

std::int64_t Random::integer(std::int64_t low, std::int64_t high) {
  return std::uniform_int_distribution(low, high)(engine_);
}

bool Random::chance(double probability) {
  return std::bernoulli_distribution(probability)(engine_);
}

Tensor Random::tensor(ElementType type, Extents extents) {
  if (!is_float(type)) {
    return integers(type, std::move(extents), is_signed_integer(type) ? -9 : 0,
                    type == boolean ? 1 : 9);
  }
  Tensor result(type, std::move(extents));
  std::normal_distribution normal;
  dispatch(type, [&]<class T>(T) {
    for (T& element : result.elements<T>()) element = static_cast<T>(normal(engine_));
  });
  return result;
}

Tensor Random::integers(ElementType type, Extents extents, std::int64_t low, std::int64_t high) {
  Tensor result(type, std::move(extents));
  dispatch(type, [&]<class T>(T) {
    for (T& element : result.elements<T>()) element = static_cast<T>(integer(low, high));
  });
  return result;
}

Tensor Random::awkward_tensor(ElementType type, Extents extents, double share) {
  Tensor result = tensor(type, std::move(extents));
  dispatch(type, [&]<class T>(T) {
    const std::vector<T> values = awkward_values<T>();
    for (T& element : result.elements<T>()) {
      if (chance(share)) element = values[integer(0, std::ssize(values) - 1)];
    }
  });
  return result;
}

Tensors Random::inputs(const Graph& graph, const Bindings& sizes) {
  Tensors tensors;
  for (const Value input : graph.inputs()) {
    tensors[input.node().as<primitive::Input>()->name] =
        tensor(input.element_type(), evaluate(input.shape(), sizes));
  }
  return tensors;
}

}  // namespace tenon::test
