#include "export/driver.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include <tenon/internal/float_mode.hpp>
#include <tenon/runtime/realtime.hpp>

#include "schedule/intern.hpp"

namespace tenon::jit {
namespace {

using namespace runtime;
using Addresses = std::vector<llvm::Value*>;

class DriverEmitter {
 public:
  DriverEmitter(const Executable& executable, const ShapeBinder& sizes, llvm::Function& function)
      : executable_(&executable),
        sizes_(&sizes),
        function_(&function),
        arena_(function.getArg(2)),
        builder_(new_block()) {}

  Driver emit() && {
    result_ = variable(builder_.getInt32Ty());
    exit_ = new_block();
    llvm::Value* callers_mode = variable(builder_.getInt32Ty());
    llvm::Value* own_mode = variable(builder_.getInt32Ty());
    builder_.CreateIntrinsic(llvm::Intrinsic::x86_sse_stmxcsr, {callers_mode});
    builder_.CreateStore(
        builder_.getInt32(FloatMode::control_word(executable_->flushes_subnormals)), own_mode);
    builder_.CreateIntrinsic(llvm::Intrinsic::x86_sse_ldmxcsr, {own_mode});

    llvm::Value* low_bits =
        builder_.CreateAnd(builder_.CreatePtrToInt(arena_, builder_.getInt64Ty()), cache_line - 1);
    fail_if(builder_.CreateOr(builder_.CreateIsNull(arena_), builder_.CreateIsNotNull(low_bits)),
            "the arena is null, or not aligned to 64 bytes");
    const Block& main = executable_->main;
    scratch_ = reserve(most_scratch_bytes(main));
    const Addresses inputs = load_inputs();
    emit_block(main, inputs, load_outputs());
    leave(builder_.getInt32(0));

    builder_.SetInsertPoint(exit_);
    builder_.CreateIntrinsic(llvm::Intrinsic::x86_sse_ldmxcsr, {callers_mode});
    builder_.CreateRet(builder_.CreateLoad(builder_.getInt32Ty(), result_));
    // C has no arrays of no elements.
    driver_.arena_bytes = std::max(driver_.arena_bytes, cache_line);
    return std::move(driver_);
  }

 private:
  llvm::BasicBlock* new_block() const {
    return llvm::BasicBlock::Create(function_->getContext(), "", function_);
  }
  std::int64_t value_of(const Dim& dim) const { return dim.evaluate(sizes_->values()); }

  llvm::Value* variable(llvm::Type* type) const {
    llvm::BasicBlock& entry = function_->getEntryBlock();
    return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  }

  llvm::Value* constant(llvm::Constant* contents) const {
    auto* global = new llvm::GlobalVariable(*function_->getParent(), contents->getType(), true,
                                            llvm::GlobalValue::PrivateLinkage, contents);
    global->setAlignment(llvm::Align(cache_line));
    return global;
  }

  llvm::Value* constant(const Tensor& tensor) const {
    return constant(
        llvm::ConstantDataArray::getString(function_->getContext(), tensor.bytes(), false));
  }

  llvm::Value* offset(llvm::Value* address, std::int64_t bytes) {
    return builder_.CreatePtrAdd(address, builder_.getInt64(bytes));
  }

  /// A piece of the arena that nothing else uses.
  llvm::Value* reserve(std::int64_t bytes) {
    const std::int64_t end = (driver_.arena_bytes + round_up(bytes, cache_line)).value();
    return offset(arena_, std::exchange(driver_.arena_bytes, end));
  }

  std::int64_t most_scratch_bytes(const Block& main) const {
    std::int64_t bytes = 0;
    for_each_block(main, [&](const Block& block) {
      if (!sizes_->satisfies(block.requirements)) return;
      for (const Step& step : block.steps) {
        if (const auto* call = std::get_if<KernelCall>(&step.action))
          bytes = std::max(bytes, value_of(call->scratch_bytes));
      }
    });
    return bytes;
  }

  void leave(llvm::Value* result) {
    builder_.CreateStore(result, result_);
    builder_.CreateBr(exit_);
  }

  void fail_if(llvm::Value* condition, const std::string& fault) {
    llvm::BasicBlock* failing = new_block();
    llvm::BasicBlock* next = new_block();
    builder_.CreateCondBr(condition, failing, next);
    builder_.SetInsertPoint(failing);
    leave(builder_.getInt32(intern(driver_.faults, fault) + 1));
    builder_.SetInsertPoint(next);
  }

