#include "values.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/PatternMatch.h>

namespace tenon::jit {

llvm::Type* register_type(llvm::LLVMContext& context, ElementType type) {
  if (type == f32) return llvm::Type::getFloatTy(context);
  if (type == f64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, type == boolean ? 1 : 8 * size_of(type));
}

llvm::Value* emit_multiply_add(llvm::IRBuilderBase& builder, const Target& target, llvm::Value* a,
                               llvm::Value* b, llvm::Value* c) {
  if (target.has_fused_multiply_add) return builder.CreateFMA(a, b, c);
  return builder.CreateFAdd(builder.CreateFMul(a, b), c);
}

}  // namespace tenon::jit

namespace tenon::jit::machine {
namespace {

using Builder = llvm::IRBuilderBase;
using Opcode = llvm::Instruction::BinaryOps;
using Predicate = llvm::CmpInst::Predicate;

/// The variants of one instruction. Booleans count as unsigned.
template <class Code>
struct Variants {
  Code for_floats;
  Code for_signed;
  Code for_unsigned = for_signed;

  Code operator[](ElementType type) const {
    if (is_float(type)) return for_floats;
    return is_signed_integer(type) ? for_signed : for_unsigned;
  }
};

constexpr Opcode no_opcode = Opcode::BinaryOpsEnd;

Values binary(const Operand& a, const Operand& b, Variants<Opcode> opcodes) {
  const auto operands = Operand::unify({a, b});
  const ElementType type = operands[0].type();
  return map(type, operands, [&](Builder& builder, const Batch& x) {
    return builder.CreateBinOp(opcodes[type], x[0], x[1]);
  });
}

Values compare(const Operand& a, const Operand& b, Variants<Predicate> predicates) {
  const auto operands = Operand::unify({a, b});
  return map(boolean, operands, [&](Builder& builder, const Batch& x) {
    return builder.CreateCmp(predicates[operands[0].type()], x[0], x[1]);
  });
}

Values intrinsic(llvm::Intrinsic::ID name, std::initializer_list<Values> operands) {
  return map(operands.begin()->type(), operands, [&](Builder& builder, const Batch& x) {
    return builder.CreateIntrinsic(name, {x[0]->getType()}, x);
  });
}

/// The LLVM type that has the lanes of `model` and elements of `type`.
llvm::Type* shaped_like(const llvm::Value* model, ElementType type) {
  return model->getType()->getWithNewType(register_type(model->getContext(), type));
}

}  // namespace

int Values::lanes() const {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(batch_[0]->getType());
  return vector == nullptr ? 1 : static_cast<int>(vector->getNumElements());
}

bool Values::is_constant() const {
  namespace pattern = llvm::PatternMatch;
  return std::ranges::all_of(batch_, [](llvm::Value* value) {
    return pattern::match(value, pattern::m_NonNaN()) ||
           pattern::match(value, pattern::m_AnyIntegralConstant());
  });
}

std::optional<double> Values::uniform_constant() const {
  namespace pattern = llvm::PatternMatch;
  if (!llvm::all_equal(batch_)) return std::nullopt;
  if (const llvm::APFloat* number = nullptr;
      pattern::match(batch_[0], pattern::m_APFloat(number))) {
    return number->convertToDouble();
  }
  if (const llvm::APInt* number = nullptr; pattern::match(batch_[0], pattern::m_APInt(number))) {
    return number->roundToDouble(is_signed_integer(type_));
  }
  return std::nullopt;
}

Values Values::filled(double number) const {
  if (!is_float(type_)) return filled_with_bits(static_cast<std::int64_t>(number));
  return with(type_, Batch(batch_.size(), llvm::ConstantFP::get(batch_[0]->getType(), number)));
}

Values Values::filled_with_bits(std::uint64_t bits) const {
  llvm::Type* type = batch_[0]->getType();
  const unsigned width = type->getScalarSizeInBits();
  llvm::Constant* integer =
      llvm::ConstantInt::get(type->getWithNewType(builder_->getIntNTy(width)),
                             bits & llvm::maskTrailingOnes<std::uint64_t>(width));
  return with(type_, Batch(batch_.size(), builder_->CreateBitCast(integer, type)));
}

Values Values::as(ElementType type) const {
  return map(type, {this, 1}, [&](Builder& builder, const Batch& x) {
    return builder.CreateBitCast(x[0], shaped_like(x[0], type));
  });
}

Values Values::bits() const {
  switch (size_of(type_)) {
    case 1: return as(u8);
    case 2: return as(u16);
    case 4: return as(u32);
    default: return as(u64);
  }
}

Values Values::converted(ElementType type) const {
  return map(type, {this, 1}, [&](Builder& builder, const Batch& x) {
    llvm::Type* result = shaped_like(x[0], type);
    const auto opcode = llvm::CastInst::getCastOpcode(x[0], is_signed_integer(type_), result,
                                                      is_signed_integer(type));
    return builder.CreateCast(opcode, x[0], result);
  });
}

std::vector<Values> Operand::unify(std::initializer_list<Operand> operands) {
  const Values& model = *std::ranges::find_if(operands, &Operand::values_)->values_;
  std::vector<Values> unified;
  for (const Operand& operand : operands) {
    unified.push_back(operand.values_ != nullptr ? *operand.values_
                                                 : model.filled(operand.number_));
  }
  return unified;
}

Values map(ElementType result, std::span<const Values> operands, const Step& step) {
  const Values& first = operands.front();
  // Formulas depend on each rounding, so the caller's fast-math flags must not reach them.
  const Builder::FastMathFlagGuard guard(first.builder());
  first.builder().clearFastMathFlags();
  Batch results;
  for (std::size_t index = 0; index < first.batch().size(); ++index) {
    Batch arguments;
    for (const Values& operand : operands) arguments.push_back(operand.batch()[index]);
    results.push_back(step(first.builder(), arguments));
  }
  return first.with(result, std::move(results));
}

Values operator-(const Values& x) {
  if (!is_float(x.type())) return 0 - x;
  return map(x.type(), {&x, 1},
             [](Builder& builder, const Batch& value) { return builder.CreateFNeg(value[0]); });
}
Values operator+(const Operand& a, const Operand& b) {
  return binary(a, b, {Opcode::FAdd, Opcode::Add});
}
Values operator-(const Operand& a, const Operand& b) {
  return binary(a, b, {Opcode::FSub, Opcode::Sub});
}
Values operator*(const Operand& a, const Operand& b) {
  return binary(a, b, {Opcode::FMul, Opcode::Mul});
}
Values operator/(const Operand& a, const Operand& b) {
  return binary(a, b, {Opcode::FDiv, Opcode::SDiv, Opcode::UDiv});
}
Values operator%(const Operand& a, const Operand& b) {
  return binary(a, b, {no_opcode, Opcode::SRem, Opcode::URem});
}
Values operator~(const Values& x) {
  return x ^ -1;
}
Values operator&(const Operand& a, const Operand& b) {
  return binary(a, b, {no_opcode, Opcode::And});
}
Values operator|(const Operand& a, const Operand& b) {
  return binary(a, b, {no_opcode, Opcode::Or});
}
Values operator^(const Operand& a, const Operand& b) {
  return binary(a, b, {no_opcode, Opcode::Xor});
}
Values operator<<(const Operand& a, const Operand& b) {
  return binary(a, b, {no_opcode, Opcode::Shl});
}
Values operator>>(const Operand& a, const Operand& b) {
  return binary(a, b, {no_opcode, Opcode::AShr, Opcode::LShr});
}

Values operator==(const Operand& a, const Operand& b) {
  return compare(a, b, {Predicate::FCMP_OEQ, Predicate::ICMP_EQ});
}
Values operator!=(const Operand& a, const Operand& b) {
  return compare(a, b, {Predicate::FCMP_UNE, Predicate::ICMP_NE});
}
Values operator<(const Operand& a, const Operand& b) {
  return compare(a, b, {Predicate::FCMP_OLT, Predicate::ICMP_SLT, Predicate::ICMP_ULT});
}
Values operator<=(const Operand& a, const Operand& b) {
  return compare(a, b, {Predicate::FCMP_OLE, Predicate::ICMP_SLE, Predicate::ICMP_ULE});
}
Values operator>(const Operand& a, const Operand& b) {
  return b < a;
}
Values operator>=(const Operand& a, const Operand& b) {
  return b <= a;
}
Values is_nan(const Values& x) {
  return compare(x, x, {Predicate::FCMP_UNO, Predicate::ICMP_NE});
}

Values select(const Values& condition, const Operand& a, const Operand& b) {
  auto operands = Operand::unify({a, b});
  operands.push_back(condition);
  return map(operands[0].type(), operands, [](Builder& builder, const Batch& x) {
    return builder.CreateSelect(x[2], x[0], x[1]);
  });
}

Values at_least(const Values& x, const Operand& limit) {
  return select(x < limit, limit, x);
}
Values at_most(const Values& x, const Operand& limit) {
  return select(limit < x, limit, x);
}

Values absolute(const Values& x) {
  return intrinsic(llvm::Intrinsic::fabs, {x});
}
Values sqrt(const Values& x) {
  return intrinsic(llvm::Intrinsic::sqrt, {x});
}
Values copy_sign(const Values& magnitude, const Values& sign) {
  return intrinsic(llvm::Intrinsic::copysign, {magnitude, sign});
}

Values multiply_add(const Operand& a, const Operand& b, const Operand& c) {
  const auto operands = Operand::unify({a, b, c});
  return map(operands[0].type(), operands, [&](Builder& builder, const Batch& x) {
    return emit_multiply_add(builder, operands[0].target(), x[0], x[1], x[2]);
  });
}

Values round_natively(const Values& x, Rounding rounding) {
  // In the order of the enumeration.
  constexpr std::array names{llvm::Intrinsic::floor, llvm::Intrinsic::ceil,
                             llvm::Intrinsic::roundeven};
  return intrinsic(names.at(std::to_underlying(rounding)), {x});
}

}  // namespace tenon::jit::machine
