#pragma once

#include <stdexcept>

#include <tenon/element_type.hpp>

namespace tenon::bench {

/// The element type that `peer_type` maps to `wanted`. Throws if there is none.
template <class PeerType>
ElementType own_type(PeerType wanted, PeerType (*peer_type)(ElementType)) {
  for (const ElementType type : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f16}) {
    if (peer_type(type) == wanted) return type;
  }
  throw std::runtime_error("an output has an element type that the benchmark cannot hold");
}

}  // namespace tenon::bench
