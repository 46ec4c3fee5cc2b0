#pragma once

#include <span>
#include <vector>

#include <tenon/machine/target.hpp>
#include <tenon/scalar_operation.hpp>

namespace llvm {
class IRBuilderBase;
class LLVMContext;
class Type;
class Value;
}  // namespace llvm

namespace tenon::jit {

/// Independent values of one LLVM type: scalars, or vectors with a power of two of lanes.
/// Operations on a batch are interleaved instruction by instruction, which hides their latency.
using Batch = std::vector<llvm::Value*>;

/// The LLVM type of one element in a register. A boolean is i1.
llvm::Type* register_type(llvm::LLVMContext& context, ElementType type);

/// Emits `operation` on batches of equal length and lane count. `from` is the operands' type (for
/// select, that of the two choices) and `to` the result's.
///
/// Any bits are safe in any lane: nothing traps or yields poison. A lane's result depends on
/// neither the lane count nor the other lanes. Rare slow paths may add blocks to the function; the
/// builder is left where they rejoin.
Batch emit_operation(llvm::IRBuilderBase& builder, const Target& target, ScalarOperation operation,
                     ElementType from, ElementType to, std::span<const Batch> operands);

/// Emits `a * b + c` on floats, with one rounding where the target has the instruction.
llvm::Value* emit_multiply_add(llvm::IRBuilderBase& builder, const Target& target, llvm::Value* a,
                               llvm::Value* b, llvm::Value* c);

/// Adds to each i32 of `sum` the four products of the u8 in `a` with the i8 in `b`. Nothing
/// saturates.
llvm::Value* emit_byte_products(llvm::IRBuilderBase& builder, const Target& target, llvm::Value* a,
                                llvm::Value* b, llvm::Value* sum);

}  // namespace tenon::jit
