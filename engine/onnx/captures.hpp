// ONNX's nested graphs read outer values by name. Regions get them as arguments.
#pragma once

#include "call.hpp"

namespace tenon::importer {

using Nested = std::shared_ptr<const ModelGraph>;

/// The outer values that a node's graphs read, and cannot make again for themselves.
class Captures {
 public:
  explicit Captures(Call& call);

  const std::vector<Value>& values() const { return values_; }
  /// The tensors that `values` are or hold.
  std::vector<Value> arguments() const;

  /// Imports `source` into a region that has received the `arguments`.
  std::vector<Value> import(const ModelGraph& source, Graph& region, std::span<const Value> inputs,
                            std::span<const Value> arguments) const;

 private:
  Scope& outer_;
  std::vector<std::string> names_;
  std::vector<Value> values_;
};

/// Imports `source` into the graph that the node itself is in.
std::vector<Value> import_inline(Call& call, const ModelGraph& source,
                                 std::span<const Value> inputs = {});

/// An output of a loop's body, fit to be stacked. Where its own sizes may vary, as after a slice at
/// the iteration's number, the declared ones stand in.
Value stackable(Value item, const Declaration& declared);

}  // namespace tenon::importer
