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

/// The buffers of one call. They are Tensors, so that all engines work on memory of the same
/// alignment and page size.
struct Call {
  Tensors inputs;
  std::vector<Tensor> outputs;  ///< In the graph's order.
};

struct Job {
  std::filesystem::path model;
  int threads = 1;
  /// The symbolic dimensions of the inputs that have one size in all the calls.
  Bindings dimensions;
  /// Whether Tenon is told those sizes, as the peers always are.
  bool fixes_sizes = false;
  std::filesystem::path cache_folder{};  ///< For Tenon. Empty means no cache.
  /// Several make a mix of sizes, which go through one loaded model in turn.
  std::vector<Call> calls;
};

/// What the job's calls cannot avoid, from which the machine's limits give their least time.
struct Work {
  std::int64_t operations = 0;
  /// How many of those are in f64, for which a vector has half the lanes.
  std::int64_t f64_operations = 0;
  /// Of the inputs, the outputs, and the weights that a run reads.
  std::int64_t bytes = 0;
};

/// A loaded model.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Gives the call zeroed outputs, whose sizes it learns by a run. This comes before any `bind`.
  virtual void allocate_outputs(Call& call) = 0;
  /// Has later runs read and write the call's buffers.
  virtual void bind(Call& call) = 0;
  virtual void run() = 0;

  /// Empty for an engine of this checkout.
  virtual std::string version() const { return {}; }
  virtual std::optional<Work> work() const { return {}; }
};

/// Throws if the engine cannot run the job's model.
std::unique_ptr<Engine> load(const Job& job);

}  // namespace tenon::bench
