#pragma once

#include <chrono>
#include <memory>
#include <string_view>
#include <vector>

#include <tenon/program.hpp>

namespace tenon {

/// The working memory for runs of one Program. Use it from one thread at a time.
///
/// Unfit inputs, and an index out of range, throw InputError. The Context still works afterwards.
class Context {
 public:
  explicit Context(const Program& program);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  /// The easy call: runs on `inputs`, and gives outputs that the caller owns. Inputs left out take
  /// their defaults. It neither uses nor changes what was bound.
  Tensors run(const Tensors& inputs);

  /// Makes later runs read an input from, or write an output to, the caller's memory. That must
  /// stay valid while it is bound, and an output must overlap no other input or output.
  /// If an input and an output share the name, this binds the input.
  void bind(std::string_view name, const TensorView& tensor);
  void bind_output(std::string_view name, const TensorView& tensor);

  /// The zero-copy call: runs on what is bound. New shapes lay out the arena again; after that,
  /// generated code allocates nothing.
  void run();

  /// An output of the last zero-copy run, valid until the next. This is how to read one that was
  /// not bound, such as one whose size depends on the data.
  TensorView output(std::string_view name) const;

  /// Like `run()`, and gives the time of each of the Program's steps.
  std::vector<std::chrono::duration<double>> profile();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon
