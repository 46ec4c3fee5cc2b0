#pragma once

#include <string>

#include <tenon/instruction_set.hpp>

namespace tenon::jit {

/// The CPU that code is generated for.
struct Target {
  std::string triple;
  std::string cpu;
  std::string features;  ///< In LLVM's form: "+avx2,-avx512f".
  int vector_bytes = 0;
  int vector_registers = 0;
  bool has_fused_multiply_add = false;
  bool has_avx512 = false;           ///< With its DQ, BW and VL parts.
  bool has_byte_products = false;    ///< VNNI, at the full width.
  bool has_vector_rounding = false;  ///< Floor, ceiling and rounding are single instructions.
};

/// This machine's CPU, less the instructions beyond `cap`.
Target host_target(InstructionSet cap = InstructionSet::native);

/// An x86-64 CPU by the name that compilers know it by. Throws InputError for any other name.
Target named_target(const std::string& cpu);

}  // namespace tenon::jit
