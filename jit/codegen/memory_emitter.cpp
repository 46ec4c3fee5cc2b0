#include "codegen/memory_emitter.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace tenon::jit {
namespace {

/// The longest stride at which loading everything and shuffling beats a gather.
constexpr std::int64_t longest_shuffled_stride = 4;

// Nothing is assumed about the caller's pointers.
const llvm::Align unaligned(1);

bool is_fixed_at(llvm::Value* mask, bool value) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(mask);
  return constant && (value ? constant->isAllOnesValue() : constant->isNullValue());
}

/// The lane of a mask that is known to have just one.
std::optional<std::uint64_t> only_lane(llvm::Value* mask) {
  if (!llvm::isa<llvm::Constant>(mask)) return std::nullopt;
  const llvm::APInt lanes = llvm::possiblyDemandedEltsInMask(mask);
  return lanes.isPowerOf2() ? std::optional<std::uint64_t>(lanes.logBase2()) : std::nullopt;
}

/// LLVM 22 can loop forever on a shuffle that moves narrower lanes between the quarters of a
/// register, so lanes are shuffled at 32 bits or more.
llvm::Value* widened(llvm::IRBuilder<>& builder, llvm::Value* vector) {
  llvm::Type* type = vector->getType();
  return type->getScalarSizeInBits() < 32 ? builder.CreateZExt(vector, type->getWithNewBitWidth(32))
                                          : vector;
}

llvm::Value* narrowed(llvm::IRBuilder<>& builder, llvm::Value* vector, llvm::Type* original) {
  return builder.CreateTrunc(vector, vector->getType()->getWithNewType(original->getScalarType()));
}

/// Keeps LLVM from looking through a vector of floats to where it came from.
llvm::Value* fenced(llvm::IRBuilder<>& builder, llvm::Value* vector) {
  llvm::Type* type = vector->getType();
  return type->isFPOrFPVectorTy() ? builder.CreateArithmeticFence(vector, type) : vector;
}

}  // namespace

llvm::Value* shuffle(llvm::IRBuilder<>& builder, llvm::Value* first, llvm::Value* second,
                     llvm::ArrayRef<int> picks) {
  llvm::Value* result = builder.CreateShuffleVector(
      widened(builder, first), widened(builder, second ? second : first), picks);
  return narrowed(builder, result, first->getType());
}

llvm::Type* MemoryEmitter::stored_type(ElementType type, int lanes) const {
  llvm::Type* element = register_type(builder_->getContext(), type == boolean ? u8 : type);
  return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
}

llvm::Value* MemoryEmitter::to_stored(llvm::Value* value) {
  llvm::Type* type = value->getType();
  return type->isIntOrIntVectorTy(1) ? builder_->CreateZExt(value, type->getWithNewBitWidth(8))
                                     : value;
}

llvm::Value* MemoryEmitter::all_lanes(llvm::Value* mask) {
  return indices_->spread(mask ? mask : builder_->getTrue());
}

/// Under AVX2, LLVM 22 misreads a mask when part of it turns out to be constant late in
/// its back end, and touches lanes that are off. So it gets a constant, or a mask that is opaque.
llvm::Value* MemoryEmitter::sealed(llvm::Value* mask, llvm::Type* data) {
  llvm::IRBuilder<>& b = *builder_;
  const unsigned bits = data->getScalarSizeInBits();
  if (target_->vector_bytes != 32 || bits < 32 || llvm::isa<llvm::Constant>(mask)) return mask;
  llvm::Type* integers = data->getWithNewType(b.getIntNTy(bits));
  llvm::Type* floats = data->getWithNewType(bits == 32 ? b.getFloatTy() : b.getDoubleTy());
  llvm::Value* hidden = fenced(b, b.CreateBitCast(b.CreateSExt(mask, integers), floats));
  return b.CreateIsNeg(b.CreateBitCast(hidden, integers));
}

llvm::Value* MemoryEmitter::load_run(llvm::Type* type, llvm::Value* pointer, llvm::Value* mask) {
  if (is_fixed_at(mask, true)) return builder_->CreateAlignedLoad(type, pointer, unaligned);
  return builder_->CreateMaskedLoad(type, pointer, unaligned, sealed(mask, type),
                                    llvm::Constant::getNullValue(type));
}

