#pragma once

#include <span>
#include <vector>

#include <tenon/machine/arithmetic.hpp>

#include "codegen/index_emitter.hpp"

namespace tenon::jit {

/// Lanes picked from `first` and then `second`, which may be null.
llvm::Value* shuffle(llvm::IRBuilder<>& builder, llvm::Value* first, llvm::Value* second,
                     llvm::ArrayRef<int> picks);

/// Some elements of an array: one, or one for each lane.
struct Place {
  int array;
  ElementType type;
  Dim offset;
  Guards guards;  ///< No memory is touched where these fail.
};

/// Emits loads and stores, in the cheapest form that their addresses allow.
class MemoryEmitter {
 public:
  struct Region {
    llvm::Value* base;
    std::int64_t constant_elements;
  };

  /// `harmless` is an address from which eight bytes may be read.
  MemoryEmitter(llvm::IRBuilder<>& builder, const Target& target, IndexEmitter& indices,
                std::vector<Region> regions, llvm::Value* harmless)
      : builder_(&builder),
        target_(&target),
        indices_(&indices),
        regions_(std::move(regions)),
        harmless_(harmless) {}

  /// A vector, unless the address is the same in all lanes.
  llvm::Value* load(const Place& place);
  void store(const Place& place, llvm::Value* value);
  void prefetch(const Prefetch& hint);

  bool is_constant(int array) const { return regions_[array].constant_elements > 0; }
  /// Whether `load` gets the lanes without gathering them one by one.
  bool loads_directly(const Dim& offset) const;
  /// How far the address moves from lane to lane, if that is a fixed number.
  std::optional<std::int64_t> lane_stride(const Dim& offset) const;

  /// Stores `values[k]` at `place.offset + k`, where lanes lie `values.size()` elements apart.
  void store_interleaved(const Place& place, const Batch& values);
  /// Turns as many vectors as there are lanes from rows into columns.
  Batch transposed(Batch rows);

 private:
  llvm::Type* stored_type(ElementType type, int lanes) const;
  llvm::Value* address(int array, ElementType type, const Dim& offset);
  llvm::Value* addresses(const Place& place);
  llvm::Value* load_stored(const Place& place);
  llvm::Value* load_strided(const Place& place, std::int64_t stride, llvm::Value* mask);
  llvm::Value* gather(const Place& place, llvm::Value* mask);
  llvm::Value* load_repeating(const Place& place, llvm::Value* condition);
  llvm::Value* gather_neighbours(const Place& place);
  llvm::Value* sealed(llvm::Value* mask, llvm::Type* data);
  llvm::Value* load_run(llvm::Type* type, llvm::Value* pointer, llvm::Value* mask);
  void store_run(llvm::Value* pointer, llvm::Value* value, llvm::Value* mask);
  llvm::Value* to_stored(llvm::Value* value);
  llvm::Value* all_lanes(llvm::Value* mask);

  llvm::IRBuilder<>* builder_;
  const Target* target_;
  IndexEmitter* indices_;
  std::vector<Region> regions_;
  llvm::Value* harmless_;
};

}  // namespace tenon::jit
