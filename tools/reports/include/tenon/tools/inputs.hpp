// Turns what a user said about a model's inputs into sizes and tensors.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tenon/program.hpp>

namespace tenon::tools {

/// What was assumed or changed on the user's behalf, each thing once.
class Notes {
 public:
  void add(std::string note);
  const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_;
};

/// Standard normal floats, or integers that are 0 or 1. Each `stream` of a seed is independent.
Tensor random_tensor(ElementType type, Extents extents, std::uint64_t seed, std::uint64_t stream);

/// Converts f64 that is given for f32, and i32 for i64. Other types and unknown names are left for
/// the run to refuse.
void convert_inputs(Tensors& given, std::span<const primitive::Input> inputs, Notes& notes);

/// Sizes for one symbolic dimension, to be tried in turn with one compiled program.
struct Sweep {
  std::string symbol;
  std::vector<std::int64_t> sizes;
};

/// The inputs of one model. It does not need the graph afterwards, but `notes` must outlive it.
class Inputs {
 public:
  Inputs(const Graph& graph, Tensors given, Notes& notes);
  Inputs(const Program& program, Tensors given, Notes& notes);

  const std::vector<primitive::Input>& declarations() const { return declarations_; }

  /// The value of each symbol: as `requested`, or as a given or default tensor has it, or else 1.
  /// Throws InputError for an unknown symbol, an unfit tensor, or sizes that disagree.
  Bindings sizes(const Bindings& requested) const;
  /// The same for each size of a sweep, or just once if there is none.
  std::vector<Bindings> sizes(Bindings requested, const std::optional<Sweep>& sweep) const;

  /// A tensor for each input: the one given, or the model's default, or else random values.
  Tensors tensors(const Bindings& sizes, std::uint64_t seed) const;

 private:
  /// The tensor given for `input`, or else its default, or else null.
  const Tensor* known_value(const primitive::Input& input) const;

  std::vector<primitive::Input> declarations_;
  std::vector<Requirement> requirements_;
  Tensors given_;
  Notes* notes_;
};

}  // namespace tenon::tools