llvm::Value* MemoryEmitter::address(int array, ElementType type, const Dim& offset) {
  // The constant goes last, where it folds into the instruction and lets neighbours share the rest.
  llvm::Value* pointer = regions_[array].base;
  for (const Dim& part : {offset - offset.constant_term(), Dim(offset.constant_term())}) {
    if (part != 0)
      pointer = builder_->CreateGEP(stored_type(type, 1), pointer, indices_->scalar(part));
  }
  return pointer;
}

llvm::Value* MemoryEmitter::addresses(const Place& place) {
  const Dim varying = indices_->varying_part(place.offset);
  return builder_->CreateGEP(stored_type(place.type, 1),
                             address(place.array, place.type, place.offset - varying),
                             indices_->vector(varying));
}

std::optional<std::int64_t> MemoryEmitter::lane_stride(const Dim& offset) const {
  const Dim varying = indices_->varying_part(offset);
  if (varying == 0) return 0;
  const std::int64_t stride = varying.terms()[0].coefficient;
  return varying == indices_->lane() * stride ? std::optional(stride) : std::nullopt;
}

bool MemoryEmitter::loads_directly(const Dim& offset) const {
  const std::optional<std::int64_t> stride = lane_stride(offset);
  return stride && std::abs(*stride) <= longest_shuffled_stride;
}

llvm::Value* MemoryEmitter::load(const Place& place) {
  llvm::Value* value = load_stored(place);
  return place.type == boolean ? builder_->CreateIsNotNull(value) : value;
}

llvm::Value* MemoryEmitter::load_stored(const Place& place) {
  const bool within_constant =
      !place.guards.empty() && provably_at_most(0, place.offset) &&
      provably_at_most(place.offset + 1, regions_[place.array].constant_elements);
  llvm::Value* mask = within_constant ? nullptr : indices_->holds(place.guards);
  llvm::Type* element = stored_type(place.type, 1);
  if (is_fixed_at(mask, false)) return llvm::Constant::getNullValue(element);

  const std::optional<std::int64_t> stride = lane_stride(place.offset);
  if (stride == 0) {
    llvm::Value* pointer = address(place.array, place.type, place.offset);
    if (mask && mask->getType()->isVectorTy()) mask = builder_->CreateOrReduce(mask);
    if (mask) pointer = builder_->CreateSelect(mask, pointer, harmless_);
    return builder_->CreateAlignedLoad(element, pointer, unaligned);
  }
  if (loads_directly(place.offset)) return load_strided(place, *stride, all_lanes(mask));
  if (!mask || !mask->getType()->isVectorTy()) {
    if (llvm::Value* repeated = load_repeating(place, mask)) return repeated;
  }
  const int lanes = indices_->lanes();
  const bool can_permute =
      size_of(place.type) == 4 && lanes * 4 == target_->vector_bytes && lanes >= 8;
  const bool is_strided =
      indices_->varying_part(place.offset).slope(indices_->lane()).value_or(0) != 0;
  return !mask && can_permute && !is_strided ? gather_neighbours(place) : gather(place, mask);
}

/// One load and a fixed shuffle, if each lane's distance from the first is known and short, as when
/// neighbouring lanes read the same element. Otherwise null.
llvm::Value* MemoryEmitter::load_repeating(const Place& place, llvm::Value* condition) {
  const Dim varying = indices_->varying_part(place.offset);
  const std::string& lane = *indices_->lane().as_symbol();
  const int lanes = indices_->lanes();
  if (varying.symbols() != std::vector{lane}) return nullptr;
  std::vector<int> picks;
  std::vector<llvm::Constant*> wanted(lanes, builder_->getFalse());
  for (int number = 0; number < lanes; ++number) {
    const std::int64_t distance = varying.evaluate({{lane, number}});
    if (distance < 0 || distance >= lanes) return nullptr;
    picks.push_back(static_cast<int>(distance));
    wanted[distance] = builder_->getTrue();
  }
  llvm::Type* type = stored_type(place.type, lanes);
  llvm::Value* mask = builder_->CreateAnd(all_lanes(condition), llvm::ConstantVector::get(wanted));
  llvm::Value* run = load_run(type, address(place.array, place.type, place.offset - varying), mask);
  return shuffle(*builder_, run, nullptr, picks);
}

