#pragma once

#include <optional>
#include <span>
#include <vector>

#include "frame.hpp"

namespace tenon::runtime {

/// The outputs that are their Context's next inputs. Each has two buffers, which trade places after
/// a run: the frame keeps the one that is written, so a run that fails leaves the other intact.
class Ties {
 public:
  struct Tie {
    int output;
    int input;
    Tensor initial;
    Tensor latest;
  };

  explicit Ties(const Block& block) : block_(&block) {}

  /// As Context::tie.
  void add(int output, int input, std::optional<Tensor> initial);
  std::span<const Tie> all() const { return ties_; }
  const Tie* of_input(int input) const;
  const Tie* of_output(int output) const;

  /// Throws InputError if a run of the bound frame would change the size of any state.
  void check_sizes_stay(Frame& frame) const;

  // These return false if a size has changed, so that the frame must be bound again.
  /// Takes the results of a run.
  bool advance(Frame& frame);
  bool reset();

 private:
  const Block* block_;
  std::vector<Tie> ties_;
};

}  // namespace tenon::runtime
