#include <tenon/primitives.hpp>

#include <fmt/format.h>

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
      return Tensor::scalar(lowest ? -Limits::infinity() : Limits::infinity());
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

std::vector<Dim> attribute_dims(const Primitive& primitive) {
  std::vector<Dim> dims;
  const auto add = [&](const auto&... lists) { (dims.append_range(lists), ...); };
  std::visit(
      Overloaded{
          [&](const Iota& iota) { dims = {iota.length}; },
          [&](const Dimensions& dimensions) { add(dimensions.values); },
          [&](const Reshape& reshape) { add(reshape.shape); },
          [&](const Broadcast& broadcast) { add(broadcast.shape); },
          [&](const Slice& slice) { add(slice.starts, slice.steps, slice.sizes); },
          [&](const Pad& pad) { add(pad.before, pad.after); },
          [&](const Window& window) { dims = {window.size, window.stride, window.dilation}; },
          [&](const Conv& conv) { add(conv.pads_before, conv.pads_after); },
          [](const auto&) {},
      },
      primitive);
  return dims;
}

}  // namespace tenon