/// Resampling and small shifts mostly read from within one vector's span, in rising order. A
/// load and a permutation then do for a gather, at a fraction of its cost.
llvm::Value* MemoryEmitter::gather_neighbours(const Place& place) {
  llvm::IRBuilder<>& b = *builder_;
  const int lanes = indices_->lanes();
  const Dim varying = indices_->varying_part(place.offset);
  llvm::Value* offsets = indices_->vector(varying);
  llvm::Value* first = b.CreateExtractElement(offsets, std::uint64_t{0});
  llvm::Value* distances = b.CreateSub(offsets, indices_->spread(first));
  llvm::Value* span = b.CreateExtractElement(distances, lanes - 1);
  llvm::Value* are_near =
      b.CreateAnd(b.CreateAndReduce(b.CreateICmpULE(distances, indices_->spread(span))),
                  b.CreateICmpULT(span, llvm::ConstantInt::get(span->getType(), lanes)));

  llvm::Function* function = b.GetInsertBlock()->getParent();
  const auto block = [&](const char* name) {
    return llvm::BasicBlock::Create(b.getContext(), name, function);
  };
  llvm::BasicBlock* near = block("near");
  llvm::BasicBlock* far = block("far");
  llvm::BasicBlock* joined = block("joined");
  b.CreateCondBr(are_near, near, far);

  b.SetInsertPoint(near);
  llvm::Type* words = stored_type(i32, lanes);
  llvm::Value* start =
      b.CreateGEP(b.getInt32Ty(), address(place.array, place.type, place.offset - varying), first);
  llvm::Value* within = b.CreateICmpULE(indices_->vector(indices_->lane()),
                                        indices_->spread(b.CreateTrunc(span, b.getInt32Ty())));
  llvm::Value* run = load_run(words, start, within);
  const auto permute =
      lanes == 16 ? llvm::Intrinsic::x86_avx512_permvar_si_512 : llvm::Intrinsic::x86_avx2_permd;
  llvm::Value* permuted =
      b.CreateBitCast(b.CreateIntrinsic(permute, {run, b.CreateTrunc(distances, words)}),
                      stored_type(place.type, lanes));
  b.CreateBr(joined);

  b.SetInsertPoint(far);
  llvm::Value* gathered = gather(place, nullptr);
  b.CreateBr(joined);

  b.SetInsertPoint(joined);
  llvm::PHINode* result = b.CreatePHI(gathered->getType(), 2);
  result->addIncoming(permuted, near);
  result->addIncoming(gathered, far);
  return result;
}

llvm::Value* MemoryEmitter::gather(const Place& place, llvm::Value* mask) {
  llvm::Type* type = stored_type(place.type, indices_->lanes());
  return builder_->CreateMaskedGather(type, addresses(place), llvm::Align(size_of(place.type)),
                                      all_lanes(mask), llvm::Constant::getNullValue(type));
}

llvm::Value* MemoryEmitter::load_strided(const Place& place, std::int64_t stride,
                                         llvm::Value* mask) {
  const int lanes = indices_->lanes();
  const int lowest = stride < 0 ? static_cast<int>(stride) * (lanes - 1) : 0;
  const int width = static_cast<int>(std::abs(stride)) * lanes;
  std::vector<int> picks(lanes);
  std::vector<int> owners(width,
                          lanes);  // What no lane wants takes its mask from a vector of false.
  for (int lane = 0; lane < lanes; ++lane) {
    picks[lane] = lane * static_cast<int>(stride) - lowest;
    owners[picks[lane]] = lane;
  }
  if (stride != 1) {
    mask = shuffle(*builder_, mask, llvm::Constant::getNullValue(mask->getType()), owners);
  }
  llvm::Type* type = stored_type(place.type, width);
  llvm::Value* pointer =
      address(place.array, place.type, place.offset - indices_->lane() * stride + lowest);
  llvm::Value* run = load_run(type, pointer, mask);
  return stride == 1 ? run : shuffle(*builder_, run, nullptr, picks);
}

