#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <system_error>

#include <tenon/dead_constants.hpp>
#include <tenon/passes.hpp>

#include "dead_code.hpp"

namespace tenon {
namespace {

/// A file without a name, which the system removes when it is closed.
class SpillFile {
 public:
  explicit SpillFile(const std::filesystem::path& folder) : folder_(folder) {
    std::string name = folder / "tenon-spill-XXXXXX";
    const int descriptor = mkstemp(name.data());
    check(descriptor >= 0);
    unlink(name.c_str());
    file_.reset(fdopen(descriptor, "w+b"));
    check(file_ != nullptr);
  }

  /// Gives the position at which the elements were written.
  std::int64_t append(const Tensor& tensor) {
    const std::int64_t position = ftello(file_.get());
    const auto size = static_cast<std::size_t>(tensor.byte_size());
    check(size == 0 ||
          (std::fwrite(tensor.data(), size, 1, file_.get()) == 1 && std::fflush(file_.get()) == 0));
    return position;
  }

  Tensor read(std::int64_t position, const TensorType& type) {
    const std::scoped_lock lock(mutex_);
    Tensor tensor(type.element, evaluate(type.shape));
    const auto size = static_cast<std::size_t>(tensor.byte_size());
    check(fseeko(file_.get(), position, SEEK_SET) == 0 &&
          std::fread(tensor.data(), 1, size, file_.get()) == size);
    return tensor;
  }

 private:
  void check(bool succeeded) const {
    if (succeeded) return;
    throw InputError(fmt::format("cannot keep removed constants in '{}': {}", folder_.string(),
                                 std::generic_category().message(errno)));
  }

  std::filesystem::path folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::mutex mutex_;
};

std::size_t fingerprint(const Tensor& tensor) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(tensor.data()), static_cast<std::size_t>(tensor.byte_size())});
}

/// A label for each dead constant.
std::vector<Graph::Label> dead_labels(const Graph& graph) {
  std::vector<const Graph::Label*> label_of(graph.value_count());
  for (const Graph::Label& label : graph.labels() | std::views::reverse)
    label_of[label.value.id()] = &label;
  const std::vector<bool> is_live = live_nodes(graph, &Node::has_effects);
  std::vector<Graph::Label> dead;
  for (const Node& node : graph.nodes()) {
    if (!node.is<primitive::Constant>() || is_live[node.position]) continue;
    const Graph::Label* label = label_of[node.first_value_id];
    dead.push_back(label ? *label
                         : Graph::Label{fmt::format("%{}", node.first_value_id), node.result()});
  }
  return dead;
}

DeadConstant describe(const Graph::Label& label) {
  return {label.name, label.value.type(), label.value.constant()->byte_size()};
}

}  // namespace

std::vector<DeadConstant> find_dead_constants(const Graph& graph) {
  std::vector<DeadConstant> dead;
  for (const Graph::Label& label : dead_labels(graph)) dead.push_back(describe(label));
  return dead;
}

Tensor RemovedConstants::recover(std::string_view name) const {
  const auto found = std::ranges::find(list_, name, &DeadConstant::name);
  if (found == list_.end())
    throw InputError(fmt::format("no constant named '{}' was removed", name));
  return readers_[found - list_.begin()]();
}

RemovedConstants remove_dead_constants(Graph& graph, const std::filesystem::path& spill_folder) {
  RemovedConstants removed;
  std::shared_ptr<SpillFile> spill;
  for (const Graph::Label& label : dead_labels(graph)) {
    const DeadConstant& dead = removed.list_.emplace_back(describe(label));
    const Tensor& tensor = *label.value.constant();
    if (!label.reload) {
      if (!spill) spill = std::make_shared<SpillFile>(spill_folder);
      removed.readers_.emplace_back([spill, position = spill->append(tensor), type = dead.type] {
        return spill->read(position, type);
      });
      continue;
    }
    removed.readers_.emplace_back([reload = label.reload, dead, expected = fingerprint(tensor)] {
      Tensor again = reload();
      if (type_of(again) == dead.type && fingerprint(again) == expected) return again;
      throw InputError(
          fmt::format("'{}' has changed in the model's file since it was loaded", dead.name));
    });
  }
  graph = remove_unused_constants(remove_dead_nodes(graph));
  malloc_trim(0);  // Otherwise the C library keeps freed blocks of up to 32 MiB for itself.
  return removed;
}

}  // namespace tenon
