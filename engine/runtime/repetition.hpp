#pragma once

#include <span>
#include <vector>

#include <tenon/runtime/executable.hpp>
#include <tenon/shape_binder.hpp>

namespace tenon::runtime {

class Frame;
struct Environment;

/// The state of one loop for one Context. Unless a carried size changes, an iteration only moves
/// pointers: the body reads its items and writes what it collects in place, and each carried value
/// alternates between the loop's result and a spare buffer.
class Repetition {
 public:
  /// For a Repeat `step` of `block`.
  Repetition(const Block& block, const Step& step, Frame& body, Environment& environment);

  /// Whether the next run needs a `resize`, as each does if a carried size may change.
  bool needs_sizes() const { return !has_sizes_ || changes_sizes(); }
  void forget_sizes() { has_sizes_ = false; }
  /// Takes note of the sizes of the step's operands.
  void resize(std::span<const TensorView> operands, const Bindings& sizes);
  /// What to bind the body to.
  std::span<const TensorView> inputs() const { return inputs_; }
  /// `arguments` are the step's. Gives the number of iterations.
  std::int64_t run(Frame& body, const ShapeBinder& sizes, std::span<std::byte* const> arguments);
  /// The results that the last run had no planned memory for. They last until the next.
  std::vector<Tensor> held_results(const Bindings& sizes) const;

 private:
  struct Carried {
    bool changes_size = false;
    Tensor spare{};  ///< If the size changes: the latest value.
    const std::byte* latest = nullptr;
  };

  struct Collected {
    const TensorType* type = nullptr;
    std::int64_t item_bytes = 0;
    Tensor items{};  ///< Bytes. Used only if the count is not known beforehand.

    /// Makes room for one more item after `count`.
    void extend(std::int64_t count);
  };

  bool changes_sizes() const;
  void aim_carried(Frame& body, std::span<std::byte* const> results);
  void aim_items(Frame& body, std::span<std::byte* const> given,
                 std::span<std::byte* const> results);
  void take_changed(Frame& body);

  const primitive::Loop* loop_;
  Environment* environment_;
  bool has_sizes_ = false;
  std::vector<Carried> carried_;
  std::vector<Collected> collected_;
  std::vector<TensorView> inputs_;  ///< The body's. Only their types and sizes count.
  std::int64_t count_ = 0;          ///< Of a counted loop.
  std::int64_t iteration_ = 0;
  std::byte proceeds_{};
};

}  // namespace tenon::runtime
