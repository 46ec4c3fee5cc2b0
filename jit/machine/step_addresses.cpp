#include "step_addresses.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Pass.h>

namespace tenon::jit::machine {
namespace {

using llvm::GetElementPtrInst;
using llvm::Value;

/// A value in the first iteration of a loop, and what each iteration adds to it.
struct Progression {
  Value* start;
  Value* step;
};

/// `root + offset`, and then each index times its scale, in bytes.
struct Address {
  Value* root = nullptr;
  llvm::SmallMapVector<Value*, llvm::APInt, 4> scales;
  llvm::APInt offset{64, 0};
};

/// Addresses that keep a fixed distance from one another, and so can share a register.
struct Stream {
  Address address;
  Progression progression;
  std::vector<std::pair<GetElementPtrInst*, llvm::APInt>> members;  ///< With their offsets.
};

class LoopStepper {
 public:
  explicit LoopStepper(llvm::Loop& loop)
      : loop_(&loop),
        layout_(&loop.getHeader()->getDataLayout()),
        before_(loop.getHeader()->getContext(), llvm::InstSimplifyFolder(*layout_)) {
    before_.SetInsertPoint(loop.getLoopPreheader()->getTerminator());
  }

  void run() {
    for (llvm::BasicBlock* block : loop_->blocks()) {
      for (llvm::Instruction& instruction : *block) {
        if (auto* pointer = llvm::dyn_cast<GetElementPtrInst>(&instruction)) join_stream(*pointer);
      }
    }
    llvm::MapVector<Value*, std::vector<const Stream*>> by_step;
    for (const Stream& stream : streams_) by_step[stream.progression.step].push_back(&stream);
    for (const auto& [step, streams] : by_step) rewrite(step, streams);
  }

 private:
  std::optional<Progression> progression(Value* value) {
    if (loop_->isLoopInvariant(value)) return Progression{value, before_.getInt64(0)};
    if (const auto known = known_.find(value); known != known_.end()) return known->second;
    const std::optional<Progression> found = derive(value);
    return known_[value] = found;
  }

  std::optional<Progression> derive(Value* value) {
    namespace pattern = llvm::PatternMatch;
    if (auto* counter = llvm::dyn_cast<llvm::PHINode>(value)) {
      Value* step = nullptr;
      if (counter->getParent() != loop_->getHeader() ||
          !match(counter->getIncomingValueForBlock(loop_->getLoopLatch()),
                 pattern::m_Add(pattern::m_Specific(counter), pattern::m_Value(step))) ||
          !loop_->isLoopInvariant(step)) {
        return std::nullopt;
      }
      return Progression{counter->getIncomingValueForBlock(loop_->getLoopPreheader()), step};
    }
    auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(value);
    if (!binary) return std::nullopt;
    const std::optional<Progression> left = progression(binary->getOperand(0));
    const std::optional<Progression> right = progression(binary->getOperand(1));
    if (!left || !right) return std::nullopt;
    if (binary->getOpcode() == llvm::Instruction::Add) return sum(*left, *right);
    if (binary->getOpcode() != llvm::Instruction::Mul) return std::nullopt;
    if (match(right->step, pattern::m_Zero())) return scaled(*left, right->start);
    if (match(left->step, pattern::m_Zero())) return scaled(*right, left->start);
    return std::nullopt;
  }

  Progression sum(const Progression& left, const Progression& right) {
    return {before_.CreateAdd(left.start, right.start), before_.CreateAdd(left.step, right.step)};
  }

  Progression scaled(const Progression& value, Value* factor) {
    return {before_.CreateMul(value.start, factor), before_.CreateMul(value.step, factor)};
  }

  /// It also takes in the fixed offsets that hoisting has moved out of the loop.
  Address take_apart(GetElementPtrInst& pointer) const {
    Address address{.root = &pointer};
    while (auto* link = llvm::dyn_cast<GetElementPtrInst>(address.root)) {
      if (!loop_->contains(link) && !link->hasAllConstantIndices()) break;
      link->collectOffset(*layout_, 64, address.scales, address.offset);
      address.root = link->getPointerOperand();
    }
    return address;
  }

  void join_stream(GetElementPtrInst& pointer) {
    if (pointer.getType()->isVectorTy()) return;
    const Address address = take_apart(pointer);
    if (!loop_->isLoopInvariant(address.root)) return;
    const auto found = std::ranges::find_if(streams_, [&](const Stream& stream) {
      return stream.address.root == address.root &&
             std::ranges::equal(stream.address.scales, address.scales);
    });
    if (found != streams_.end()) {
      found->members.emplace_back(&pointer, address.offset);
      return;
    }
    Progression bytes{before_.getInt64(0), before_.getInt64(0)};
    for (const auto& [index, scale] : address.scales) {
      const auto part = index->getType()->isIntegerTy(64) ? progression(index) : std::nullopt;
      if (!part) return;
      bytes = sum(bytes, scaled(*part, before_.getInt(scale)));
    }
    streams_.push_back({address,
                        {before_.CreatePtrAdd(address.root, bytes.start), bytes.step},
                        {{&pointer, address.offset}}});
  }

  /// A pointer or an integer that grows by `step` with each iteration.
  Value* running(Value* start, Value* step) const {
    llvm::IRBuilder<> builder(loop_->getHeader(), loop_->getHeader()->begin());
    llvm::PHINode* current = builder.CreatePHI(start->getType(), 2);
    builder.SetInsertPoint(loop_->getLoopLatch()->getTerminator());
    current->addIncoming(start, loop_->getLoopPreheader());
    current->addIncoming(start->getType()->isPointerTy() ? builder.CreatePtrAdd(current, step)
                                                         : builder.CreateAdd(current, step),
                         loop_->getLoopLatch());
    return current;
  }

  /// A lone stream moves its pointer. Several with one step stay put, and share a moving index.
  void rewrite(Value* step, const std::vector<const Stream*>& streams) {
    Value* index = streams.size() > 1 ? running(before_.getInt64(0), step) : nullptr;
    for (const Stream* stream : streams) {
      Value* start = stream->progression.start;
      Value* base = index ? start : running(start, step);
      for (const auto& [pointer, offset] : stream->members) {
        llvm::IRBuilder<> builder(pointer);
        Value* moved = index ? builder.CreatePtrAdd(base, index) : base;
        pointer->replaceAllUsesWith(builder.CreatePtrAdd(moved, builder.getInt(offset)));
      }
    }
  }

  llvm::Loop* loop_;
  const llvm::DataLayout* layout_;
  llvm::IRBuilder<llvm::InstSimplifyFolder> before_;  ///< Adds to the end of the preheader.
  llvm::DenseMap<Value*, std::optional<Progression>> known_;
  std::vector<Stream> streams_;
};

class StepAddresses final : public llvm::FunctionPass {
 public:
  StepAddresses() : FunctionPass(identity) {}

  llvm::StringRef getPassName() const override { return "step-addresses"; }

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.addRequired<llvm::LoopInfoWrapperPass>();
    usage.setPreservesCFG();
  }

  bool runOnFunction(llvm::Function&) override {
    const llvm::LoopInfo& loops = getAnalysis<llvm::LoopInfoWrapperPass>().getLoopInfo();
    for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
      if (loop->isInnermost() && loop->isLoopSimplifyForm()) LoopStepper(*loop).run();
    }
    return true;
  }

 private:
  static inline char identity = 0;  ///< LLVM knows a pass by this address.
};

}  // namespace

llvm::Pass* create_step_addresses_pass() {
  return new StepAddresses();
}

}  // namespace tenon::jit::machine
