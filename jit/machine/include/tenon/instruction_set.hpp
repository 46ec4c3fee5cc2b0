#pragma once

#include <cstdint>

namespace tenon {

/// A cap on the instructions that generated code may use.
enum class InstructionSet : std::uint8_t {
  baseline,  ///< What every CPU of the architecture has: SSE2 on x86-64.
  avx2,      ///< Up to AVX2 with FMA.
  native,    ///< All that this CPU has.
};

}  // namespace tenon
