#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model.hpp"

namespace tenon::importer {
namespace {

using onnx::TensorProto;

using TypeCode = std::pair<std::int64_t, ElementType>;
constexpr auto type_codes = std::to_array<TypeCode>({{TensorProto::BOOL, boolean},
                                                     {TensorProto::INT8, i8},
                                                     {TensorProto::INT16, i16},
                                                     {TensorProto::INT32, i32},
                                                     {TensorProto::INT64, i64},
                                                     {TensorProto::UINT8, u8},
                                                     {TensorProto::UINT16, u16},
                                                     {TensorProto::UINT32, u32},
                                                     {TensorProto::UINT64, u64},
                                                     {TensorProto::FLOAT16, f16},
                                                     {TensorProto::BFLOAT16, bf16},
                                                     {TensorProto::FLOAT, f32},
                                                     {TensorProto::DOUBLE, f64}});

}  // namespace

std::int64_t type_code(ElementType type) {
  return std::ranges::find(type_codes, type, &TypeCode::second)->first;
}

ElementType element_type(std::int64_t code) {
  const auto* found = std::ranges::find(type_codes, code, &TypeCode::first);
  if (found != type_codes.end()) return found->second;
  const bool named =
      std::in_range<int>(code) && TensorProto::DataType_IsValid(static_cast<int>(code));
  throw GraphError(fmt::format(
      "the element type {} is not supported; export the model with floats of 16 to 64 bits, bool "
      "or integers of 8 to 64 bits",
      named ? TensorProto::DataType_Name(static_cast<int>(code)) : std::to_string(code)));
}

}  // namespace tenon::importer
