#include <tenon/element_type.hpp>

#include <array>
#include <utility>

namespace tenon {

std::string_view format_as(ElementType type) {
  constexpr std::array names{"bool", "i8",  "i16", "i32", "i64", "u8",  "u16",
                             "u32",  "u64", "f32", "f64", "f16", "bf16"};
  return names.at(std::to_underlying(type));
}

}  // namespace tenon
