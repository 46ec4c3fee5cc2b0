#include "codegen/index_emitter.hpp"

#include <algorithm>
#include <numeric>

namespace tenon::jit {
namespace {

using AtomKind = Dim::Atom::Kind;

/// Whether an expression, and each step towards it, stays well inside 32 bits.
bool is_narrow(const Dim& dim) {
  bool narrow = true;
  const auto check = [&](const Dim& part) {
    constexpr std::int64_t limit = 1 << 30;
    narrow = narrow && part.range().low > -limit && part.range().high < limit;
  };
  check(dim);
  dim.for_each_atom([&](const Dim::Atom& atom) {
    check(atom.left);
    check(atom.right);
  });
  return narrow;
}

}  // namespace

void IndexEmitter::define(const std::string& symbol, llvm::Value* value) {
  definitions_[symbol] = {value, ++age_};
}

Dim IndexEmitter::name(llvm::Value* value, const Dim& extent) {
  Dim symbol = new_variable(extent);
  define(*symbol.as_symbol(), value);
  return symbol;
}

void IndexEmitter::set_lanes(int lanes) {
  lanes_ = lanes;
  std::vector<std::uint64_t> numbers(lanes);
  std::ranges::iota(numbers, 0U);
  lane_ = name(llvm::ConstantDataVector::get(builder_->getContext(), numbers), lanes);
}

Dim IndexEmitter::varying_part(const Dim& dim) const {
  Dim part;
  for (const Dim::Term& term : dim.terms()) {
    const Dim single(term);
    bool varies = false;
    single.for_each_atom([&](const Dim::Atom& atom) {
      varies = varies || (atom.kind == AtomKind::symbol &&
                          definitions_.at(atom.name).value->getType()->isVectorTy());
    });
    if (varies) part = part + single;
  }
  return part;
}

llvm::Value* IndexEmitter::scalar(const Dim& dim) {
  return emit(dim, builder_->getInt64Ty());
}

llvm::Value* IndexEmitter::vector(const Dim& dim) {
  return emit(dim,
              llvm::FixedVectorType::get(builder_->getIntNTy(is_narrow(dim) ? 32 : 64), lanes_));
}

llvm::Value* IndexEmitter::spread(llvm::Value* value) {
  return value->getType()->isVectorTy() ? value : builder_->CreateVectorSplat(lanes_, value);
}

llvm::Value* IndexEmitter::convert(llvm::Value* value, llvm::Type* type) {
  if (value->getType()->isVectorTy()) return builder_->CreateSExtOrTrunc(value, type);
  value = builder_->CreateSExtOrTrunc(value, type->getScalarType());
  return type->isVectorTy() ? spread(value) : value;
}

llvm::Value* IndexEmitter::emit(const Dim& dim, llvm::Type* type) {
  if (type->isVectorTy()) {
    const Dim varying = varying_part(dim);
    if (varying == 0) return convert(scalar(dim), type);
    if (varying != dim) return builder_->CreateAdd(emit(dim - varying, type), emit(varying, type));
  }
  // The terms of outer loops come first, so that their partial sums can leave the inner loops.
  std::vector<std::pair<int, const Dim::Term*>> terms;
  for (const Dim::Term& term : dim.terms()) {
    int age = 0;
    Dim(term).for_each_atom([&](const Dim::Atom& atom) {
      if (atom.kind == AtomKind::symbol) age = std::max(age, definitions_.at(atom.name).age);
    });
    terms.emplace_back(age, &term);
  }
  std::ranges::stable_sort(terms, {}, [](const auto& pair) { return pair.first; });

  const auto number = [&](std::int64_t value) { return convert(builder_->getInt64(value), type); };
  llvm::Value* sum = nullptr;
  for (const auto& [age, term] : terms) {
    llvm::Value* product = term->coefficient == 1 ? nullptr : number(term->coefficient);
    for (const auto& factor : term->factors | std::views::reverse) {
      llvm::Value* value = emit(*factor, type);
      product = product ? builder_->CreateMul(value, product) : value;
    }
    sum = sum ? builder_->CreateAdd(sum, product) : product;
  }
  if (!sum) return number(dim.constant_term());
  return dim.constant_term() == 0 ? sum : builder_->CreateAdd(sum, number(dim.constant_term()));
}

llvm::Value* IndexEmitter::emit(const Dim::Atom& atom, llvm::Type* type) {
  if (atom.kind == AtomKind::symbol) return convert(definitions_.at(atom.name).value, type);
  llvm::IRBuilder<>& b = *builder_;
  llvm::Value* left = emit(atom.left, type);
  llvm::Value* right = emit(atom.right, type);
  const auto extreme = [&](bool least, llvm::Value* x, llvm::Value* y) {
    return b.CreateBinaryIntrinsic(least ? llvm::Intrinsic::smin : llvm::Intrinsic::smax, x, y);
  };
  if (atom.kind == AtomKind::minimum || atom.kind == AtomKind::maximum) {
    return extreme(atom.kind == AtomKind::minimum, left, right);
  }
  llvm::Value* zero = llvm::ConstantInt::get(type, 0);
  const bool may_be_zero = atom.right.range().low < 1;
  llvm::Value* divisor =
      may_be_zero ? extreme(false, right, llvm::ConstantInt::get(type, 1)) : right;
  llvm::Value* quotient = nullptr;
  if (atom.left.range().low >= 0) {
    quotient = b.CreateUDiv(left, divisor);
  } else {
    // For a negative x, rounding down gives ~(~x / d).
    llvm::Value* sign = b.CreateAShr(left, type->getScalarSizeInBits() - 1);
    quotient = b.CreateXor(b.CreateUDiv(b.CreateXor(left, sign), divisor), sign);
  }
  if (may_be_zero) quotient = b.CreateSelect(b.CreateICmpEQ(right, zero), zero, quotient);
  return atom.kind == AtomKind::quotient ? quotient
                                         : b.CreateSub(left, b.CreateMul(quotient, right));
}

llvm::Value* IndexEmitter::holds(const Dim& guard) {
  const Dim varying = varying_part(guard);
  if (varying == 0) return builder_->CreateICmpSGE(scalar(guard), builder_->getInt64(0));
  // Comparing with a clamped scalar keeps the vector as narrow as its own part allows.
  llvm::Value* lanes = vector(-varying);
  const Dim::Range range = (-varying).range();
  const Dim bound =
      is_narrow(varying) ? clamp(guard - varying, range.low - 1, range.high) : guard - varying;
  return builder_->CreateICmpSLE(lanes, convert(scalar(bound), lanes->getType()));
}

llvm::Value* IndexEmitter::holds(const Guards& guards) {
  llvm::Value* all = nullptr;
  for (const Dim& guard : guards) {
    if (provably_at_most(0, guard)) continue;
    if (provably_at_most(guard, -1)) return builder_->getFalse();
    llvm::Value* next = holds(guard);
    if (all && all->getType() != next->getType())
      std::tie(all, next) = std::pair(spread(all), spread(next));
    all = all ? builder_->CreateAnd(all, next) : next;
  }
  return all;
}

void IndexEmitter::loop(const Dim& begin, const Dim& end, std::int64_t step, const Dim& limit,
                        const std::function<void(const Dim&)>& body) {
  if (provably_at_most(end, begin)) return;
  when(Guards{end - begin - 1}, [&] {
    if (provably_at_most(end, begin + step)) {
      return body(begin.is_static() || begin.as_symbol() ? begin : name(scalar(begin), limit));
    }
    llvm::Value* first = scalar(begin);
    llvm::Value* stop = scalar(end);
    llvm::BasicBlock* before = builder_->GetInsertBlock();
    auto* head = llvm::BasicBlock::Create(builder_->getContext(), "loop", before->getParent());
    builder_->CreateBr(head);
    builder_->SetInsertPoint(head);
    llvm::PHINode* counter = builder_->CreatePHI(builder_->getInt64Ty(), 2);
    body(name(counter, limit));
    llvm::Value* next = builder_->CreateNSWAdd(counter, builder_->getInt64(step));
    counter->addIncoming(first, before);
    counter->addIncoming(next, builder_->GetInsertBlock());
    auto* after = llvm::BasicBlock::Create(builder_->getContext(), "done", before->getParent());
    builder_->CreateCondBr(builder_->CreateICmpSLT(next, stop), head, after);
    builder_->SetInsertPoint(after);
  });
}

void IndexEmitter::when(llvm::Value* condition, const std::function<void()>& body) {
  if (!condition) return body();
  if (condition == builder_->getFalse()) return;
  llvm::Function* function = builder_->GetInsertBlock()->getParent();
  auto* then = llvm::BasicBlock::Create(builder_->getContext(), "then", function);
  auto* after = llvm::BasicBlock::Create(builder_->getContext(), "after");
  builder_->CreateCondBr(condition, then, after);
  builder_->SetInsertPoint(then);
  body();
  builder_->CreateBr(after);
  after->insertInto(function);
  builder_->SetInsertPoint(after);
}

}  // namespace tenon::jit
