#include "codegen/generate.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <tenon/machine/object_code.hpp>

#include "codegen/stage_emitter.hpp"

namespace tenon::jit {
namespace {

constexpr std::int64_t unbounded = std::int64_t{1} << 56;

void promote_variables(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable && llvm::isAllocaPromotable(variable)) variables.push_back(variable);
  }
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(variables, dominators);
}

void emit_body(const Function& function, llvm::Function& code, const Target& target) {
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(code.getContext(), "entry", &code));
  llvm::Value* buffers = code.getArg(0);
  llvm::Value* parameters = code.getArg(1);
  llvm::Value* scratch = code.getArg(4);
  const auto entry_of = [&](llvm::Type* type, llvm::Value* table, std::uint64_t number) {
    return builder.CreateLoad(type, builder.CreateConstGEP1_64(type, table, number));
  };

  llvm::AllocaInst* fault = builder.CreateAlloca(builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(0), fault);
  IndexEmitter indices(builder);
  for (std::size_t number = 0; number < function.parameters.size(); ++number) {
    indices.define(*function.parameters[number].as_symbol(),
                   entry_of(builder.getInt64Ty(), parameters, number));
  }
  std::vector<MemoryEmitter::Region> regions;
  regions.reserve(function.memories.size());
  for (const auto& [argument, scratch_offset, constant_elements] : function.memories) {
    regions.push_back({argument < 0 ? builder.CreatePtrAdd(scratch, indices.scalar(scratch_offset))
                                    : entry_of(builder.getPtrTy(), buffers, argument),
                       constant_elements});
  }
  MemoryEmitter memory(builder, target, indices, std::move(regions), buffers);
  Emission emission{builder, target, indices,
                    memory,  fault,  builder.CreateAlloca(builder.getInt1Ty())};

  const auto run_task = [&](Dim task) {
    llvm::Value* is_first = builder.CreateICmpEQ(indices.scalar(task), code.getArg(2));
    for (const GridAxis& axis : function.grid | std::views::reverse) {
      const bool is_outermost = &axis == function.grid.data();
      indices.define(*axis.tile_number.as_symbol(),
                     indices.scalar(is_outermost ? task : task % axis.tile_count()));
      task = indices.name(indices.scalar(task / axis.tile_count()), unbounded);
    }
    if (function.stages.front().sliding_axis()) {
      llvm::Value* step = indices.scalar(function.grid.back().tile_number);
      llvm::Value* afresh = builder.CreateOr(is_first, builder.CreateIsNull(step));
      emission.starts_afresh = indices.name(builder.CreateZExt(afresh, builder.getInt64Ty()), 2);
    }
    builder.CreateStore(builder.getFalse(), emission.alarm);
    for (const Stage& stage : function.stages) {
      if (stage.is_prologue) continue;
      llvm::Value* condition =
          stage.needs_alarm ? builder.CreateLoad(builder.getInt1Ty(), emission.alarm) : nullptr;
      indices.when(condition, [&] { emit_stage(emission, stage, function.grid); });
    }
  };
  if (function.stages.front().is_prologue) emit_stage(emission, function.stages.front(), {});
  if (function.grid.empty()) {
    run_task(0);
  } else {
    indices.loop(indices.name(code.getArg(2), unbounded), indices.name(code.getArg(3), unbounded),
                 1, unbounded, run_task);
  }
  builder.CreateRet(builder.CreateLoad(builder.getInt32Ty(), fault));
}

/// Gives what `use` makes of a module that holds the function.
auto with_module(const Function& function, const std::string& name, const Target& target,
                 const auto& use) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module(name, context);
  emit_function(function, name, target, module);
  return use(module);
}

}  // namespace

llvm::Function& emit_function(const Function& function, const std::string& name,
                              const Target& target, llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  llvm::Type* integer = llvm::Type::getInt64Ty(context);
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(context),
                                       {pointer, pointer, integer, integer, pointer}, false);
  auto* code = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  emit_body(function, *code, target);
  promote_variables(*code);
  return *code;
}

std::string generate(const Function& function, const std::string& name, const Target& target) {
  return with_module(function, name, target,
                     [&](llvm::Module& module) { return compile_object(module, target); });
}

std::pair<std::string, std::string> list_code(const Function& function, const std::string& name,
                                              const Target& target) {
  return with_module(function, name, target, [&](llvm::Module& module) {
    std::string ir;
    llvm::raw_string_ostream(ir) << module;
    return std::pair(ir, assembly(module, target));
  });
}

}  // namespace tenon::jit
