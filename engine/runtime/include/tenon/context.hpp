#pragma once

#include <chrono>
#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>
#include <vector>

#include <tenon/program.hpp>

namespace tenon {

/// The working memory and the state for runs of one Program. Use it from one thread at a time.
///
/// Unfit inputs, and an index out of range, throw InputError. After any run that throws, the
/// Context still works and its state is as before; only the outputs' contents are undefined.
class Context {
 public:
  explicit Context(const Program& program);
  /// For a real-time program: works in the caller's memory, which must be aligned to 64 bytes and
  /// have `Program::required_bytes` for all sizes that are bound. State, and outputs that are not
  /// bound, lie elsewhere, and so must all that is bound.
  Context(const Program& program, std::span<std::byte> arena);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  /// The easy call: runs on `inputs`, and gives outputs that the caller owns. Inputs left out take
  /// their defaults. It neither uses nor changes what was bound, but does advance the state.
  Tensors run(const Tensors& inputs, const std::stop_token& stop = {});

  /// Makes later runs read an input from, or write an output to, the caller's memory. That must
  /// stay valid while it is bound, and an output must overlap no other input or output.
  /// If an input and an output share the name, this binds the input.
  ///
  /// For a real-time program, the call that completes new shapes also prepares for them. One that
  /// only moves a tensor is itself safe in real time.
  void bind(std::string_view name, const TensorView& tensor);
  void bind_input(std::string_view name, const TensorView& tensor);
  void bind_output(std::string_view name, const TensorView& tensor);

  /// Checks what is bound and lays out the memory for it, as the next `run()` otherwise would.
  /// End a real-time set-up with this, so that any error comes before the first run.
  void prepare();

  /// The zero-copy call: runs on what is bound. New shapes lay out the arena again; after that,
  /// generated code allocates nothing.
  void run();
  /// The same, but throws Cancelled soon after a stop is requested, from whatever thread. A step of
  /// oneDNN's or of C++ code that has begun runs to its end first.
  template <std::same_as<std::stop_token> Token>  // A template, so that `run({})` is the easy call.
  void run(const Token& stop) {
    run_until(stop);
  }

  /// An output of the last zero-copy run, valid until the next call of another method. This is how
  /// to read one that was not bound, such as one whose size depends on the data.
  TensorView output(std::string_view name) const;

  /// Makes state of the pair: each run's `output` is the next run's `input`, with no copy. Neither
  /// can be bound any more. The state starts as a copy of `initial`, or else of the input's
  /// default, or else as zeros, which needs a fixed shape. Tying a pair again starts it afresh.
  void tie(std::string_view output, std::string_view input, std::optional<Tensor> initial = {});
  /// Puts all state back to its start. This is safe in real time.
  void reset();

  /// Like `run()`, and gives the time of each of the Program's steps.
  std::vector<std::chrono::duration<double>> profile();

 private:
  void run_until(const std::stop_token& stop);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon
