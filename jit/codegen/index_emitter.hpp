#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>
#include <map>
#include <string>

#include "loops/stage.hpp"

namespace tenon::jit {

/// Emits dimension expressions, and the loops and conditions that are made of them. A symbol
/// stands for an i64 or, if it differs between lanes, for a vector of i64.
class IndexEmitter {
 public:
  explicit IndexEmitter(llvm::IRBuilder<>& builder) : builder_(&builder) {}

  void define(const std::string& symbol, llvm::Value* value);
  /// A new symbol for `value`, which is known to be below `extent`.
  Dim name(llvm::Value* value, const Dim& extent);

  /// Sets the number of lanes for what follows.
  void set_lanes(int lanes);
  int lanes() const { return lanes_; }
  /// The symbol for a lane's number.
  const Dim& lane() const { return lane_; }

  /// The terms that differ between lanes.
  Dim varying_part(const Dim& dim) const;
  /// The value of an expression that is the same in all lanes.
  llvm::Value* scalar(const Dim& dim);
  /// A vector of i32 if all the arithmetic fits, and otherwise of i64.
  llvm::Value* vector(const Dim& dim);
  /// Whether all the guards hold: an i1, a vector of them, or null if they always do.
  llvm::Value* holds(const Guards& guards);

  /// `value` in every lane, unless it is a vector already.
  llvm::Value* spread(llvm::Value* value);

  /// Emits `body` for a counter that goes from `begin`, by `step`, while it is below `end`, and
  /// that stays below `limit`. A range that is known to have one value needs no loop.
  void loop(const Dim& begin, const Dim& end, std::int64_t step, const Dim& limit,
            const std::function<void(const Dim&)>& body);
  void when(const Guards& guards, const std::function<void()>& body) { when(holds(guards), body); }
  /// A null condition always holds.
  void when(llvm::Value* condition, const std::function<void()>& body);

 private:
  struct Definition {
    llvm::Value* value;
    int age;
  };

  llvm::Value* emit(const Dim& dim, llvm::Type* type);
  llvm::Value* emit(const Dim::Atom& atom, llvm::Type* type);
  llvm::Value* convert(llvm::Value* value, llvm::Type* type);
  llvm::Value* holds(const Dim& guard);

  llvm::IRBuilder<>* builder_;
  std::map<std::string, Definition, std::less<>> definitions_;
  int age_ = 0;
  int lanes_ = 1;
  Dim lane_;
};

}  // namespace tenon::jit
