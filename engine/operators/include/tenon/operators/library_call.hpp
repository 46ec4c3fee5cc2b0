#pragma once

#include <tenon/primitives.hpp>

namespace tenon {

/// Marks the operator library's own host calls, since a user's may have the same names.
struct LibraryFunction {
  primitive::HostFunction function;

  std::vector<Tensor> operator()(std::span<const Tensor> operands) const {
    return function(operands);
  }
};

inline bool is_library_call(const primitive::HostCall& call) {
  return call.function->target<LibraryFunction>() != nullptr;
}

}  // namespace tenon
