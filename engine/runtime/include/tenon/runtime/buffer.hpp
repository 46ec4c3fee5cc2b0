#pragma once

#include <cstdint>

#include <tenon/primitives.hpp>

namespace tenon::runtime {

/// Memory that steps read and write.
struct Buffer {
  enum class Home : std::uint8_t {
    input,     ///< The caller's.
    output,    ///< The caller's if bound, and otherwise the Context's.
    constant,  ///< The Program's.
    arena,     ///< Planned, and reused once it is dead.
    held,      ///< Provided by the step that writes it: a host call, or one that learns its size.
  };

  Home home = Home::arena;
  TensorType type;  ///< Gives the size. Only generated code knows the layout of an arena buffer.
  Tensor constant;

  Dim bytes() const { return type.bytes(); }
};

}  // namespace tenon::runtime
