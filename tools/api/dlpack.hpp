// Between DLPack's descriptions of tensors and Tenon's.
#pragma once

#include <dlpack/dlpack.h>

#include <array>
#include <string_view>

#include <tenon/tensor.hpp>

namespace tenon::dlpack {

DLDataType to_dlpack(ElementType type);

/// Throws InputError, which calls the tensor `name`, unless it is a dense array on the CPU.
TensorView from_dlpack(const DLTensor& tensor, std::string_view name);

/// The memory that a DLTensor's shape and strides point to.
struct Axes {
  std::array<std::int64_t, max_rank> shape;
  std::array<std::int64_t, max_rank> strides;
};

DLTensor to_dlpack(const TensorView& tensor, Axes& axes);

}  // namespace tenon::dlpack
