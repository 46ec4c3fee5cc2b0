#include "avx512.hpp"

#include <utility>

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace tenon::jit::machine::avx512 {
namespace {

using Builder = llvm::IRBuilderBase;
namespace names = llvm::Intrinsic;

constexpr unsigned register_bytes = 64;

/// Applies `step`, which takes and gives whole registers, to values of any lane count.
llvm::Value* in_registers(Builder& builder, const Batch& operands, unsigned lanes,
                          unsigned register_lanes, const Step& step) {
  const bool is_scalar = !operands[0]->getType()->isVectorTy();
  const unsigned used = std::min(lanes, register_lanes);
  Batch results;
  for (unsigned first = 0; first < lanes; first += register_lanes) {
    const auto part = llvm::createSequentialMask(first, used, register_lanes - used);
    Batch registers;
    for (llvm::Value* operand : operands) {
      llvm::Value* vector = is_scalar ? builder.CreateVectorSplat(1, operand) : operand;
      registers.push_back(lanes == register_lanes ? vector
                                                  : builder.CreateShuffleVector(vector, part));
    }
    results.push_back(step(builder, registers));
  }
  if (is_scalar) return builder.CreateExtractElement(results[0], std::uint64_t{0});
  if (lanes > register_lanes) return llvm::concatenateVectors(builder, results);
  if (lanes == register_lanes) return results[0];
  return builder.CreateShuffleVector(results[0], llvm::createSequentialMask(0, lanes, 0));
}

Values map_registers(ElementType type, std::initializer_list<Values> operands, const Step& step) {
  const unsigned lanes = operands.begin()->lanes();
  return map(type, operands, [&](Builder& builder, const Batch& x) {
    return in_registers(builder, x, lanes, register_bytes / size_of(type), step);
  });
}

/// Calls one of the intrinsics whose last parameters are values for masked-off lanes, the mask and
/// a rounding mode.
Values call_unmasked(names::ID for_f32, names::ID for_f64, std::initializer_list<Values> operands,
                     std::optional<int> immediate = std::nullopt) {
  constexpr int current_rounding_mode = 4;
  const ElementType type = operands.begin()->type();
  return map_registers(type, operands, [&](Builder& builder, Batch arguments) {
    if (immediate) arguments.push_back(builder.getInt32(*immediate));
    arguments.push_back(llvm::Constant::getNullValue(arguments[0]->getType()));
    arguments.push_back(builder.getInt(llvm::APInt::getAllOnes(register_bytes / size_of(type))));
    arguments.push_back(builder.getInt32(current_rounding_mode));
    return builder.CreateIntrinsic(type == f32 ? for_f32 : for_f64, arguments);
  });
}

}  // namespace

Values scale(const Values& x, const Values& exponent) {
  return call_unmasked(names::x86_avx512_mask_scalef_ps_512, names::x86_avx512_mask_scalef_pd_512,
                       {x, exponent});
}

Values exponent(const Values& x) {
  return call_unmasked(names::x86_avx512_mask_getexp_ps_512, names::x86_avx512_mask_getexp_pd_512,
                       {x});
}

Values mantissa(const Values& x, Interval interval) {
  constexpr int positive_or_nan = 0b1100;
  return call_unmasked(names::x86_avx512_mask_getmant_ps_512, names::x86_avx512_mask_getmant_pd_512,
                       {x}, positive_or_nan | std::to_underlying(interval));
}

Values reduce(const Values& x, int fraction_bits) {
  return call_unmasked(names::x86_avx512_mask_reduce_ps_512, names::x86_avx512_mask_reduce_pd_512,
                       {x}, fraction_bits << 4);
}

Values look_up(const Table& table, const Values& index) {
  llvm::LLVMContext& context = index.builder().getContext();
  const llvm::ArrayRef<float> entries(table);
  llvm::Value* low = llvm::ConstantDataVector::get(context, entries.take_front(table_size / 2));
  llvm::Value* high = llvm::ConstantDataVector::get(context, entries.take_back(table_size / 2));
  return map_registers(f32, {index}, [&](Builder& builder, const Batch& x) {
    return builder.CreateIntrinsic(names::x86_avx512_vpermi2var_ps_512, {low, x[0], high});
  });
}

}  // namespace tenon::jit::machine::avx512
