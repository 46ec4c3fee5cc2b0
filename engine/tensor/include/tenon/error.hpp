#pragma once

#include <stdexcept>

namespace tenon {

/// The family of all of Tenon's errors. The message names the cause and, where known, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A graph or model that is ill-formed, or that needs something Tenon lacks.
class GraphError : public Error {
 public:
  using Error::Error;
};

/// Files, options or tensors that are missing or unfit: a wrong name, type, shape or index.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A run that its stop token has ended.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the run was cancelled") {}
};

/// A fault in Tenon itself, caught by one of its own checks.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace tenon