  /// An entry of the caller's `table`, or `fallback` if that is null.
  llvm::Value* load_address(llvm::Value* table, std::size_t number, const TensorType& type,
                            llvm::Value* fallback) {
    llvm::Type* pointer = builder_.getPtrTy();
    llvm::Value* address =
        builder_.CreateLoad(pointer, builder_.CreateConstGEP1_64(pointer, table, number));
    if (fallback)
      address = builder_.CreateSelect(builder_.CreateIsNull(address), fallback, address);
    if (value_of(type.bytes()) > 0)
      fail_if(builder_.CreateIsNull(address), "an input or an output is null");
    return address;
  }

  Addresses load_inputs() {
    Addresses inputs;
    for (const auto& [name, type, default_value] : executable_->main.inputs) {
      const bool has_default =
          default_value && default_value->extents() == evaluate(type.shape, sizes_->values());
      inputs.push_back(load_address(function_->getArg(0), inputs.size(), type,
                                    has_default ? constant(*default_value) : nullptr));
    }
    return inputs;
  }

  Addresses load_outputs() {
    Addresses outputs;
    for (const auto& [name, type] : executable_->main.outputs)
      outputs.push_back(load_address(function_->getArg(1), outputs.size(), type, nullptr));
    return outputs;
  }

  void emit_block(const Block& block, const Addresses& inputs, const Addresses& outputs) {
    if (!sizes_->satisfies(block.requirements))
      return fail_if(builder_.getTrue(), "a branch or a loop has run that these sizes do not suit");
    const FixedLayout layout = fix_layout(block, sizes_->values());
    llvm::Value* arena = reserve(layout.arena_bytes);
    Addresses addresses = inputs;
    for (const Buffer& buffer : block.buffers | std::views::drop(inputs.size()))
      addresses.push_back(buffer.constant.size() > 0 ? constant(buffer.constant) : arena);
    for (const auto& [buffer, bytes] : layout.offsets) addresses[buffer] = offset(arena, bytes);
    for (const auto& [tenants, output] : std::views::zip(layout.output_tenants, outputs)) {
      for (const int buffer : tenants) addresses[buffer] = output;
    }

    const auto placed = std::views::transform([&](int buffer) { return addresses[buffer]; });
    for (const Step& step : block.steps) {
      const Addresses reads(std::from_range, step.reads | placed);
      const Addresses writes(std::from_range, step.writes | placed);
      if (const auto* call = std::get_if<KernelCall>(&step.action)) {
        emit_call(*call, reads, writes);
      } else if (const auto* branch = std::get_if<Branch>(&step.action)) {
        emit_branch(*branch, reads, writes);
      } else {
        emit_loop(std::get<Repeat>(step.action), reads, writes);
      }
    }
  }

  void emit_call(const KernelCall& call, Addresses buffers, const Addresses& writes) {
    buffers.append_range(writes);
    llvm::Type* pointer = builder_.getPtrTy();
    llvm::Value*& table = tables_[buffers.size()];
    if (!table) table = variable(llvm::ArrayType::get(pointer, buffers.size()));
    for (const auto& [number, address] : std::views::enumerate(buffers))
      builder_.CreateStore(address, builder_.CreateConstGEP1_64(pointer, table, number));
    const Extents parameters = evaluate(call.parameters, sizes_->values());
    llvm::Value* fault = builder_.CreateCall(
        function_->getParent()->getFunction(executable_->function_names[call.function]),
        {table, constant(Tensor::list(parameters)), builder_.getInt64(0),
         builder_.getInt64(value_of(call.tasks)), scratch_});
    for (const auto& [number, message] : std::views::enumerate(call.faults))
      fail_if(builder_.CreateICmpEQ(fault, builder_.getInt32(number + 1)), message);
  }

  llvm::Value* is_set(llvm::Value* flag) {
    return builder_.CreateIsNotNull(builder_.CreateLoad(builder_.getInt8Ty(), flag));
  }

  void emit_branch(const Branch& branch, const Addresses& reads, const Addresses& writes) {
    const std::array sides{std::pair(new_block(), branch.then_block),
                           std::pair(new_block(), branch.else_block)};
    llvm::BasicBlock* next = new_block();
    builder_.CreateCondBr(is_set(reads[0]), sides[0].first, sides[1].first);
    for (const auto& [start, block] : sides) {
      builder_.SetInsertPoint(start);
      emit_block(*block, {reads.begin() + 1, reads.end()}, writes);
      builder_.CreateBr(next);
    }
    builder_.SetInsertPoint(next);
  }

