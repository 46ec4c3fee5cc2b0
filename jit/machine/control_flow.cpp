#include "control_flow.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace tenon::jit::machine {
namespace {

using Builder = llvm::IRBuilderBase;

llvm::BasicBlock* new_block(Builder& builder, const char* name) {
  return llvm::BasicBlock::Create(builder.getContext(), name,
                                  builder.GetInsertBlock()->getParent());
}

/// Ends the current block at the builder's position, and gives a new one with whatever followed.
llvm::BasicBlock* split_off_rest(Builder& builder) {
  llvm::BasicBlock* block = builder.GetInsertBlock();
  llvm::BasicBlock* rest = new_block(builder, "rejoin");
  rest->splice(rest->end(), block, builder.GetInsertPoint(), block->end());
  rest->replaceSuccessorsPhiUsesWith(block, rest);
  builder.SetInsertPoint(block);
  return rest;
}

llvm::Value* any_lane(const Values& condition) {
  llvm::Value* merged = condition.builder().CreateOr(condition.batch());
  return merged->getType()->isVectorTy() ? condition.builder().CreateOrReduce(merged) : merged;
}

/// Phis that so far know only that `values` arrive from `block`.
Values start_phis(const Values& values, llvm::BasicBlock* block) {
  return map(values.type(), {&values, 1}, [&](Builder& builder, const Batch& x) {
    llvm::PHINode* phi = builder.CreatePHI(x[0]->getType(), 2);
    phi->addIncoming(x[0], block);
    return phi;
  });
}

void finish_phis(const Values& phis, const Values& values, llvm::BasicBlock* block) {
  for (const auto [phi, value] : llvm::zip(phis.batch(), values.batch())) {
    llvm::cast<llvm::PHINode>(phi)->addIncoming(value, block);
  }
}

/// Copies a batch to the stack, where its lanes form one array.
llvm::Value* store_on_stack(const Values& values) {
  Builder& builder = values.builder();
  llvm::Type* type = values.batch()[0]->getType();
  // Only in the entry block is the space set aside once, and not on each turn of a loop.
  llvm::BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::Value* array = llvm::IRBuilder<>(&entry, entry.begin())
                           .CreateAlloca(llvm::ArrayType::get(type, values.batch().size()));
  for (const auto [index, value] : llvm::enumerate(values.batch())) {
    builder.CreateStore(value, builder.CreateConstGEP1_64(type, array, index));
  }
  return array;
}

Values load_from_stack(llvm::Value* array, const Values& model) {
  std::uint64_t index = 0;
  return map(model.type(), {&model, 1}, [&](Builder& builder, const Batch& x) {
    llvm::Type* type = x[0]->getType();
    return builder.CreateLoad(type, builder.CreateConstGEP1_64(type, array, index++));
  });
}

}  // namespace

Values call_library(const std::string& function, std::initializer_list<Values> operands) {
  const Values& model = *operands.begin();
  Builder& builder = model.builder();
  llvm::Type* element = register_type(builder.getContext(), model.type());
  const llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      model.type() == f32 ? function + "f" : function,
      llvm::FunctionType::get(element, std::vector(operands.size(), element), false));
  Batch arrays;
  for (const Values& operand : operands) arrays.push_back(store_on_stack(operand));

  // The results overwrite the first operand.
  const auto call_on_one_lane = [&](const State& state) {
    llvm::Value* lane = state[0].batch()[0];
    Batch arguments;
    for (llvm::Value* array : arrays) {
      arguments.push_back(builder.CreateLoad(element, builder.CreateGEP(element, array, lane)));
    }
    llvm::CallInst* call = builder.CreateCall(callee, arguments);
    call->addFnAttr(llvm::Attribute::NoBuiltin);
    builder.CreateStore(call, builder.CreateGEP(element, arrays[0], lane));
    return State{state[0] + 1};
  };
  const double lane_count = model.lanes() * static_cast<double>(model.batch().size());
  repeat({model.with(i64, {builder.getInt64(0)})}, call_on_one_lane,
         [&](const State& state) { return state[0] < lane_count; });
  return load_from_stack(arrays[0], model);
}

Values patch(const Values& fast, const Values& is_hard, const std::function<Values()>& slow) {
  Builder& builder = fast.builder();
  llvm::BasicBlock* hot = builder.GetInsertBlock();
  llvm::BasicBlock* cold = new_block(builder, "cold");
  llvm::BasicBlock* rest = split_off_rest(builder);
  builder.CreateCondBr(any_lane(is_hard), cold, rest,
                       llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights());

  builder.SetInsertPoint(cold);
  const Values patched = select(is_hard, slow(), fast);
  llvm::BasicBlock* cold_end = builder.GetInsertBlock();
  builder.CreateBr(rest);

  builder.SetInsertPoint(rest, rest->begin());
  Values result = start_phis(fast, hot);
  finish_phis(result, patched, cold_end);
  return result;
}

State repeat(const State& state, const std::function<State(const State&)>& step,
             const std::function<Values(const State&)>& is_unfinished) {
  Builder& builder = state[0].builder();
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* loop = new_block(builder, "repeat");
  llvm::BasicBlock* rest = split_off_rest(builder);
  builder.CreateBr(loop);

  builder.SetInsertPoint(loop);
  State current;
  for (const Values& values : state) current.push_back(start_phis(values, before));
  State next = step(current);
  builder.CreateCondBr(any_lane(is_unfinished(next)), loop, rest);
  for (const auto [phis, values] : llvm::zip(current, next)) {
    finish_phis(phis, values, builder.GetInsertBlock());
  }

  builder.SetInsertPoint(rest, rest->begin());
  return next;
}

}  // namespace tenon::jit::machine
