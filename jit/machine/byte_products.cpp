#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <tenon/machine/arithmetic.hpp>

namespace tenon::jit {
namespace {

using Builder = llvm::IRBuilderBase;
namespace names = llvm::Intrinsic;

llvm::Value* as_lanes_of(Builder& builder, llvm::Value* words, unsigned bits) {
  const unsigned total = words->getType()->getPrimitiveSizeInBits();
  return builder.CreateBitCast(words,
                               llvm::FixedVectorType::get(builder.getIntNTy(bits), total / bits));
}

llvm::Value* byte_by_byte(Builder& builder, llvm::Value* sum, llvm::Value* a, llvm::Value* b) {
  for (std::uint64_t place = 0; place < 32; place += 8) {
    llvm::Value* left = builder.CreateAnd(builder.CreateLShr(a, place), 0xff);
    llvm::Value* right = builder.CreateAShr(builder.CreateShl(b, 24 - place), 24);
    sum = builder.CreateAdd(sum, builder.CreateMul(left, right));
  }
  return sum;
}

/// On whole x86 registers.
llvm::Value* in_register(Builder& builder, const Target& target, llvm::Value* sum, llvm::Value* a,
                         llvm::Value* b) {
  if (target.has_byte_products) {
    const auto dot =
        target.has_avx512 ? names::x86_avx512_vpdpbusd_512 : names::x86_avx512_vpdpbusd_256;
    return builder.CreateIntrinsic(dot,
                                   {sum, as_lanes_of(builder, a, 8), as_lanes_of(builder, b, 8)});
  }
  // The instruction that multiplies pairs of bytes saturates, so they are widened to 16 bits.
  const auto pairs = target.vector_bytes == 64   ? names::x86_avx512_pmaddw_d_512
                     : target.vector_bytes == 32 ? names::x86_avx2_pmadd_wd
                                                 : names::x86_sse2_pmadd_wd;
  a = as_lanes_of(builder, a, 16);
  b = as_lanes_of(builder, b, 16);
  llvm::Value* even = builder.CreateIntrinsic(
      pairs, {builder.CreateAnd(a, 0xff), builder.CreateAShr(builder.CreateShl(b, 8), 8)});
  llvm::Value* odd =
      builder.CreateIntrinsic(pairs, {builder.CreateLShr(a, 8), builder.CreateAShr(b, 8)});
  return builder.CreateAdd(sum, builder.CreateAdd(even, odd));
}

}  // namespace

llvm::Value* emit_byte_products(Builder& builder, const Target& target, llvm::Value* a,
                                llvm::Value* b, llvm::Value* sum) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(sum->getType());
  const unsigned whole = target.vector_bytes / 4;
  if (!type || type->getNumElements() > whole || !target.triple.starts_with("x86"))
    return byte_by_byte(builder, sum, a, b);
  const unsigned lanes = type->getNumElements();
  if (lanes == whole) return in_register(builder, target, sum, a, b);
  const auto widened = [&](llvm::Value* words) {
    return builder.CreateShuffleVector(words, llvm::createSequentialMask(0, lanes, whole - lanes));
  };
  return builder.CreateShuffleVector(
      in_register(builder, target, widened(sum), widened(a), widened(b)),
      llvm::createSequentialMask(0, lanes, 0));
}

}  // namespace tenon::jit
