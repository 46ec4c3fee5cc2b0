#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/graph.hpp>

namespace tenon {

struct DeadConstant {
  /// Its label, or else the name that the printed graph gives it, such as "%7".
  std::string name;
  TensorType type;
  std::int64_t bytes = 0;
};

/// The constants that no output, effect or size depends on, found in one sweep.
std::vector<DeadConstant> find_dead_constants(const Graph& graph);

/// What `remove_dead_constants` took out of a graph. It holds none of their elements in memory.
class RemovedConstants {
 public:
  const std::vector<DeadConstant>& list() const { return list_; }

  /// Reads one back, bit for bit. Throws InputError for an unknown name, or if the model's file has
  /// changed since.
  Tensor recover(std::string_view name) const;

 private:
  friend RemovedConstants remove_dead_constants(Graph&, const std::filesystem::path&);

  std::vector<DeadConstant> list_;
  std::vector<std::function<Tensor()>> readers_;
};

/// Drops the graph's dead nodes and constants, and releases the memory of those constants that
/// nothing else shares. Values of the graph become invalid.
///
/// A constant that did not come from a model's file is first written to an unnamed file in
/// `spill_folder`, which goes with the result. If that fails, the graph is left as it was.
RemovedConstants remove_dead_constants(Graph& graph, const std::filesystem::path& spill_folder =
                                                         std::filesystem::temp_directory_path());

}  // namespace tenon
