// What a runner needs from an engine. A runner is main.cpp linked with one definition of `load`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tenon/dim.hpp>
#include <tenon/tensor.hpp>

namespace tenon::bench {

struct Job {
  std::filesystem::path model;
  int threads = 1;
  /// The size of each symbolic dimension of the inputs.
  Bindings dimensions;
  Tensors inputs;
};

/// What one run cannot avoid, from which the machine's limits give its least time.
struct Work {
  std::int64_t operations = 0;
  /// How many of those are in f64, for which a vector has half the lanes.
  std::int64_t f64_operations = 0;
  /// Of the inputs, the outputs, and the weights that a run reads.
  std::int64_t bytes = 0;
};

/// A model that is ready to run: the job's inputs are bound, and its outputs are allocated.
class Engine {
 public:
  virtual ~Engine() = default;

  /// The call that is timed.
  virtual void run() = 0;
  /// The results of the last run, in the graph's order.
  virtual std::vector<Tensor> outputs() const = 0;

  /// Empty for an engine of this checkout.
  virtual std::string version() const { return {}; }
  virtual std::optional<Work> work() const { return {}; }
};

/// Prepares the job, which must outlive the engine. Throws if the engine cannot run the model.
///
/// Outputs go in Tensors, as the inputs do, so that all engines work on memory of the same
/// alignment and page size.
std::unique_ptr<Engine> load(Job& job);

}  // namespace tenon::bench
