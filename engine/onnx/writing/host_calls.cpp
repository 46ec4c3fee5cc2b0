// The operator library's host calls, as the ONNX operators that they came from.
#include <tenon/operators/library_call.hpp>

#include "builder.hpp"

namespace tenon::exporter {
namespace {

onnx::AttributeProto whole(const char* name, std::int64_t value) {
  return MakeAttribute(name, value);
}

Name transposed(Builder& emit, const Name& x, const Extents& order) {
  return emit("Transpose", {x}, {MakeAttribute("perm", order)});
}

/// The call takes a channels-last image, f64 boxes in pixels, their images and four options.
Name write_region_pool(Builder& emit, const Node& node, const Names& x, bool aligns) {
  const ElementType type = node.result().element_type();
  const Extents options = evaluate(node.operands[3].contents().value());
  const Name image = transposed(emit, x[0], {0, 3, 1, 2});
  Name pooled;
  if (aligns) {
    const Name boxes = emit.cast(emit("Add", {x[1], emit.constant(Tensor::scalar(0.5))}), type);
    pooled = emit("RoiAlign", {image, boxes, x[2]},
                  {whole("output_height", options[0]), whole("output_width", options[1]),
                   whole("sampling_ratio", options[2]),
                   MakeAttribute("mode", std::string(options[3] != 0 ? "max" : "avg"))});
  } else {
    const Name images = emit.cast(emit("Unsqueeze", {x[2], emit.integers({1})}), type);
    const Name boxes = emit("Concat", {images, emit.cast(x[1], type)}, {whole("axis", 1)});
    pooled = emit("MaxRoiPool", {image, boxes},
                  {MakeAttribute("pooled_shape", Extents{options[0], options[1]})});
  }
  return transposed(emit, pooled, {0, 2, 3, 1});
}

}  // namespace

Names write_host_call(Builder& emit, const Node& node, const Names& x) {
  const primitive::HostCall& call = *node.as<primitive::HostCall>();
  const std::string name = is_library_call(call) ? call.name : "";
  const auto as_vector = [&](const Name& scalar) {
    return emit("Unsqueeze", {scalar, emit.integers({0})});
  };
  if (name == "nonzero") return {emit("NonZero", x)};
  if (name == "determinant") return {emit("Det", x)};
  if (name == "non_max_suppression") return {emit("NonMaxSuppression", x)};
  if (name == "roi_align" || name == "roi_max_pool")
    return {write_region_pool(emit, node, x, name == "roi_align")};
  if (name == "bit_cast")
    return {emit("BitCast", {x[0]}, {whole("to", type_code(node.result().element_type()))})};
  if (name == "argsort" || name == "argsort_descending")
    return {
        emit.call("TopK", {x[0], as_vector(x[1])}, 2, {whole("largest", name != "argsort")})[1]};
  if (name == "unique" || name == "unique_sorted") {
    const Names all =
        emit.call("Unique", x, 4, {whole("axis", 0), whole("sorted", name != "unique")});
    return {all.begin() + 1, all.end()};
  }
  if (name == "dft") {
    const Name spectra = emit("DFT", {x[0]});
    return {emit("Slice", {spectra, emit.integers({0}), as_vector(x[1]), emit.integers({-2})})};
  }
  if (name == "fresh_key") {
    const Name draw = emit("RandomUniform", {},
                           {MakeAttribute("shape", Extents{1}), whole("dtype", type_code(f64)),
                            MakeAttribute("high", 0x1p53F)});
    return {emit.cast(emit("Squeeze", {draw, emit.integers({0})}), u64)};
  }
  return emit.call_host(call.name, x, node.results.size());
}

}  // namespace tenon::exporter