  /// As runtime::Repetition: each carried value alternates between its result and a spare buffer.
  void emit_loop(const Repeat& repeat, const Addresses& reads, const Addresses& results) {
    const auto& [body, loop] = repeat;
    llvm::Type* integer = builder_.getInt64Ty();
    llvm::Type* pointer = builder_.getPtrTy();
    const Addresses given(reads.begin() + loop.first_operand(), reads.end());
    const auto bytes_given = [&](int k) { return value_of(body->inputs[k + 1].type.bytes()); };
    llvm::Value* counter = variable(integer);
    llvm::Value* proceeds = variable(builder_.getInt8Ty());
    llvm::Value* limit = builder_.getInt64(loop.is_counted ? value_of(loop.iterations) : 0);
    if (!loop.is_counted) limit = builder_.CreateLoad(integer, reads[0]);
    builder_.CreateStore(builder_.getInt64(0), counter);
    builder_.CreateStore(
        builder_.CreateZExt(loop.is_counted ? builder_.getTrue() : is_set(reads[1]),
                            builder_.getInt8Ty()),
        proceeds);
    Addresses latest;
    for (int k = 0; k < loop.carried_count; ++k)
      builder_.CreateStore(given[k], latest.emplace_back(variable(pointer)));

    llvm::BasicBlock* test = new_block();
    llvm::BasicBlock* inside = new_block();
    llvm::BasicBlock* after = new_block();
    builder_.CreateBr(test);
    builder_.SetInsertPoint(test);
    llvm::Value* iteration = builder_.CreateLoad(integer, counter);
    builder_.CreateCondBr(
        builder_.CreateAnd(builder_.CreateICmpSLT(iteration, limit), is_set(proceeds)), inside,
        after);

    builder_.SetInsertPoint(inside);
    const auto item = [&](llvm::Value* stack, std::int64_t bytes) {
      return builder_.CreatePtrAdd(stack, builder_.CreateMul(iteration, builder_.getInt64(bytes)));
    };
    Addresses inputs{counter};
    inputs.append_range(given);
    Addresses outputs(loop.first_output(), proceeds);
    for (int k = 0; k < loop.carried_count; ++k) {
      inputs[k + 1] = builder_.CreateLoad(pointer, latest[k]);
      llvm::Value* is_in_result = builder_.CreateICmpEQ(inputs[k + 1], results[k]);
      outputs.push_back(builder_.CreateSelect(is_in_result, reserve(bytes_given(k)), results[k]));
      builder_.CreateStore(outputs.back(), latest[k]);
    }
    for (int k = loop.carried_count; k < loop.carried_count + loop.scanned_count; ++k)
      inputs[k + 1] = item(given[k], bytes_given(k));
    for (llvm::Value* stack : results | std::views::drop(loop.carried_count))
      outputs.push_back(item(stack, value_of(body->outputs[outputs.size()].type.bytes())));
    emit_block(*body, inputs, outputs);
    builder_.CreateStore(builder_.CreateAdd(iteration, builder_.getInt64(1)), counter);
    builder_.CreateBr(test);

    builder_.SetInsertPoint(after);
    for (int k = 0; k < loop.carried_count; ++k)
      builder_.CreateMemMove(results[k], {}, builder_.CreateLoad(pointer, latest[k]), {},
                             bytes_given(k));
  }

  const Executable* executable_;
  const ShapeBinder* sizes_;
  llvm::Function* function_;
  llvm::Value* arena_;
  llvm::IRBuilder<> builder_;
  llvm::Value* result_ = nullptr;
  llvm::Value* scratch_ = nullptr;
  llvm::BasicBlock* exit_ = nullptr;
  std::map<std::size_t, llvm::Value*> tables_;  ///< For kernels' buffers, by their number.
  Driver driver_;
};

}  // namespace

Driver emit_driver(const Executable& executable, const ShapeBinder& sizes, const std::string& name,
                   llvm::Module& module) {
  llvm::Type* pointer = llvm::PointerType::getUnqual(module.getContext());
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(module.getContext()),
                                       {pointer, pointer, pointer}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  return DriverEmitter(executable, sizes, *function).emit();
}

}  // namespace tenon::jit
