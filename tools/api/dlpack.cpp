#include "dlpack.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tenon::dlpack {
namespace {

std::optional<ElementType> element_type(DLDataType given) {
  for (const ElementType type :
       {f32, f64, f16, bf16, boolean, i8, i16, i32, i64, u8, u16, u32, u64}) {
    const DLDataType own = to_dlpack(type);
    if (own.code == given.code && own.bits == given.bits && own.lanes == given.lanes) return type;
  }
  return std::nullopt;
}

/// The stride of an axis of size 1 means nothing, and libraries differ in what they give it.
bool is_dense(std::span<const std::int64_t> extents, const std::int64_t* strides) {
  if (!strides || element_count(extents) == 0) return true;
  std::int64_t stride = 1;
  for (std::size_t axis = extents.size(); axis-- > 0; stride *= extents[axis]) {
    if (extents[axis] != 1 && strides[axis] != stride) return false;
  }
  return true;
}

}  // namespace

DLDataType to_dlpack(ElementType type) {
  const DLDataTypeCode code = type == boolean           ? kDLBool
                              : type == bf16            ? kDLBfloat
                              : is_float(type)          ? kDLFloat
                              : is_signed_integer(type) ? kDLInt
                                                        : kDLUInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

TensorView from_dlpack(const DLTensor& tensor, std::string_view name) {
  const auto refuse = [&](std::string_view complaint) {
    throw InputError(fmt::format("the tensor for '{}' {}", name, complaint));
  };
  if (tensor.device.device_type != kDLCPU) refuse("is not on the CPU; its device must be kDLCPU");
  const std::optional<ElementType> type = element_type(tensor.dtype);
  if (!type) {
    refuse(fmt::format("has a type that Tenon lacks: code {}, {} bits, {} lanes", tensor.dtype.code,
                       tensor.dtype.bits, tensor.dtype.lanes));
  }
  if (tensor.ndim < 0 || tensor.ndim > max_rank)
    refuse(fmt::format("has {} axes, but the range is 0 to {}", tensor.ndim, max_rank));
  if (tensor.ndim > 0 && !tensor.shape) refuse("has a null shape");
  const std::span<const std::int64_t> extents(tensor.shape, tensor.ndim);
  if (!is_dense(extents, tensor.strides)) {
    refuse(fmt::format("has the strides {}; make it contiguous and row-major",
                       std::span(tensor.strides, tensor.ndim)));
  }
  const std::byte* data =
      tensor.data ? static_cast<const std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(*type) != 0)
    refuse("is not aligned to the size of its elements");
  return {*type, extents, data, true};
}

DLTensor to_dlpack(const TensorView& tensor, Axes& axes) {
  const std::span extents = tensor.extents();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    axes.shape.at(axis) = extents[axis];
    axes.strides.at(axis) = element_count(extents.subspan(axis + 1));
  }
  return {.data = const_cast<std::byte*>(tensor.data()),
          .device = {kDLCPU, 0},
          .ndim = static_cast<std::int32_t>(extents.size()),
          .dtype = to_dlpack(tensor.type()),
          .shape = axes.shape.data(),
          .strides = axes.strides.data(),
          .byte_offset = 0};
}

}  // namespace tenon::dlpack
