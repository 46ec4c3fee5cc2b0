#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <tenon/half.hpp>

namespace tenon {

/// The type of a tensor's elements. A boolean is one byte that holds 0 or 1. The halves, f16 and
/// bf16, can be moved, selected and cast, but have no arithmetic of their own.
enum class ElementType : std::uint8_t {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f32,
  f64,
  f16,
  bf16
};
using enum ElementType;

/// Calls `function(T{})` with the C++ type T that stores `type`.
template <class Function>
constexpr decltype(auto) dispatch(ElementType type, Function&& function) {
  switch (type) {
    case boolean: return function(bool{});
    case i8: return function(std::int8_t{});
    case i16: return function(std::int16_t{});
    case i32: return function(std::int32_t{});
    case i64: return function(std::int64_t{});
    case u8: return function(std::uint8_t{});
    case u16: return function(std::uint16_t{});
    case u32: return function(std::uint32_t{});
    case u64: return function(std::uint64_t{});
    case f16: return function(Float16{});
    case bf16: return function(BFloat16{});
    case f32: return function(float{});
    case f64: break;
  }
  return function(double{});
}

/// A C++ type that a tensor can hold.
template <class T>
concept Element =
    (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double)) ||
    std::same_as<std::remove_cv_t<T>, Float16> || std::same_as<std::remove_cv_t<T>, BFloat16>;

template <Element T>
inline constexpr ElementType element_type_of = [] {
  if (std::same_as<std::remove_cv_t<T>, bool>) return boolean;
  if (std::is_class_v<T>) return std::same_as<std::remove_cv_t<T>, Float16> ? f16 : bf16;
  if (std::floating_point<T>) return sizeof(T) == 4 ? f32 : f64;
  constexpr bool sign = std::is_signed_v<T>;
  switch (sizeof(T)) {
    case 1: return sign ? i8 : u8;
    case 2: return sign ? i16 : u16;
    case 4: return sign ? i32 : u32;
    default: return sign ? i64 : u64;
  }
}();

constexpr std::int64_t size_of(ElementType type) {
  return dispatch(type, [](auto zero) { return std::int64_t{sizeof zero}; });
}
constexpr bool is_half(ElementType type) {
  return type == f16 || type == bf16;
}
constexpr bool is_float(ElementType type) {
  return type == f32 || type == f64 || is_half(type);
}
constexpr bool is_signed_integer(ElementType type) {
  return type >= i8 && type <= i64;
}
constexpr bool is_unsigned_integer(ElementType type) {
  return type >= u8 && type <= u64;
}
constexpr bool is_integer(ElementType type) {
  return is_signed_integer(type) || is_unsigned_integer(type);
}

/// "f32", "i64", "bool" and so on.
std::string_view format_as(ElementType type);

}  // namespace tenon
