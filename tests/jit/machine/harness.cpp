#include "harness.hpp"

#include <utility>

#include <fmt/format.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <tenon/machine/arithmetic.hpp>

namespace tenon::jit::testing {
namespace {

using Builder = llvm::IRBuilder<>;
using Signature = void(std::int64_t count, void* result, const void* a, const void* b,
                       const void* c);

ElementType operand_type(const Loop& loop, std::size_t operand) {
  return loop.operation == ScalarOperation::select && operand == 0 ? boolean : loop.from;
}

llvm::Type* value_type(Builder& builder, const Loop& loop, ElementType type) {
  llvm::Type* element = register_type(builder.getContext(), type);
  return loop.lanes == 1 ? element : llvm::FixedVectorType::get(element, loop.lanes);
}

llvm::Type* memory_type(Builder& builder, const Loop& loop, ElementType type) {
  return value_type(builder, loop, type == boolean ? u8 : type);
}

llvm::Value* address(Builder& builder, llvm::Type* type, llvm::Value* array, llvm::Value* first,
                     std::size_t member) {
  return builder.CreateConstGEP1_64(type, builder.CreateGEP(type->getScalarType(), array, first),
                                    member);
}

Batch load_operand(Builder& builder, const Loop& loop, int operand, llvm::Value* first) {
  const ElementType type = operand_type(loop, operand);
  llvm::Type* held = value_type(builder, loop, type);
  Batch batch(loop.batch);
  if (loop.constant && operand == arity(loop.operation) - 1) {
    llvm::Value* number =
        llvm::ConstantFP::get(held->getWithNewType(builder.getDoubleTy()), *loop.constant);
    std::ranges::fill(batch, is_float(type) ? builder.CreateFPCast(number, held)
                                            : builder.CreateFPToSI(number, held));
    return batch;
  }
  llvm::Value* array = builder.GetInsertBlock()->getParent()->getArg(2 + operand);
  llvm::Type* stored = memory_type(builder, loop, type);
  for (std::size_t member = 0; member < batch.size(); ++member) {
    llvm::Value* place = address(builder, stored, array, first, member);
    batch[member] =
        builder.CreateTrunc(builder.CreateAlignedLoad(stored, place, llvm::Align(1)), held);
  }
  return batch;
}

void emit_loop(llvm::Module& module, const Target& target, const Loop& loop,
               const std::string& name) {
  Builder builder(module.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(),
                              {builder.getInt64Ty(), pointer, pointer, pointer, pointer}, false),
      llvm::Function::ExternalLinkage, name, module);
  auto* entry = llvm::BasicBlock::Create(module.getContext(), "entry", function);
  auto* body = llvm::BasicBlock::Create(module.getContext(), "body", function);
  auto* exit = llvm::BasicBlock::Create(module.getContext(), "exit", function);
  Builder(entry).CreateBr(body);
  Builder(exit).CreateRetVoid();

  // The loop is closed first, so that operations which add blocks must split a finished one.
  builder.SetInsertPoint(body);
  llvm::PHINode* first = builder.CreatePHI(builder.getInt64Ty(), 2);
  llvm::Value* next =
      builder.CreateAdd(first, builder.getInt64(std::int64_t{loop.lanes} * loop.batch));
  first->addIncoming(builder.getInt64(0), entry);
  first->addIncoming(next, body);
  builder.SetInsertPoint(
      builder.CreateCondBr(builder.CreateICmpSLT(next, function->getArg(0)), body, exit));

  std::vector<Batch> operands(arity(loop.operation));
  for (int index = 0; Batch& operand : operands)
    operand = load_operand(builder, loop, index++, first);
  const Batch results =
      emit_operation(builder, target, loop.operation, loop.from, loop.to, operands);
  llvm::Type* stored = memory_type(builder, loop, loop.to);
  for (std::size_t member = 0; member < results.size(); ++member) {
    builder.CreateAlignedStore(builder.CreateZExt(results[member], stored),
                               address(builder, stored, function->getArg(1), first, member),
                               llvm::Align(1));
  }
}

}  // namespace

std::string describe(const Loop& loop) {
  return fmt::format("{} from {} to {} in {} lanes", loop.operation, loop.from, loop.to,
                     loop.lanes);
}

std::string loop_assembly(const Loop& loop, InstructionSet instructions) {
  const Target target = host_target(instructions);
  llvm::LLVMContext context;
  llvm::Module module("loop", context);
  emit_loop(module, target, loop, "loop");
  return assembly(module, target);
}

CompiledLoops::CompiledLoops(std::vector<Loop> loops, InstructionSet instructions)
    : loops_(std::move(loops)) {
  const Target target = host_target(instructions);
  llvm::LLVMContext context;
  llvm::Module module("loops", context);
  std::vector<std::string> names;
  for (const Loop& loop : loops_) {
    names.push_back(fmt::format("loop_{}", names.size()));
    emit_loop(module, target, loop, names.back());
  }
  code_ = link(std::array{compile_object(module, target)}, names);
}

Bytes CompiledLoops::run(std::size_t index, std::vector<Bytes> operands) const {
  const Loop& loop = loops_.at(index);
  const std::int64_t count = std::ssize(operands[0]) / size_of(operand_type(loop, 0));
  // The loop has no tail, so its last turn may run past the end.
  const std::int64_t padded = count + (std::int64_t{loop.lanes} * loop.batch);
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    operands[operand].resize(padded * size_of(operand_type(loop, operand)));
  }
  operands.resize(3);
  Bytes result(padded * size_of(loop.to));
  reinterpret_cast<Signature*>(code_.functions[index])(count, result.data(), operands[0].data(),
                                                       operands[1].data(), operands[2].data());
  result.resize(count * size_of(loop.to));
  return result;
}

}  // namespace tenon::jit::testing
