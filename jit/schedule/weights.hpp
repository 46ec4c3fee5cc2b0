#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "loops/stage.hpp"

namespace tenon::jit {

/// Whether a load's constant can be rearranged at compile time into the order of its use.
bool is_packable(const Stage& stage, const Expression& load, const Arrays& arrays);

/// The constants of one block on their way into the program's own memory, each in the order in
/// which its kernel or library will read it.
class Weights {
 public:
  /// Writes a constant at the given address.
  using Writer = std::function<void(std::byte*)>;

  explicit Weights(Arrays& arrays) : arrays_(&arrays) {}

  /// Points the scheduled stage's loads at packed copies of their constants, where that turns them
  /// into runs of whole vectors, and has it prefetch those that stream from memory.
  void pack(Stage& stage);

  /// A constant array that `writer` fills. Equal keys give the same array.
  ArrayId add(const std::string& key, TensorType type, Writer writer);

  /// Places the constants that are `used` in one allocation, but for large ones that can be shared,
  /// and releases the rest. Their contents are there once the returned jobs have run, in any order.
  std::vector<std::function<void()>> place(const std::vector<bool>& used);

 private:
  Arrays* arrays_;
  std::map<std::string, ArrayId> by_key_;
  std::map<ArrayId, Writer> writers_;
};

}  // namespace tenon::jit
