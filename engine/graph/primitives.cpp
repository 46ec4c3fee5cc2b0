#include <tenon/primitives.hpp>

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <utility>

namespace tenon {

using namespace primitive;

std::string format_as(const TensorType& type) {
  return fmt::format("{}{}", type.element, describe(type.shape));
}

TensorType type_of(const Tensor& tensor) {
  return {tensor.type(), to_shape(tensor.extents())};
}

std::string_view format_as(Reduction reduction) {
  constexpr std::array names{"sum", "product", "minimum", "maximum"};
  return names.at(std::to_underlying(reduction));
}

ScalarOperation combiner(Reduction reduction) {
  using enum ScalarOperation;
  return std::array{add, multiply, minimum, maximum}.at(std::to_underlying(reduction));
}

Tensor identity(Reduction reduction, ElementType type) {
  return dispatch(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if (reduction == Reduction::sum) return Tensor::scalar(T{0});
    if (reduction == Reduction::product) return Tensor::scalar(T{1});
    const bool lowest = reduction == Reduction::maximum;
    if constexpr (Limits::has_infinity) {
      return Tensor::scalar<T>(lowest ? -HUGE_VALF : HUGE_VALF);
    } else {
      return Tensor::scalar(lowest ? Limits::min() : Limits::max());
    }
  });
}

std::string_view label(const Primitive& primitive) {
  return std::visit(Overloaded{[](const Elementwise& map) { return format_as(map.operation); },
                               [](const auto& other) { return other.label; }},
                    primitive);
}

std::vector<std::shared_ptr<const Graph>*> regions(Primitive& primitive) {
  if (auto* choice = std::get_if<If>(&primitive)) {
    return {&choice->then_branch, &choice->else_branch};
  }
  if (auto* loop = std::get_if<Loop>(&primitive)) return {&loop->body};
  return {};
}

std::vector<const Graph*> regions(const Primitive& primitive) {
  std::vector<const Graph*> graphs;
  for (const auto* place : regions(const_cast<Primitive&>(primitive))) {
    graphs.push_back(place->get());
  }
  return graphs;
}

std::vector<Dim*> attribute_dims(Primitive& primitive) {
  std::vector<Dim*> dims;
  const auto add = [&](auto&... lists) {
    for (Shape* list : {&lists...}) {
      for (Dim& dim : *list) dims.push_back(&dim);
    }
  };
  const auto add_types = [&](std::span<TensorType> types) {
    for (TensorType& type : types) add(type.shape);
  };
  std::visit(Overloaded{
                 [&](Input& input) { add(input.type.shape); },
                 [&](Iota& iota) { dims = {&iota.length}; },
                 [&](Dimensions& dimensions) { add(dimensions.values); },
                 [&](Reshape& reshape) { add(reshape.shape); },
                 [&](Broadcast& broadcast) { add(broadcast.shape); },
                 [&](Slice& slice) { add(slice.starts, slice.steps, slice.sizes); },
                 [&](Pad& pad) { add(pad.before, pad.after); },
                 [&](Window& window) { dims = {&window.size, &window.stride, &window.dilation}; },
                 [&](Conv& conv) { add(conv.pads_before, conv.pads_after); },
                 [&](If& choice) { add_types(choice.results); },
                 [&](Loop& loop) {
                   dims = {&loop.iterations};
                   add_types(loop.results);
                 },
                 [&](HostCall& call) { add_types(call.results); },
                 [](auto&) {},
             },
             primitive);
  return dims;
}

std::vector<Dim> attribute_dims(const Primitive& primitive) {
  std::vector<Dim> dims;
  for (const Dim* dim : attribute_dims(const_cast<Primitive&>(primitive))) dims.push_back(*dim);
  return dims;
}

}  // namespace tenon