void MemoryEmitter::store_run(llvm::Value* pointer, llvm::Value* value, llvm::Value* mask) {
  if (is_fixed_at(mask, true)) {
    builder_->CreateAlignedStore(to_stored(value), pointer, unaligned);
  } else if (const std::optional<std::uint64_t> lane = only_lane(mask)) {
    // LLVM 22 does this itself, but forgets a truncation before the store, and writes too much.
    llvm::Value* element = builder_->CreateExtractElement(to_stored(value), *lane);
    builder_->CreateAlignedStore(
        element, builder_->CreateConstGEP1_64(element->getType(), pointer, *lane), unaligned);
  } else if (!is_fixed_at(mask, false)) {
    llvm::Value* stored = to_stored(value);
    builder_->CreateMaskedStore(stored, pointer, unaligned, sealed(mask, stored->getType()));
  }
}

void MemoryEmitter::store(const Place& place, llvm::Value* value) {
  const std::optional<std::int64_t> stride = lane_stride(place.offset);
  if (stride == 0 && !value->getType()->isVectorTy()) {
    return indices_->when(place.guards, [&] {
      builder_->CreateAlignedStore(to_stored(value), address(place.array, place.type, place.offset),
                                   unaligned);
    });
  }
  llvm::Value* mask = all_lanes(indices_->holds(place.guards));
  value = indices_->spread(value);
  if (stride == 1) {
    return store_run(address(place.array, place.type, place.offset - indices_->lane()), value,
                     mask);
  }
  builder_->CreateMaskedScatter(to_stored(value), addresses(place),
                                llvm::Align(size_of(place.type)), mask);
}

void MemoryEmitter::store_interleaved(const Place& place, const Batch& values) {
  const auto count = static_cast<unsigned>(values.size());
  const unsigned lanes = indices_->lanes();
  llvm::Value* run = shuffle(*builder_, llvm::concatenateVectors(*builder_, values), nullptr,
                             llvm::createInterleaveMask(lanes, count));
  llvm::Value* mask = shuffle(*builder_, all_lanes(indices_->holds(place.guards)), nullptr,
                              llvm::createReplicatedMask(count, lanes));
  store_run(address(place.array, place.type, place.offset - indices_->lane() * count), run, mask);
}

Batch MemoryEmitter::transposed(Batch rows) {
  llvm::Type* type = rows.front()->getType();
  for (llvm::Value*& row : rows) row = widened(*builder_, row);
  // Each round swaps the off-diagonal blocks of one size. There is no shorter chain of shuffles,
  // and without the fences LLVM's search for one can take longer than all the rest of the kernel.
  const int lanes = indices_->lanes();
  for (int block = lanes / 2; block >= 1; block /= 2) {
    std::vector<int> upper(lanes);
    std::vector<int> lower(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      upper[lane] = lane & block ? lanes + lane - block : lane;
      lower[lane] = upper[lane] + block;
    }
    for (int row = 0; row < lanes; ++row) {
      if (row & block) continue;
      llvm::Value* first = rows[row];
      llvm::Value* second = rows[row + block];
      rows[row] = fenced(*builder_, builder_->CreateShuffleVector(first, second, upper));
      rows[row + block] = fenced(*builder_, builder_->CreateShuffleVector(first, second, lower));
    }
  }
  for (llvm::Value*& row : rows) row = narrowed(*builder_, row, type);
  return rows;
}

void MemoryEmitter::prefetch(const Prefetch& hint) {
  // On Zen 5, asking for the second-level cache alone is a third slower for streaming weights.
  constexpr int nearest_cache = 3;
  constexpr int data = 1;
  llvm::Value* pointer =
      address(hint.array, hint.type, hint.offset - indices_->varying_part(hint.offset));
  builder_->CreateIntrinsic(llvm::Intrinsic::prefetch, {builder_->getPtrTy()},
                            {pointer, builder_->getInt32(hint.for_writing),
                             builder_->getInt32(nearest_cache), builder_->getInt32(data)});
}

}  // namespace tenon::jit
